"""`codex exec`."""

import shlex
import shutil
from contextlib import suppress
from pathlib import Path
from types import MappingProxyType

from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.options import Options
from conductor.agents.engines.reader import Event, Reader, Spent
from conductor.agents.toml_values import toml
from conductor.agents.wiring import Wiring
from conductor.text import whole

MAX_UNWRAPPED_CHARS = 100_000  # shlex takes a time that grows with the square of a word's length

_TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")
_CHANGES = {"add": "Write", "delete": "Delete"}
_SETTINGS = {"effort": "model_reasoning_effort", "appendSystemPrompt": "developer_instructions"}


class CodexReader(Reader):
    def __init__(self, before: Spent) -> None:
        super().__init__(before)
        self._called: set[object] = set()

    def read(self, event: Event) -> None:
        match event["type"]:
            case "thread.started":
                self.name(event["thread_id"])
            case "item.started" if event["item"]["type"] in _TOOLS:
                self._called.add(event["item"].get("id"))
                self._call(event["item"])
            case "item.completed":
                self._on_item(event["item"])
            case "error":  # it may still recover
                self.add("notice", event["message"])
            case "turn.failed":
                self.error = whole(event["error"]["message"])
            case "turn.completed":
                self.succeeded = True
                if usage := event.get("usage"):
                    self.total(
                        inputTokens=usage["input_tokens"], outputTokens=usage["output_tokens"]
                    )
                    if cached := usage.get("cached_input_tokens"):
                        self.total(cachedTokens=cached)

    def _on_item(self, item: Event) -> None:
        if item["type"] == "agent_message":
            self.say(item["text"])
        elif item["type"] == "error":  # only a warning
            self.add("notice", item["message"])
        elif item["type"] in _TOOLS:
            if item.get("id") not in self._called:
                self._call(item)
            output = item.get("aggregated_output") or (item.get("result") or {}).get("content")
            failed = item.get("status") == "failed" or bool(item.get("exit_code"))
            self.give(output, item.get("id", ""), failed=failed)
            if item["type"] == "file_change" and not failed:
                self.done += ((_CHANGES.get(c.get("kind"), "Edit"), c) for c in item["changes"])

    def _call(self, item: Event) -> None:
        match item["type"]:
            case "command_execution":
                script = _without_shell(whole(item["command"]))
                self.call("Shell", {"command": script}, item.get("id", ""))
            case "file_change":
                self.call("Edit", {"path": ", ".join(change["path"] for change in item["changes"])})
            case "mcp_tool_call":
                self.call(item["tool"], item.get("arguments"))
            case _:
                self.call("Search", {"pattern": item.get("query")})


def _without_shell(command: str) -> str:
    if len(command) > MAX_UNWRAPPED_CHARS:
        return command
    with suppress(ValueError):
        _shell, option, script = shlex.split(command)
        return script if option in ("-c", "-lc") else command
    return command


class Codex(Engine):
    name = "codex"
    reader = CodexReader
    takes = ("effort", "systemPrompt", "appendSystemPrompt", "jsonSchema", "readOnly")
    deepest = MappingProxyType({"effort": "xhigh"})
    settled = ("appendSystemPrompt",)
    terminal_flags = (
        *("-c", "--config", "--enable", "--disable", "-p", "--profile"),
        *("-m", "--model", "--oss", "--local-provider", "--add-dir"),
    )
    confines = True
    modes = MappingProxyType(
        {
            "acceptEdits": ["--sandbox", "workspace-write"],
            "plan": ["--sandbox", "read-only"],
            "auto": ["--approve-for-me"],
            "bypassPermissions": ["--dangerously-bypass-approvals-and-sandbox"],
        }
    )

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        options = brief.options
        mode = _confinement(wiring, brief) if brief.confined else self.modes[brief.mode]
        # A login shell's profile may reset PATH, and the turn is to have its caller's.
        ours = ["-c", "allow_login_shell=false", *_chosen(options), *mode]
        if "systemPrompt" in options:
            path = wiring.file("instructions.md", options["systemPrompt"])
            ours += _setting("model_instructions_file", path)
        if "jsonSchema" in options:
            ours += ["--output-schema", wiring.file("schema.json", options["jsonSchema"])]
        # All before `resume`, which takes few flags. It refuses one that is given twice.
        theirs = [word for word in wiring.args if word not in ("--json", "--skip-git-repo-check")]
        resume = ["resume", brief.conversation] if brief.conversation else []
        return ["exec", *ours, *theirs, "--json", "--skip-git-repo-check", *resume, "-"]

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        options, mode = brief.options, brief.mode
        return _chosen(options) + ([] if mode == "bypassPermissions" else self.modes[mode])


def _chosen(options: Options) -> list[str]:
    """It forgets these at every resume."""
    words = [f"--model={options['model']}"] if "model" in options else []
    for name, key in _SETTINGS.items():
        words += _setting(key, options[name]) if name in options else []
    return words


def _confinement(wiring: Wiring, brief: Brief) -> list[str]:
    """Its usual sandboxes let commands read every file, and the keys in its environment."""
    access = "read" if brief.mode == "plan" else "write"
    itself = toml(str(_installation(wiring)))
    places = f'":minimal"="read",{itself}="read",":workspace_roots"={{"."="{access}"}}'
    return [
        *("-c", f"permissions.conductor={{filesystem={{{places}}}}}"),
        *_setting("default_permissions", "conductor"),
        *_setting("approval_policy", "never"),
        *_setting("shell_environment_policy.inherit", "core"),
    ]


def _installation(wiring: Wiring) -> Path:
    """It runs itself inside the sandbox. From npm, that program is in a package beside its own."""
    name = wiring.command[0]
    program = (wiring.cwd / (shutil.which(name, path=wiring.env.get("PATH")) or name)).resolve()
    return next((folder for folder in program.parents if folder.name == "@openai"), program)


def _setting(key: str, value: str) -> list[str]:
    return ["-c", f"{key}={toml(value)}"]


ENGINE = Codex()
