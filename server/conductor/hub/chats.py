"""Keeping chats across a restart. A session's goes when it ends, and a run's with its record."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from sqlmodel import JSON, Field, SQLModel, col, delete, select

from conductor.hub.changes import Changes
from conductor.hub.errands import Errands
from conductor.hub.sessions import Sessions
from conductor.session.chat import Chat, Line
from conductor.session.session import Session
from conductor.store.database import Database, Transaction

QUIET_LINES_AFTER_S = 0.2  # a question is first stored as the session's state, and so shown

Work = Callable[[Transaction], object]

_LINE = TypeAdapter(Line)


class ChatRow(SQLModel, table=True):
    __tablename__ = "chat"

    thread: str = Field(primary_key=True)
    id: int = Field(primary_key=True)
    line: dict[str, Any] = Field(sa_type=JSON)


class Chats:
    def __init__(self, database: Database, sessions: Sessions, changes: Changes) -> None:
        self._database = database
        self._sessions = sessions
        self._changes = changes
        self._stored: dict[str, list[Line]] = defaultdict(list)  # until their chat is opened
        self._open: set[str] = set()
        # By thread, and then by line: the writes that have failed, as on a full disk.
        self._owed: dict[str, dict[int | None, Work]] = {}
        self._retries = Errands(self._retry)

    async def load(self) -> None:
        query = select(ChatRow).order_by(col(ChatRow.id))
        for row in await self._database.run(lambda db: db.exec(query).all()):
            self._stored[row.thread].append(_LINE.validate_python(row.line))

    def close(self) -> None:
        self._open.clear()
        self._retries.close()

    def keep(self, thread: str, chat: Chat) -> None:
        """Fill a new chat with what was stored of it, and store it from now on."""

        def on_line(line: Line) -> None:
            if line.kind == "said":
                self._store(thread, line, chat.limit)
                self._changes.announce()
            else:
                later = asyncio.get_running_loop().call_later
                later(QUIET_LINES_AFTER_S, self._store, thread, line, chat.limit)

        chat.restore(self._stored.pop(thread, []))
        chat.listeners.append(on_line)
        self._open.add(thread)

    def forget(self, thread: str) -> None:
        if self._stored.pop(thread, None) or thread in self._open:
            self._open.discard(thread)
            everything = delete(ChatRow).where(col(ChatRow.thread) == thread)
            self._write(thread, None, lambda db: db.exec(everything))

    def on_added(self, session: Session) -> None:
        if session.state.running:
            self.keep(session.id, session.chat)
        else:
            self.forget(session.id)

    def on_session(self, session_id: str) -> None:
        if not self._sessions.is_running(session_id):
            self.forget(session_id)

    def _store(self, thread: str, line: Line, limit: int) -> None:
        row = ChatRow(thread=thread, id=line.id, line=_LINE.dump_python(line, mode="json"))
        old = delete(ChatRow).where(
            col(ChatRow.thread) == thread, col(ChatRow.id) <= line.id - limit
        )
        if thread in self._open:
            self._write(thread, line.id, lambda db: (db.merge(row), db.exec(old)))

    def _write(self, thread: str, line_id: int | None, work: Work) -> None:
        """At once, so that it is stored before whatever follows from it."""

        def on_done(writing: asyncio.Future[object]) -> None:
            if not writing.cancelled() and (writing.exception() or thread in self._owed):
                self._owed.setdefault(thread, {})[line_id] = work
                self._retries.start(thread)

        self._database.run(work).add_done_callback(on_done)

    async def _retry(self, thread: str) -> bool:
        if owed := dict(self._owed.get(thread, {})):
            await self._database.run(lambda db: [work(db) for work in owed.values()])
            if self._owed[thread] == owed:
                del self._owed[thread]
        return thread in self._owed
