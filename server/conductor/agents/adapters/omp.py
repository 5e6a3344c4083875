"""oh-my-pi, a fork of pi that takes the same extension."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.plugged import Plugged

if TYPE_CHECKING:
    from conductor.agents.installing import Plan


class OhMyPi(Plugged):
    name = "omp"
    title = "oh-my-pi"
    reports = "State, approvals, tool calls, tokens, cost, context"

    def plan(self, plan: Plan) -> None:
        plan.own(".omp/agent/extensions/conductor.js", plan.shipped("pi.js"))


ADAPTER = OhMyPi()
