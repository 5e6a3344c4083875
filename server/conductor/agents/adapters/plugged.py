"""What the agents that run one of our plugins have in common."""

from typing import cast

from conductor.agents.adapters.base import Adapter, Payload
from conductor.agents.tool_calls import tool_report
from conductor.reports import Report


class Plugged(Adapter):
    def read(self, event: str, payload: Payload) -> Report:
        """The plugin sends a finished report, or a tool's name and arguments."""
        if "tool" in payload:
            return tool_report(payload["tool"], payload.get("args"), failed=payload.get("failed"))
        return cast(Report, payload)
