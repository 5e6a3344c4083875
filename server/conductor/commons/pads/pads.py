"""What can be done with a scratchpad. Every change is a revision, and nothing is ever merged."""

import asyncio
from collections.abc import Callable
from datetime import timedelta
from typing import Literal, NamedTuple

from conductor.commons.board import Participant
from conductor.commons.commons import Commons, free_text
from conductor.commons.pads import shelf
from conductor.commons.pads.rows import Pad, Revision, State
from conductor.commons.pads.sections import with_section
from conductor.commons.pads.shelf import Change, States
from conductor.commons.pads.text import MAX_TITLE_CHARS, appended, as_body
from conductor.commons.verbs import required
from conductor.commons.visit import Visit
from conductor.errors import Conflict, Invalid
from conductor.protocol import plain
from conductor.session.state import now
from conductor.store.database import Database, Transaction

Move = Literal["archive", "restore", "trash", "recover"]

# The states that each may start from, and the one that it leads to. Recover leads back.
MOVES: dict[Move, tuple[tuple[State, ...], State | None]] = {
    "archive": (("active",), "archived"),
    "restore": (("archived",), "active"),
    "trash": (("active", "archived"), "trash"),
    "recover": (("trash",), None),
}


class Write(NamedTuple):
    """Who changes which pad, having read which revision, and why."""

    visit: Visit
    pad: int
    revision: int | None = None
    reason: str = ""


class Pads:
    def __init__(self, database: Database, commons: Commons, retention: timedelta) -> None:
        self._retention = retention
        self._database = database
        self._commons = commons
        self._attaching = asyncio.Lock()  # so that nobody attaches to a pad as it is put away

    # Reading

    async def get(self, repo: str, pad_id: int) -> Pad:
        return await self._database.run(lambda db: shelf.get(db, repo, pad_id))

    async def find(self, repo: str, state: States, limit: int, words: str = "") -> list[Pad]:
        return await self._database.run(lambda db: shelf.matching(db, repo, state, words, limit))

    async def body(self, pad: Pad, revision: int | None = None) -> str:
        return await self._database.run(lambda db: shelf.body(db, pad, revision or pad.revision))

    async def history(self, pad: Pad, limit: int, newest: int | None = None) -> list[Revision]:
        return await self._database.run(
            lambda db: shelf.history(db, pad, limit, newest or pad.revision)
        )

    async def bodies(self, pad: Pad, revisions: list[Revision]) -> list[str]:
        return await self._database.run(lambda db: shelf.bodies(db, pad, revisions))

    def attached(self, pad: Pad) -> list[Participant]:
        """Those who are live where they use it."""
        board, moment = self._commons.board(pad.repo), now()
        users = {
            participant.key: participant
            for participant, checkout, presence in board.holdings()
            if presence.pad == pad.id and board.is_present(participant, checkout, moment)
        }
        return list(users.values())

    # Writing

    async def create(self, visit: Visit, title: str, body: str = "", reason: str = "") -> Pad:
        actor = self._commons.require_writable(visit)
        change = Change("create", title=_title(title), body=as_body(body))

        def store(db: Transaction) -> Pad:
            pad = shelf.new(db, visit.place.repo)
            return shelf.revise(db, pad, actor, change, free_text(reason))

        return await self._recorded(visit, await self._database.run(store), "create", reason)

    async def use(self, visit: Visit, pad_id: int) -> Pad:
        """Attach the visitor, in its checkout, in place of whatever it used there."""
        self._commons.require_writable(visit)
        async with self._attaching:
            pad = shelf.expect(await self.get(visit.place.repo, pad_id), ("active",), None)
            self._commons.attend(visit).presences[visit.place.checkout].pad = pad.id
        return await self._recorded(visit, pad, "use", "")

    async def replace(self, write: Write, text: str) -> Pad:
        return await self._revise(write, ("active",), Change("replace", body=as_body(text)))

    async def append(self, write: Write, text: str) -> Pad:
        if not (addition := as_body(text)).strip():
            raise Invalid("empty_text", "There is nothing to append.")
        return await self._rework(write, "append", lambda body: appended(body, addition))

    async def edit_section(self, write: Write, heading: str, text: str) -> Pad:
        content = as_body(text)
        return await self._rework(
            write, "edit-section", lambda body: with_section(body, heading, content)
        )

    async def rename(self, write: Write, title: str) -> Pad:
        change = Change("rename", title=_title(title))
        return await self._revise(write, ("active", "archived"), change)

    async def move(self, write: Write, move: Move) -> Pad:
        actor, (states, state) = self._commons.require_writable(write.visit), MOVES[move]
        if move == "trash":
            required(write.reason, "reason")
        async with self._attaching:
            pad = await self.get(write.visit.place.repo, write.pad)
            if others := [each.name for each in self.attached(pad) if each.key != actor.key]:
                words = f"Scratchpad {pad.id} is in use by {', '.join(others)}."
                raise Conflict("pad_in_use", f"{words} Try again when they are done.")
            pad = await self._revise(write, states, Change(move, state=state))
            await self._detach_all(pad)
        return pad

    async def _rework(
        self, write: Write, action: Literal["append", "edit-section"], work: Callable[[str], str]
    ) -> Pad:
        """The work is done between two transactions, so the second checks the revision again."""
        self._commons.require_writable(write.visit)
        pad = await self.get(write.visit.place.repo, write.pad)
        before = await self.body(shelf.expect(pad, ("active",), write.revision))
        change = Change(action, body=await asyncio.to_thread(lambda: as_body(work(before))))
        return await self._revise(write._replace(revision=pad.revision), ("active",), change)

    async def _revise(self, write: Write, states: tuple[State, ...], change: Change) -> Pad:
        visit, pad_id, revision, reason = write
        actor = self._commons.require_writable(visit)

        def store(db: Transaction) -> Pad:
            pad = shelf.expect(shelf.get(db, visit.place.repo, pad_id), states, revision)
            shelf.revise(db, pad, actor, change, free_text(reason))
            shelf.drop_revisions(db, pad, before=now() - self._retention)
            return pad

        return await self._recorded(visit, await self._database.run(store), change.action, reason)

    async def _recorded(self, visit: Visit, pad: Pad, action: str, reason: str) -> Pad:
        summary = f'{action} #{pad.id} "{pad.title}" r{pad.revision}'
        await self._commons.record(
            visit, "pad", f"{summary}: {reason}" if reason else summary, pad=pad.id
        )
        return pad

    async def _detach_all(self, pad: Pad) -> None:
        for participant, _, presence in list(self._commons.board(pad.repo).holdings()):
            if presence.pad == pad.id:
                presence.pad = None
                await self._commons.store(participant)


def _title(text: str) -> str:
    if not (title := plain(as_body(text, "The title"), len(text))):
        raise Invalid("bad_title", "A scratchpad needs a title.")
    if len(title) > MAX_TITLE_CHARS:
        raise Invalid("bad_title", f"A title has at most {MAX_TITLE_CHARS} characters.")
    return title
