"""Answering a paste invite: we dial on the viewer's behalf, with the offer that was pasted."""

from collections import Counter
from contextlib import suppress

from conductor import protocol
from conductor.auth.links import Links, Target
from conductor.background import Tasks
from conductor.errors import ConductorError, Limited
from conductor.host.hosted import HostedSession
from conductor.protocol import Hello, Role
from conductor.session.grant import Grant
from conductor.session.session import Session
from conductor.settings import Settings
from conductor.transport import blobs, ice
from conductor.transport.channel import Channel, Disconnected, Mailbox, expect
from conductor.transport.dialing import Dialer
from conductor.transport.trunk import host_away

MAX_PASTE_VIEWERS = 16
ANSWER_TIMEOUT_S = 30


class _End:
    """One of two, within this process."""

    def __init__(self, inward: Mailbox, outward: Mailbox) -> None:
        self.receive = inward.get
        self._outward = outward

    async def send(self, frame: bytes) -> None:
        self._outward.put(frame)


class Pasting:
    def __init__(self, settings: Settings, links: Links) -> None:
        self._settings = settings
        self._links = links
        self._dialer = Dialer(settings.ice)
        self._viewers: Counter[str] = Counter()
        self._tasks = Tasks()

    async def close(self) -> None:
        await self._tasks.close()

    async def answer(self, session: Session, blob: str, role: Role) -> str:
        """The viewer gets a link that nobody sees, so that it can be listed and revoked."""
        offer = blobs.unpack_offer(blob)
        if self._viewers[session.id] >= MAX_PASTE_VIEWERS:
            raise Limited(
                "too_many_viewers", f"A session has at most {MAX_PASTE_VIEWERS} paste viewers."
            )
        self._viewers[session.id] += 1
        asked, told = Mailbox(), Mailbox()
        task = self._tasks.start(self._attend(session, role, asked, told))
        line = _End(told, asked)
        try:
            await expect(line, "ice", ANSWER_TIMEOUT_S)
            await line.send(protocol.control("offer", sdp=offer, pasted=True))
            sdp = protocol.text(await expect(line, "sdp", ANSWER_TIMEOUT_S), "sdp")
        except BaseException:
            task.cancel()
            raise
        profile = session.profile
        facts = {"name": profile.name, "agentName": profile.agent_name, "sessionId": session.id}
        return blobs.pack("answer", sdp=sdp, role=role, **facts)

    async def _attend(self, session: Session, role: Role, asked: Mailbox, told: Mailbox) -> None:
        link = None
        try:
            target = Target("session", session.id)
            link = await self._links.create(target, role, "paste invite", 0, origin="paste")
            with link.grant.held(asked.end):
                await self._dial(session, link.grant, _End(asked, told))
        except (ConductorError, Disconnected) as ending:
            told.end(ending)
        finally:
            told.end(host_away())
            self._viewers -= Counter([session.id])
            if link:
                with suppress(ConductorError):
                    await self._links.revoke(session.id, link.row.id)

    async def _dial(self, session: Session, grant: Grant, line: Channel) -> None:
        async def serve(channel: Channel, hello: Hello) -> None:
            await session.serve(channel, grant, hello)

        if isinstance(session, HostedSession):
            await serve(line, Hello("", "", "", None, False, "", dial=True))
        else:
            await self._dialer.answer(line, ice.all_servers(self._settings), 0, serve, hold=True)
