"""What an agent says about itself, through `conductor notify`, a hook, MCP or the API.

`conductor notify` imports this on every hook, so it stays light.
"""

import json
import os
from typing import Any, TypedDict, cast

from conductor.errors import Invalid
from conductor.protocol import plain

STATES = ("needs_input", "working", "done", "error", "idle", "clear")
EVENTS = ("progress", "artifact", "handoff", "tool_use", "tool_denied", "error", "file")
OPS = ("read", "edit", "write", "delete")
KINDS_OF_OPS = {"edit": "edit", "write": "create", "delete": "delete"}  # in a commons' activity

MAX_MESSAGE_CHARS = 500
MAX_CHOICES = 6
MAX_CHOICE_BYTES = 40
MAX_URL_BYTES = 2048
MAX_FILES = 100
MAX_PATH_BYTES = 4096
MAX_FILES_BYTES = 28 * 1024  # as JSON, so that a keeper takes the report


class Usage(TypedDict, total=False):
    inputTokens: int
    outputTokens: int
    costUsd: float
    contextPercent: float


class FileUse(TypedDict):
    op: str
    path: str


class Report(TypedDict, total=False):
    state: str
    event: str
    message: str
    choices: list[str]
    url: str
    to: str
    usage: Usage
    files: list[FileUse]
    tool: str  # that has just run
    # Only hooks know the rest.
    hook: str  # the adapter that read it
    modal: bool  # the question is a dialog, in which text would act as keys
    filed: bool  # the files say all that this `tool_use` does
    prompted: bool  # a prompt was just taken
    conversation: str  # the agent's own id for it
    resumed: bool  # that conversation has earlier turns
    transcript: str  # the file that holds it


_FLAGS = ("modal", "prompted", "resumed", "filed")
_TEXT_LIMITS = {"message": MAX_MESSAGE_CHARS, "to": 60, "tool": 60, "hook": 32, "conversation": 200}


def checked(raw: object) -> Report:
    """The report with its text made safe and cut to length. Empty and unknown fields go."""
    if not isinstance(raw, dict):
        raise _refusal("A report is a JSON object")
    report: dict[str, Any] = {key: raw.get(key) is True for key in _FLAGS}
    for key, allowed in (("state", STATES), ("event", EVENTS)):
        report[key] = _text(raw, key)
        if report[key] and report[key] not in allowed:
            raise _refusal(f"The {key} must be one of {', '.join(allowed)}")
    report |= {key: plain(_text(raw, key), limit) for key, limit in _TEXT_LIMITS.items()}
    for key in ("url", "transcript"):
        if len(_text(raw, key).encode(errors="replace")) > MAX_URL_BYTES:
            raise _refusal(f"The {key} must be at most {MAX_URL_BYTES} bytes")
        report[key] = plain(_text(raw, key), MAX_URL_BYTES)
    report["choices"] = _choices(raw.get("choices") or [])
    if report["choices"] and report["state"] != "needs_input":
        raise _refusal("Choices go with the state needs_input")
    report["usage"] = _usage(raw.get("usage"))
    report["files"] = _files(raw)
    return cast(Report, {key: value for key, value in report.items() if value})


def located(report: Report, cwd: str) -> Report:
    """With each file's path made absolute and free of links, and without folders. Blocks."""
    if "files" not in report:
        return report
    files = [
        FileUse(op=use["op"], path=path)
        for use in report["files"]
        if not os.path.isdir(path := os.path.realpath(os.path.join(cwd, use["path"])))
    ]
    if not files and report.get("event") == "file":
        raise _refusal("That path is a folder. Name a file")
    return report | {"files": files}


def is_figure(value: Any) -> bool:
    """Whether it can be a count of tokens, a cost or a share."""
    return type(value) in (int, float) and 0 <= value < 1e15


def _text(raw: dict[str, Any], key: str) -> str:
    if not isinstance(value := raw.get(key) or "", str):
        raise _refusal(f"The {key} must be a string")
    return value


def _choices(raw: object) -> list[str]:
    if not isinstance(raw, list) or not all(isinstance(choice, str) for choice in raw):
        raise _refusal("The choices must be a list of strings")
    choices = [text for choice in raw if (text := plain(choice, MAX_MESSAGE_CHARS))]
    if len(choices) > MAX_CHOICES or any(len(c.encode()) > MAX_CHOICE_BYTES for c in choices):
        raise _refusal(f"Give at most {MAX_CHOICES} choices, of {MAX_CHOICE_BYTES} bytes each")
    return choices


def _files(raw: dict[str, Any]) -> list[FileUse]:
    """The event `file` may name its one file by `op` and `path`."""
    uses = raw.get("files") or []
    if raw.get("event") == "file":
        uses = uses or [raw]
    elif raw.get("path") or raw.get("op"):
        raise _refusal("A path and an op go with the event file")
    if not isinstance(uses, list) or not all(isinstance(use, dict) for use in uses):
        raise _refusal("The files must be a list of objects, each with an op and a path")
    files = [_file(use) for use in uses]
    if len(files) > MAX_FILES or len(json.dumps(files)) > MAX_FILES_BYTES:
        raise _refusal(f"Name at most {MAX_FILES} files in one report, in {MAX_FILES_BYTES} bytes")
    return files


def _file(use: dict[str, Any]) -> FileUse:
    if (op := _text(use, "op")) not in OPS:
        raise _refusal(f"A file's op must be one of {', '.join(OPS)}")
    try:
        name = os.fsencode(path := _text(use, "path"))
    except UnicodeError:
        raise _refusal("A file's path must be valid Unicode") from None
    if not 0 < len(name) <= MAX_PATH_BYTES or b"\0" in name:
        raise _refusal(f"A file's path must be 1 to {MAX_PATH_BYTES} bytes, with no NUL")
    return FileUse(op=op, path=path)


def _usage(raw: object) -> dict[str, float]:
    figures = raw if isinstance(raw, dict) else {}
    return {key: figures[key] for key in Usage.__annotations__ if is_figure(figures.get(key))}


def _refusal(words: str) -> Invalid:
    return Invalid("bad_report", f"{words}.")
