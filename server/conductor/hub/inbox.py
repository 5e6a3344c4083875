"""Messages between sessions. Each waits here until its recipient is at rest."""

import asyncio
import html
import re
import secrets
from contextlib import suppress
from datetime import datetime
from itertools import accumulate
from typing import Literal

from sqlalchemy import ColumnElement
from sqlmodel import Field, SQLModel, col, delete, func, select, update

from conductor.errors import Conflict, Limited
from conductor.hub.changes import Changes
from conductor.hub.errands import Errands
from conductor.hub.sessions import Sessions
from conductor.protocol import plain
from conductor.session.session import Session
from conductor.session.state import Activity, now
from conductor.store.database import Database, Transaction

MAX_MESSAGES = 200
MAX_BATCH_CHARS = 50_000  # of the messages that are given together, unless one alone is longer
POLL_S = 0.2
SENDER_WAIT_S = 5

Outcome = Literal["delivered", "queued"]

# Also with control characters in it, which typing would take out.
_GAP = r"[\s\x00-\x1f\x7f-\x9f]*+"
_OUR_TAG = re.compile(f"<(?={_GAP}/?{_GAP}{_GAP.join('cross-session-message')})", re.IGNORECASE)


class MessageRow(SQLModel, table=True):
    __tablename__ = "messages"

    id: int | None = Field(default=None, primary_key=True)
    session_id: str = Field(foreign_key="sessions.id", ondelete="CASCADE", index=True)
    key: str  # the sender's, so that it may ask twice
    sender: str
    summary: str
    at: datetime
    batch: str = ""  # the key of the offer that it is part of
    read: bool = False
    text: str


def wrapped(sender: str, summary: str, text: str) -> str:
    """Nothing in it can end the envelope or forge another. Code in the text stays as it is."""
    attributes = {"from": sender, "summary": summary}
    head = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items() if value)
    return f"<cross-session-message{head}>\n{_OUR_TAG.sub('&lt;', text)}\n</cross-session-message>"


class Inbox:
    def __init__(self, database: Database, sessions: Sessions) -> None:
        self._database = database
        self._sessions = sessions
        self._errands = Errands(self._deliver_some)
        self._attempts = Changes()

    async def load(self) -> None:
        for session_id in await self.unread():
            self._errands.start(session_id)

    def close(self) -> None:
        self._errands.close()

    async def send(
        self, to: Session, text: str, *, sender: str, summary: str = "", key: str = ""
    ) -> Outcome:
        if not to.state.running:
            words = f"has ended. Resume it first: `conductor session resume {to.id}`."
            raise Conflict("session_ended", f"{to.profile.name} {words}")
        row = MessageRow(
            session_id=to.id,
            key=key or secrets.token_hex(8),
            sender=sender,
            summary=plain(summary, 200),
            at=now(),
            text=text,
        )
        with self._attempts.watch() as attempted:
            if await self._database.run(lambda db: _add(db, row, to.profile.name)):
                words = f"Message from {sender}: {row.summary or text[:400]}"
                to.note(Activity("note", plain(words, 400)))
            self._errands.start(to.id)
            with suppress(TimeoutError):
                async with asyncio.timeout(SENDER_WAIT_S):
                    while not (outcome := await self._outcome(row, to)):
                        await attempted.wait()
                        attempted.clear()
                    return outcome
        return "queued"

    async def _outcome(self, row: MessageRow, to: Session) -> Outcome | None:
        """None while it is being offered, or is about to be."""
        at_rest = to.at_rest
        unread = select(MessageRow.batch).where(*_same(row), ~col(MessageRow.read))
        if (batch := await self._database.run(lambda db: db.exec(unread).first())) is None:
            return "delivered"
        return None if batch or at_rest else "queued"

    async def messages(self, session_id: str, *, read_too: bool = False) -> list[MessageRow]:
        """Oldest first."""
        mine = select(MessageRow).where(MessageRow.session_id == session_id)
        chosen = (mine if read_too else mine.where(~col(MessageRow.read))).order_by("id")
        return await self._database.run(lambda db: list(db.exec(chosen)))

    async def unread(self) -> dict[str, int]:
        counts = select(MessageRow.session_id, func.count()).where(~col(MessageRow.read))
        return await self._database.run(
            lambda db: dict(list(db.exec(counts.group_by("session_id"))))
        )

    async def mark_read(self, session_id: str, through: int) -> None:
        mine = col(MessageRow.session_id) == session_id
        await self._update(mine & (col(MessageRow.id) <= through), read=True)

    async def hand_on(self, ended_id: str, heir: Session) -> None:
        await self._update(col(MessageRow.session_id) == ended_id, session_id=heir.id)
        self._errands.start(heir.id)

    async def _deliver_some(self, session_id: str) -> bool:
        session = self._sessions.find(session_id)
        if not session or session.agent.is_plain or not (unread := await self.messages(session_id)):
            return False
        if not (batch := [row for row in unread if row.batch]):  # else a server left it half done
            while session.state.running and not session.at_rest:
                await asyncio.sleep(POLL_S)
            if not session.state.running or not (batch := await self._next_batch(session_id)):
                return False
        text = "\n\n".join(wrapped(row.sender, row.summary, row.text) for row in batch)
        senders = ", ".join(dict.fromkeys(row.sender for row in batch))
        given = await session.offer(batch[0].batch, text, plain(senders))
        ours = col(MessageRow.batch) == batch[0].batch
        await (self._update(ours, read=True) if given else self._update(ours, batch=""))
        self._attempts.announce()
        if not given:
            await asyncio.sleep(POLL_S)
        return True

    async def _next_batch(self, session_id: str) -> list[MessageRow]:
        unread = await self.messages(session_id)
        fitting = sum(size <= MAX_BATCH_CHARS for size in accumulate(len(m.text) for m in unread))
        batch, key = unread[: max(fitting, 1)], f"inbox-{secrets.token_hex(8)}"
        await self._update(col(MessageRow.id).in_([row.id for row in batch]), batch=key)
        for row in batch:
            row.batch = key
        return batch

    async def _update(self, which: ColumnElement[bool], **values: object) -> None:
        statement = update(MessageRow).where(which).values(values)
        await self._database.run(lambda db: db.exec(statement))


def _same(row: MessageRow) -> tuple[bool, bool]:
    return MessageRow.session_id == row.session_id, MessageRow.key == row.key


def _add(db: Transaction, row: MessageRow, name: str) -> bool:
    """Returns whether it is new. Only a message that has been read ever makes room."""
    if db.exec(select(MessageRow.id).where(*_same(row))).first():
        return False
    mine = select(MessageRow.id, MessageRow.read).where(MessageRow.session_id == row.session_id)
    kept = db.exec(mine.order_by("id")).all()
    if len(kept) >= MAX_MESSAGES:
        if not (oldest := next((number for number, read in kept if read), None)):
            message = f"{name} has {MAX_MESSAGES} unread messages, so this one was not sent."
            raise Limited("inbox_full", message)
        db.exec(delete(MessageRow).where(col(MessageRow.id) == oldest))
    db.add(row)
    return True
