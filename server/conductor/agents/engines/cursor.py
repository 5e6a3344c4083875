"""`cursor-agent --print`, written from its documentation."""

from types import MappingProxyType

from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.reader import Event, Reader
from conductor.agents.wiring import Wiring
from conductor.text import whole


class CursorReader(Reader):
    def read(self, event: Event) -> None:
        match event["type"], event.get("subtype"):
            case "system", "init":
                self.name(event["session_id"])
            case "assistant", _:
                self.say("".join(block.get("text", "") for block in event["message"]["content"]))
            case "tool_call", stage:
                self._on_tool(event["tool_call"], event.get("call_id"), started=stage == "started")
            case "result", subtype:
                self.succeeded = subtype == "success" and not event.get("is_error")
                if not self.succeeded:
                    self.error = whole(event.get("result", ""))
                elif not any(entry.kind == "text" for entry in self.entries):
                    self.say(event.get("result"))  # which is all of its messages, run together
                if usage := event.get("usage"):
                    self.spend(inputTokens=usage["inputTokens"], outputTokens=usage["outputTokens"])

    def _on_tool(self, call: Event, call_id: object, *, started: bool) -> None:
        """Such as {"readToolCall": {"args": …, "result": {"success": …}}}."""
        [(key, details), *_] = call.items()
        if started:
            tool = details.get("name") or key.removesuffix("ToolCall").capitalize()
            self.call(tool, details.get("args") or details.get("arguments"), call_id)
        elif success := details.get("result", {}).get("success"):
            self.give(success.get("stdout") or success.get("content"), call_id, failed=False)
        else:
            self.give(str(details.get("result", "")), call_id, failed="result" in details)


class Cursor(Engine):
    name = "cursor"
    reader = CursorReader
    modes = MappingProxyType(
        {"acceptEdits": [], "plan": ["--mode", "plan"], "bypassPermissions": ["--force"]}
    )

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        ours = ["-p", "--output-format", "stream-json", "--trust", *self.modes[brief.mode]]
        resume = ["--resume", brief.conversation] if brief.conversation else []
        return [*ours, *brief.flags({"model": "--model"}), *resume, *wiring.args]

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        mode = [] if brief.mode == "bypassPermissions" else self.modes[brief.mode]
        return [*brief.flags({"model": "--model"}), *mode]


ENGINE = Cursor()
