"""What the agents that run one of our plugins have in common."""

from typing import cast

from conductor.agents.adapters.base import Adapter, Payload, tool_words
from conductor.reports import Report


class Plugged(Adapter):
    def read(self, event: str, payload: Payload) -> Report:
        """The plugin sends a finished report, or a tool's name and arguments."""
        if "tool" in payload:
            words = tool_words(payload["tool"], payload.get("args"))
            return {"event": "tool_use", "message": words}
        return cast(Report, payload)
