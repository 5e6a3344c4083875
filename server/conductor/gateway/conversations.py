"""The conversations of all keys: lending each to one request at a time, and closing idle ones."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from conductor.auth.tokens import new_id
from conductor.background import log_failure, set_within, sweep_interval
from conductor.errors import ConductorError, Unavailable
from conductor.gateway.ask import Ask
from conductor.gateway.matching import Conversation, Match, match
from conductor.hub.changes import Changes
from conductor.hub.sessions import Sessions
from conductor.session.session import Session
from conductor.session.state import now
from conductor.store.database import Database
from conductor.store.documents import Documents, table
from conductor.turns.headless import Headless
from conductor.turns.session import HeadlessSession

MAX_CLOSED = 500
MAX_KEY_CHARS_IN_NAME = 40
SWEEP_EVERY_S = 60

_ROWS = table("gateway_conversations")

log = logging.getLogger(__name__)


class Held(NamedTuple):
    conversation: Conversation
    session: HeadlessSession


class Loan(NamedTuple):
    conversation: Conversation
    turn_key: str
    replaced: HeadlessSession | None  # of the conversation that this one takes the place of
    last_answered: HeadlessSession | None  # in the same chat, perhaps with another agent


class Conversations:
    def __init__(self, database: Database, headless: Headless, sessions: Sessions) -> None:
        self._documents = Documents(database, _ROWS, Conversation)
        self._headless = headless
        self._sessions = sessions
        self._settings = headless.facilities.settings.openai
        self._all: dict[str, Conversation] = {}
        self._session_of: dict[str, HeadlessSession] = {}
        self._busy: set[str] = set()
        self._closing = ""  # the id of one whose session is being stopped
        self._freed = Changes()
        sessions.on_add.append(self._on_add)
        sessions.on_removal.append(self._on_removal)

    async def load(self) -> None:
        """After the sessions are adopted."""
        self._all = {each.id: each for each in await self._documents.load()}
        for stray in self._all.keys() - self._session_of.keys():
            self._forget(stray)

    @property
    def held(self) -> list[Held]:
        """Those that have a session, the longest unused first."""
        by_use = sorted(self._all.values(), key=lambda each: each.used_at)
        return [Held(each, session) for each in by_use if (session := self.session_of(each))]

    def session_of(self, conversation: Conversation) -> HeadlessSession | None:
        return self._session_of.get(conversation.id)

    # Lending

    @asynccontextmanager
    async def lend(self, ask: Ask) -> AsyncIterator[Loan]:
        """The conversation for this request, once the request before it is done with it."""
        going_on, replaced = await self._free_match(ask)
        if len(self._busy) >= (limit := self._settings.max_sessions):
            words = f"{limit} conversations are at work (openai.maxSessions). Try again shortly."
            raise Unavailable("too_many_sessions", words)
        forerunner = going_on if going_on and not self._can_go_on(going_on, ask) else None
        if replaced := forerunner or replaced:
            self._retire(replaced)
        conversation = going_on if going_on and not forerunner else self._new(ask, forerunner)
        owed = conversation.begin(ask)
        earlier = self.session_of(replaced) if replaced else None
        self._store(conversation)
        self._busy.add(conversation.id)
        try:
            yield Loan(conversation, owed.turn, earlier, self._session_of.get(conversation.past_in))
        finally:
            self._busy.remove(conversation.id)
            if self.session_of(conversation):
                self._store(conversation)
            else:
                self._forget(conversation.id)
            self._freed.announce()

    def christen(self, conversation: Conversation) -> str:
        """A name for its session, apart from that of every other that may yet run."""
        name = "openai-" + re.sub(r"[^\w.-]", "-", conversation.session_key[:MAX_KEY_CHARS_IN_NAME])
        namesakes = (each for each in self._all.values() if each.name == name)
        taken = any(not (each.retired and self.session_of(each)) for each in namesakes)
        conversation.name = f"{name}-{conversation.id[:6]}" if taken or self._runs(name) else name
        return conversation.name

    async def _free_match(self, ask: Ask) -> Match:
        heuristic = self._settings.new_convo_heuristic
        with self._freed.watch() as freed:
            while True:
                found = match(self._all.values(), ask, self._busy, heuristic=heuristic)
                if not (found.going_on and found.going_on.id in (*self._busy, self._closing)):
                    return found
                await freed.wait()
                freed.clear()

    def _can_go_on(self, conversation: Conversation, ask: Ask) -> bool:
        session = self._session_of[conversation.id]
        engine, setup = session.turns.engine, session.setup
        has = engine.name, setup.given_cwd, setup.options.get("permissionMode")
        if has != (ask.route.engine, ask.key.cwd, ask.key.mode):
            return False
        if "model" in engine.lasting and "model" in setup.options and not ask.route.model:
            return False
        if not session.state.running and self._runs(session.profile.name):
            return False
        is_repeat = conversation.owed and conversation.owed.request == ask.digest
        return session.resumable or bool(is_repeat)

    def _runs(self, name: str) -> bool:
        bearer = self._headless.named(name)
        return bool(bearer and bearer.state.running)

    def _new(self, ask: Ask, forerunner: Conversation | None) -> Conversation:
        conversation = Conversation(new_id(), ask.key.id, ask.source, ask.session_key)
        conversation.history = list(forerunner.history if forerunner else ask.history)
        if forerunner:
            conversation.instructions = forerunner.instructions
            conversation.past_in = forerunner.past_in
        self._all[conversation.id] = conversation
        return conversation

    # Ending

    async def end_all_of(self, key_id: str) -> None:
        for conversation in self._all.values():
            if conversation.key_id == key_id:
                self._retire(conversation)
        own = (session for each, session in self.held if each.key_id == key_id)
        await asyncio.gather(*map(self._sessions.stop, own))

    def _retire(self, conversation: Conversation) -> None:
        conversation.retired, conversation.used_at = True, now()
        self._store(conversation)

    async def sweep_forever(self) -> None:
        every_s = sweep_interval(self._settings.idle_timeout, SWEEP_EVERY_S)
        with self._freed.watch() as freed:
            while True:
                freed.clear()
                try:
                    await self._close_the_unused()
                    await self._remove_the_oldest()
                except ConductorError as error:
                    log.error("%s", error)
                await set_within(freed, every_s)

    async def _close_the_unused(self) -> None:
        timeout = self._settings.idle_timeout
        running = [each for each in self.held if each.session.state.running]
        surplus = len(running) - self._settings.max_sessions
        for conversation, session in running:
            stale = now() - conversation.used_at >= timeout
            idle = stale and await self._headless.idle_for(session) >= timeout
            # One that a person has resumed since is theirs.
            left = conversation.retired and session.profile.created_at < conversation.used_at
            unused = session.dormant and conversation.id not in self._busy
            if unused and (idle or left or surplus > 0):
                surplus -= 1
                await self._close(conversation, session)

    async def _close(self, conversation: Conversation, session: HeadlessSession) -> None:
        """A request that comes meanwhile waits, and then resumes it."""
        self._closing = conversation.id
        try:
            await self._sessions.stop(session)
        finally:
            self._closing = ""
            self._freed.announce()

    async def _remove_the_oldest(self) -> None:
        closed = [each for each in self.held if not each.session.state.running]
        for conversation, session in closed[:-MAX_CLOSED]:
            if conversation.id not in self._busy and self.session_of(conversation) is session:
                self._forget(conversation.id)
                await self._sessions.remove(session)

    # Keeping track

    def _on_add(self, session: Session) -> None:
        """A resumed session takes the place of the one that it goes on from."""
        if isinstance(session, HeadlessSession) and session.setup.origin == "gateway":
            known = self._session_of.get(session.setup.key)
            if not known or known.profile.created_at < session.profile.created_at:
                self._session_of[session.setup.key] = session

    def _on_removal(self, session_id: str) -> None:
        for conversation_id, session in list(self._session_of.items()):
            if session.id == session_id:
                self._forget(conversation_id)

    def _store(self, conversation: Conversation) -> None:
        """Ahead of whatever is stored next, so there is no need to wait."""
        if conversation.id in self._all:
            self._documents.put(conversation.id, conversation).add_done_callback(log_failure)

    def _forget(self, conversation_id: str) -> None:
        self._session_of.pop(conversation_id, None)
        if self._all.pop(conversation_id, None):
            self._documents.delete(conversation_id).add_done_callback(log_failure)
