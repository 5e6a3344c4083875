"""What a finished tool call means, by the names that the agents give their tools."""

import os
import re

from conductor.reports import MAX_FILES, FileUse, Report, located

_TOOLS = {
    "read": "read read_file view view_file",
    "write": "write write_file write_to_file create create_file",
    "edit": """edit edit_file multiedit notebookedit insert replace str_replace strreplace
        replace_file_content multi_replace_file_content""",
    "delete": "delete delete_file",
    "patch": "apply_patch patch",
    "shell": "bash shell run_command run_shell_command",
    "editor": "text_editor str_replace_editor",  # its `command` is one of the above
}
_KINDS = {tool: kind for kind, tools in _TOOLS.items() for tool in tools.split()}
_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path")
_PATCH_KEYS = ("command", "patchText", "patch", "input")
_PATCH_HEADER = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+?)\r?$(?:\n\*\*\* Move to: (.+?)\r?$)?"
_PATCH_OPS = {"Add": "write", "Update": "edit", "Delete": "delete"}


def tool_words(tool: object, arguments: object) -> str:
    """A tool call in a few words, such as `Bash: make test`."""
    subject = _first(arguments, ("command", *_PATH_KEYS, "pattern", "url"))
    return ": ".join(str(part) for part in (tool, subject) if part)


def tool_report(
    tool: object, arguments: object, cwd: object = "", *, failed: object = False
) -> Report:
    """A `tool_use` with the files that it names. Blocks."""
    report = files_report(tool, None if failed else arguments, cwd)
    filed = bool(report["files"]) and _kind(tool) != "shell"
    return report | {"event": "tool_use", "message": tool_words(tool, arguments), "filed": filed}


def files_report(tool: object, arguments: object, cwd: object = "") -> Report:
    """Blocks. Even without files, it tells the session that a tool has run."""
    folder = os.path.abspath(str(cwd or ""))
    uses = dict.fromkeys(_uses(_kind(tool), arguments, folder))
    files = [FileUse(op=op, path=path) for op, path in uses][:MAX_FILES]
    return located(Report(tool=str(tool or ""), files=files), folder)


def _kind(tool: object) -> str:
    return _KINDS.get(str(tool).lower().removeprefix("developer__"), "")


def _first(arguments: object, keys: tuple[str, ...]) -> str:
    given = arguments if isinstance(arguments, dict) else {}
    return str(next((given[key] for key in keys if given.get(key)), ""))


def _uses(kind: str, arguments: object, cwd: str) -> list[tuple[str, str]]:
    command = _first(arguments, ("command",))
    if kind == "editor":
        kind = _kind(command)
    if kind == "shell" and not command.startswith("apply_patch"):
        from conductor.agents.shell_files import files_of

        folder = os.path.join(cwd, _first(arguments, ("workdir", "dir_path")))
        return files_of(command, folder)
    if kind in ("patch", "shell"):
        return _patched(arguments if isinstance(arguments, str) else _first(arguments, _PATCH_KEYS))
    path = _first(arguments, _PATH_KEYS)
    return [(kind, path)] if kind and path else []


def _patched(patch: str) -> list[tuple[str, str]]:
    uses = []
    for verb, path, moved_to in re.findall(_PATCH_HEADER, patch):
        uses += [("delete", path), ("write", moved_to)] if moved_to else [(_PATCH_OPS[verb], path)]
    return uses
