"""`opencode run`, versions 1 and 2."""

import json
import os
import re
from types import MappingProxyType

from conductor.agents.adapters.opencode import COMMONS_PLUGIN, CONTENT, add_plugins, is_version_2
from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.reader import Event, Reader
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid
from conductor.json_files import parse_json
from conductor.text import whole

# An agent of our own, since its rules come after all of the user's.
_READER = "conductor-reader"
_ONLY_READING = {"*": "deny"} | dict.fromkeys(("read", "grep", "glob", "list"), "allow")

# Of some errors, such as an unknown model, version 1 tells only a `ref` that leads to its log.
_LOGGING = ("--print-logs", "--log-level=ERROR")
_LOGGED = re.compile(r' ref=(\S+) error="((?:[^"\\]|\\.)+)"')


class OpenCodeReader(Reader):
    """There is no opening event and no closing one."""

    _ref: object = None  # of its error

    def verdict(self, exit_code: int | None, stderr: str) -> tuple[bool, str]:
        succeeded, text = super().verdict(exit_code, stderr)
        causes = (cause for ref, cause in _LOGGED.findall(stderr) if ref == self._ref)
        return succeeded, text if succeeded else next(causes, text)

    def read(self, event: Event) -> None:
        part = event.get("part") or {}
        if event["type"] == "error":
            error = event["error"]
            self.error = whole(error.get("data", error).get("message") or error.get("name"))
            self._ref = error.get("data", error).get("ref")
            self.conversation = whole(event.get("sessionID", self.conversation))
            return
        self.name(event["sessionID"])
        match event["type"]:
            case "text":
                self.say(part["text"])
                self.succeeded = True
            case "tool_use":
                state = part["state"]
                self.call(part["tool"], state.get("input"))
                failed = state.get("status") == "error"
                self.give(state.get("output") or str(state.get("error") or ""), failed=failed)
            case "step_finish":
                self.succeeded = part.get("reason") != "error"
                if part.get("reason") == "stop":
                    self.error = ""  # it got over that
                self._spend(part)

    def _spend(self, step: Event) -> None:
        tokens = step.get("tokens") or {}
        self.spend(
            inputTokens=tokens.get("input", 0) + sum(tokens.get("cache", {}).values()),
            outputTokens=tokens.get("output", 0) + tokens.get("reasoning", 0),
            costUsd=step.get("cost", 0),
        )
        if cached := tokens.get("cache", {}).get("read"):
            self.spend(cachedTokens=cached)


class OpenCode(Engine):
    name = "opencode"
    reader = OpenCodeReader
    takes = ("effort", "agent", "readOnly")
    modes = MappingProxyType({"acceptEdits": [], "plan": [], "bypassPermissions": ["--auto"]})
    lasting = ("model",)
    needs_version = tells_cost = confines = True
    false_start = "Standalone server exited"  # another of version 2 was making their database

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        options, ours = brief.options, ["run", "--format", "json", *self.modes[brief.mode]]
        _restrain(brief, wiring.env)
        if not brief.read_only:
            add_plugins(wiring, COMMONS_PLUGIN)
        if not wiring.last_value("--agent"):
            ours += _agent(brief)
        if not is_version_2(wiring.version):
            ours += brief.flags({"model": "--model", "effort": "--variant"})
            ours += () if wiring.last_value("--log-level") else _LOGGING
        elif "effort" not in options:
            ours += ["--standalone", *brief.flags({"model": "--model"})]
        elif "model" in options:
            ours += ["--standalone", f"--model={options['model']}#{options['effort']}"]
        else:
            raise Invalid("option_unsupported", "OpenCode 2 takes --effort only with a --model.")
        if brief.conversation:
            ours += ["--session", brief.conversation]
        return [*ours, *wiring.args]

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        _restrain(brief, env)
        if is_version_2(version):  # it has no such flags, and goes on as the last turn did
            return []
        return [*brief.flags({"model": "--model"}), *_agent(brief)]


def _agent(brief: Brief) -> list[str]:
    """Plan mode is an agent. Told nothing, version 2 resumes as the agent of the last turn."""
    usual = "build" if {"plan", "agent"} & set(brief.chosen_before) else None
    agent = "plan" if brief.mode == "plan" else brief.options.get("agent", usual)
    agent = _READER if brief.read_only else agent
    return [f"--agent={agent}"] if agent else []


def _restrain(brief: Brief, env: dict[str, str]) -> None:
    """Left to itself it runs any command, even in plan mode. Both versions read this form."""
    if brief.mode == "bypassPermissions":
        return
    config = parse_json(os.fsencode(env.get(CONTENT) or "{}"), CONTENT)
    rules = config.get("permission", {})
    config["permission"] = rules = rules if isinstance(rules, dict) else {"*": rules}
    rules.setdefault("bash", "ask")
    if brief.read_only:
        config.setdefault("agent", {})[_READER] = {"mode": "primary", "permission": _ONLY_READING}
    if brief.confined:
        rules |= {"bash": "ask", "external_directory": "deny", "webfetch": "deny"}
        env["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"  # or it could write itself a plugin
    if isinstance(trials := config.setdefault("experimental", {}), dict):
        trials["continue_loop_on_deny"] = True  # or version 1 ends the turn there, without a word
    env[CONTENT] = json.dumps(config)


ENGINE = OpenCode()
