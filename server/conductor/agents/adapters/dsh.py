"""DeepSeek Harness. It is a preview whose configuration still changes, so we write none of it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from conductor.agents.adapters.plugged import Plugged

if TYPE_CHECKING:
    from conductor.agents.installing import Plan

INSTRUCTION = (
    "Save this as ~/.dsh/conductor.mjs. Then name it, by its absolute path, in "
    '~/.dsh/cordis.patch.yml: - insert: [{id: conductor, name: "/…/.dsh/conductor.mjs"}]'
)


class DeepSeekHarness(Plugged):
    name = "dsh"
    title = "DeepSeek Harness"
    reports = "State, approvals, questions"

    def plan(self, plan: Plan) -> None:
        plan.by_hand(INSTRUCTION, plan.shipped("dsh.js"))


ADAPTER = DeepSeekHarness()
