"""Amp. It reports through our plugin, which hears of no questions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.plugged import Plugged

if TYPE_CHECKING:
    from conductor.agents.installing import Plan


class Amp(Plugged):
    name = "amp"
    title = "Amp"
    reports = "State, tool calls, files"

    def plan(self, plan: Plan) -> None:
        # Amp's plugins are TypeScript files, and this JavaScript is valid as one.
        plan.own(".config/amp/plugins/conductor.ts", plan.shipped("amp.js"))


ADAPTER = Amp()
