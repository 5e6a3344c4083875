"""The hosts that publish to this server's own workbench. Each has one session."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from conductor import protocol
from conductor.auth.tokens import digest, new_secret
from conductor.errors import ConductorError, Conflict, Invalid, Limited
from conductor.host.facts import Details, Entry
from conductor.host.hosted import HostedSession
from conductor.hub.launcher import Launcher
from conductor.hub.records import Records
from conductor.hub.rows import Stored
from conductor.hub.sessions import Sessions
from conductor.protocol import Message, Role, Size
from conductor.session.session import Session
from conductor.session.state import Profile, State, now
from conductor.transport.channel import Channel
from conductor.transport.registration import Registration, Terms
from conductor.transport.trunk import Trunk

SESSION_ID_CHARS = 16  # the start of its host's id, so that no other host can claim it

MakeLink = Callable[[Session, Role], Awaitable[str]]


@dataclass
class Hosts:
    """Also the maker of hosted sessions."""

    sessions: Sessions
    records: Records
    launcher: Launcher
    _adding: asyncio.Lock = field(default_factory=asyncio.Lock)

    def restore(self, stored: Stored) -> HostedSession:
        folder = self.sessions.folder(stored.profile.id)
        return HostedSession(stored, folder, self.records, self.launcher.settings)

    async def resume(self, ended: Session) -> Session:
        raise Conflict("hosted", "It ran on another machine. Run `conductor host` there again.")

    async def serve(
        self, channel: Channel, registration: Registration, make_link: MakeLink
    ) -> None:
        trunk, session_id = Trunk(channel), registration.host_id[:SESSION_ID_CHARS]

        async def on_message(message: Message) -> None:
            session = self._find(session_id)
            if message["t"] == "publish":
                await self._publish(trunk, registration, message)
            elif message["t"] == "activity" and session:
                session.hear(Entry.read(message))
            elif message["t"] == "call":
                trunk.tell(
                    "reply", call=message.get("call"), **await _answer(session, message, make_link)
                )

        try:
            trunk.tell("registered", **Terms(switchyard=False).fields())
            await trunk.run(on_message)
        finally:
            if session := self._find(session_id):
                session.detach(trunk)

    def _find(self, session_id: str) -> HostedSession | None:
        session = self.sessions.find(session_id)
        return session if isinstance(session, HostedSession) else None

    async def _publish(self, trunk: Trunk, registration: Registration, message: Message) -> None:
        key, details = protocol.text(message, "id"), Details.read(message.get("facts"))
        try:
            session = await self._session(registration.host_id[:SESSION_ID_CHARS], details)
        except Limited as refusal:
            trunk.tell("refused", id=key, **protocol.error_fields(refusal))
            return
        if session.trunk is not trunk:
            session.attach(trunk, registration.machine)
            trunk.tell("published", id=key, sessionId=session.id, seen=session.state.journal_read)
        await session.update(details)

    async def _session(self, session_id: str, details: Details) -> HostedSession:
        async with self._adding:
            if session := self._find(session_id):
                return session
            if not details.agent_id:
                raise Invalid("bad_frame", '"agentId" is required.')
            self.launcher.require_room(1)
            profile = Profile(
                *(session_id, details.name, details.agent_id, details.agent_name, details.initials),
                *(details.cwd, details.args, now()),
                kind="hosted",
            )
            # Nobody has this token: an agent's would let a host start programs here.
            stored = Stored(profile, State(Size(details.cols, details.rows)), digest(new_secret()))
            await self.records.add(stored)
            self.sessions.add(session := self.restore(stored), stored.token_hash)
            return session


async def _answer(session: Session | None, call: Message, make_link: MakeLink) -> Message:
    try:
        if not session:
            raise Conflict("not_published", "The session is not on the server yet.")
        if call.get("method") == "link":
            return {
                "value": await make_link(
                    session, "control" if call.get("role") == "control" else "view"
                )
            }
        await session.stored()
    except ConductorError as error:
        return protocol.error_fields(error)
    return {}
