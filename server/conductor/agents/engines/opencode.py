"""`opencode run`, versions 1 and 2."""

from types import MappingProxyType

from conductor.agents.adapters.opencode import is_version_2
from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.options import Options
from conductor.agents.engines.reader import Event, Reader, whole
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid


class OpenCodeReader(Reader):
    """There is no opening event and no closing one."""

    def read(self, event: Event) -> None:
        part = event.get("part") or {}
        if event["type"] == "error":
            error = event["error"]
            self.error = whole(error.get("data", error).get("message") or error.get("name"))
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


class OpenCode(Engine):
    name = "opencode"
    reader = OpenCodeReader
    takes = ("effort", "agent")
    modes = MappingProxyType(
        {"acceptEdits": [], "plan": ["--agent", "plan"], "bypassPermissions": ["--auto"]}
    )
    needs_version = tells_cost = True

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        options, ours = brief.options, ["run", "--format", "json", *self.modes[brief.mode]]
        if brief.mode != "plan":
            ours += brief.flags({"agent": "--agent"})
        if brief.mode != "bypassPermissions":  # left to itself it runs any command
            wiring.env.setdefault("OPENCODE_PERMISSION", '{"bash":"ask"}')
        if not is_version_2(wiring):
            ours += brief.flags({"model": "--model", "effort": "--variant"})
        elif "effort" not in options:
            ours += ["--standalone", *brief.flags({"model": "--model"})]
        elif "model" in options:
            ours += ["--standalone", f"--model={options['model']}#{options['effort']}"]
        else:
            raise Invalid("option_unsupported", "OpenCode 2 takes --effort only with a --model.")
        if brief.conversation:
            ours += ["--session", brief.conversation]
        return [*ours, *wiring.args]

    def terminal_arguments(self, options: Options) -> list[str]:
        return []  # a session remembers its model and its agent


ENGINE = OpenCode()
