"""`gemini`, which is headless when its input is no terminal."""

from types import MappingProxyType

from conductor.agents.engines.base import Brief, Engine
from conductor.agents.engines.reader import Event, Reader
from conductor.agents.wiring import Wiring
from conductor.text import whole

_WORD_JOINER = "\u2060"  # it has no width, and yet is not trimmed as a space is


class GeminiReader(Reader):
    def read(self, event: Event) -> None:
        match event["type"]:
            case "init":
                self.name(event["session_id"])
            case "message" if event["role"] == "assistant":
                self.write(event["content"])
            case "tool_use":
                self.call(event["tool_name"], event.get("parameters"), event.get("tool_id"))
            case "tool_result":
                output = event.get("output") or (event.get("error") or {}).get("message")
                self.give(output, event.get("tool_id"), failed=event["status"] != "success")
            case "error":
                self.add("notice", event["message"])
            case "result":
                self.succeeded = event["status"] == "success"
                self.error = whole((event.get("error") or {}).get("message", ""))
                if stats := event.get("stats"):
                    self.spend(
                        inputTokens=stats["input_tokens"], outputTokens=stats["output_tokens"]
                    )
                    if cached := stats.get("cached"):
                        self.spend(cachedTokens=cached)


class Gemini(Engine):
    name = "gemini"
    reader = GeminiReader
    takes = ("allowedTools", "systemPrompt")
    modes = MappingProxyType(
        {
            "acceptEdits": ["--approval-mode", "auto_edit"],
            "plan": ["--approval-mode", "plan"],
            "bypassPermissions": ["--yolo"],
        }
    )

    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        ours = ["--output-format", "stream-json", "--skip-trust", *self.modes[brief.mode]]
        ours += _chosen(brief)
        if text := brief.options.get("systemPrompt"):
            wiring.env["GEMINI_SYSTEM_MD"] = wiring.file("system.md", text)
        if brief.conversation:
            ours += ["--resume", brief.conversation]
        return [*ours, *wiring.args]

    def as_words(self, message: str) -> str:
        """At a resume it leaves out each message that begins so, whether after spaces or not."""
        return _WORD_JOINER + message if message.lstrip().startswith(("/", "?")) else message

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        """In a folder that it does not trust, it ignores the mode."""
        mode = (
            [] if brief.mode == "bypassPermissions" else ["--skip-trust", *self.modes[brief.mode]]
        )
        return [*_chosen(brief), *mode]


def _chosen(brief: Brief) -> list[str]:
    return brief.flags({"model": "--model", "allowedTools": "--allowed-tools"})


ENGINE = Gemini()
