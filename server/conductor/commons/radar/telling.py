"""Telling each agent of a conflict once, by whichever way comes first.

A notice is left for its next edit hook or command. If an agent in one of our terminals comes to
rest before it has collected that, the notice is taken back and typed instead. Each stage is stored
before it is acted on, and typing is done once for each key, so a restart repeats nothing.
"""

import asyncio
from datetime import datetime, timedelta

from conductor.commons.commons import Commons
from conductor.commons.places import short_hash
from conductor.commons.radar import wording
from conductor.commons.radar.conflicts import Conflict, Picture
from conductor.commons.radar.pictures import Pictures
from conductor.hub.errands import Errands
from conductor.hub.sessions import Sessions
from conductor.session.session import Session
from conductor.session.state import now

POLL_S = 0.5  # while an agent is busy, since its readiness depends on the clock too
SENDER = "Radar"

# A prompt costs a turn, so none is typed for a conflict that passes. One with the base mostly
# follows a landing, whose owner may be about to hand it back.
PAIR_PATIENCE, BASE_PATIENCE = timedelta(seconds=2), timedelta(seconds=8)


class Teller:
    def __init__(self, pictures: Pictures, commons: Commons, sessions: Sessions) -> None:
        self._pictures = pictures
        self._commons = commons
        self._sessions = sessions
        self._errands = Errands(self._step)  # by "repo/participant", so none waits for another
        self._handed_back: dict[str, datetime] = {}  # by session

    def close(self) -> None:
        self._errands.close()

    def attend_to(self, picture: Picture) -> None:
        for conflict in picture.conflicts:
            parties = [] if conflict.cleared_at else conflict.parties
            for key in {*conflict.stages, *(party.key for party in parties)}:
                if conflict.stages.get(key) != "told":
                    self._errands.start(f"{picture.repo}/{key}")

    def on_hand_back(self, session: Session) -> None:
        """Its owner has told it of a conflict with its base, perhaps before we found that."""
        self._handed_back[session.id] = now()
        for picture in self._pictures:
            self.attend_to(picture)

    async def _step(self, errand: str) -> bool:
        repo, _, key = errand.partition("/")
        picture, session = self._pictures.of(repo), self._sessions.find(key)
        if batch := [c for c in picture.conflicts if c.stages.get(key) == "typing"]:
            await self._type(picture, batch, key)
            return True
        for conflict in list(picture.conflicts):
            await self._keep_notice(picture, conflict, key)
        due = [c for c in picture.conflicts if c.concerns(key) and c.stages.get(key) != "told"]
        if not (due and session and _takes_typing(session)):
            return False
        if session.at_rest and any(map(_has_lasted, due)):
            for conflict in due:
                conflict.stages[key] = "typing"
        else:
            await asyncio.sleep(POLL_S)
        return True

    async def _keep_notice(self, picture: Picture, conflict: Conflict, key: str) -> None:
        """See that one waits for the participant, for as long as this is news to it."""
        repo, notice, stage = picture.repo, _notice_key(conflict), conflict.stages.get(key)
        session = self._sessions.find(key)
        if stage == "told":
            return
        if stage and not self._waits(repo, key, notice):
            if self._was_collected(repo, key, notice) or not session or session.state.running:
                conflict.stages[key] = "told"  # `done` collects it too, and leaves no record
            else:
                del conflict.stages[key]
        elif not conflict.concerns(key):
            if not conflict.stages.pop(key, None):
                return
            await self._commons.withdraw_notice(repo, key, notice)
        elif session and self._has_heard(session, conflict):
            conflict.stages[key] = "told"
            await self._commons.withdraw_notice(repo, key, notice)
        elif not stage and self._commons.find_participant(repo, key):
            conflict.stages[key] = "noticed"
            await self._commons.leave_notice(repo, key, notice, wording.warning([conflict], key))
        else:
            return
        await self._pictures.save(picture)

    def _has_heard(self, session: Session, conflict: Conflict) -> bool:
        """From its owner, or in the conversation that it goes on with."""
        handed_back = self._handed_back.get(session.id)
        if (
            handed_back
            and not conflict.theirs.root
            and conflict.since < handed_back + BASE_PATIENCE
        ):
            return True
        forebear = session.state.knowledge.conversation.continued and session.profile.resumed_from
        return conflict.stages.get(forebear or "") == "told"

    async def _type(self, picture: Picture, batch: list[Conflict], key: str) -> None:
        """All that are due as one prompt, since each prompt costs the agent a turn."""
        await self._pictures.save(picture)
        for conflict in batch:
            if self._was_collected(picture.repo, key, _notice_key(conflict)):
                conflict.stages[key] = "told"
            else:
                await self._commons.withdraw_notice(picture.repo, key, _notice_key(conflict))
        await self._pictures.save(picture)
        if not (batch := [conflict for conflict in batch if conflict.stages[key] == "typing"]):
            return
        offer = f"radar-{short_hash(' '.join(conflict.id for conflict in batch))}"
        session = self._sessions.find(key)
        if session and await session.offer(offer, wording.warning(batch, key), SENDER):
            for conflict in batch:
                conflict.stages[key] = "told"
        else:
            for conflict in batch:
                del conflict.stages[key]
            await asyncio.sleep(POLL_S)
        await self._pictures.save(picture)

    def _waits(self, repo: str, key: str, notice: str) -> bool:
        participant = self._commons.find_participant(repo, key)
        return participant is not None and notice in participant.notices

    def _was_collected(self, repo: str, key: str, notice: str) -> bool:
        participant = self._commons.find_participant(repo, key)
        was_left = participant is not None and notice in participant.told
        return was_left and not self._waits(repo, key, notice)


def _notice_key(conflict: Conflict) -> str:
    return f"conflict-{conflict.id}"


def _takes_typing(session: Session) -> bool:
    """A shell would run it, and a headless session's next result is not ours to replace."""
    return session.state.running and session.has_terminal and not session.agent.is_plain


def _has_lasted(conflict: Conflict) -> bool:
    return now() - conflict.since >= (PAIR_PATIENCE if conflict.theirs.root else BASE_PATIENCE)
