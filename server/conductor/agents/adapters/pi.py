"""pi. Its state comes by OSC 7501; our extension adds its words, its tools and its usage."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.plugged import Plugged

if TYPE_CHECKING:
    from conductor.agents.installing import Plan
    from conductor.agents.wiring import Wiring


class Pi(Plugged):
    name = title = "pi"
    reports = "State, tool calls, files, tokens, cost, context"
    wired_at_launch = tested = True
    moved_by = "PI_CODING_AGENT_DIR", ".pi/agent"
    version = r"(?m)^(\d+\.\d+\.\d+\S*)$"

    def wire(self, wiring: Wiring) -> None:
        wiring.ours += ["--extension", str(wiring.shipped("pi.js"))]

    def plan(self, plan: Plan) -> None:
        plan.own(".pi/agent/extensions/conductor.js", plan.shipped("pi.js"))


ADAPTER = Pi()
