"""Keeping up with the agent's own conversation: its id, and what it has used."""

import asyncio
from collections.abc import Callable

from conductor.agents.adapters.base import Adapter
from conductor.agents.agent import Agent
from conductor.agents.survey import Survey
from conductor.reports import Report
from conductor.session.state import Conversation, State

SURVEY_AFTER_S = 0.3  # the transcript is written a moment after the signal


class Follower:
    def __init__(
        self, agent: Agent, adapter: Adapter, state: State, changed: Callable[[], None]
    ) -> None:
        self._recipe = agent.session
        self._adapter = adapter
        self._state = state
        self._knowledge = state.knowledge
        self._changed = changed
        self._survey: Survey | None = None
        self._due = asyncio.Event()

    def on_report(self, report: Report) -> None:
        known, named = self._knowledge.conversation, report.get("conversation", "")
        if named and named != known.id:
            lower = not known.id or self._recipe.id_policy == "latest" or named < known.id
            if not (lower and self._recipe.accepts(named)):
                return  # another conversation's, such as a hidden thread's
            if known.id:
                known = self._knowledge.conversation = Conversation()
                self._knowledge.usage = {}
            known.id = named
        known.has_turns |= report.get("resumed", False)
        known.transcript = report.get("transcript", known.transcript)
        self._knowledge.usage |= report.get("usage", {})  # type: ignore[arg-type]
        if report.get("state") in ("working", "done"):
            self.on_turn()

    def on_turn(self) -> None:
        self._knowledge.conversation.has_turns = True
        self._due.set()

    async def run(self) -> None:
        if type(self._adapter).survey is Adapter.survey:
            return
        while True:
            await self._due.wait()
            await asyncio.sleep(SURVEY_AFTER_S)
            self._due.clear()
            known = self._knowledge.conversation
            if not self._survey or self._survey.transcript != known.transcript:
                self._survey = Survey(self._state.pid or -1, known.id, known.transcript)
            report = await asyncio.to_thread(self._survey.run, self._adapter)
            if report and known is self._knowledge.conversation:
                self.on_report(report)
                self._changed()
