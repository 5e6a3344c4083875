"""The session of `conductor host`, and its publication."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from itertools import count

from conductor import protocol, reports
from conductor.errors import ConductorError, Forbidden, Invalid, Unavailable
from conductor.host.facts import Details, Entry, Voucher, listing
from conductor.host.own_links import OwnLinks
from conductor.host.uplink import Endpoint, Uplink
from conductor.host.visits import INVITATION_PATH, Admission, Visits, inviting, wrong_link
from conductor.protocol import Hello, Message, Role, plain
from conductor.session.backlog import MAX_ENTRIES, thinned
from conductor.session.grant import Grant
from conductor.session.state import Activity, Profile, State
from conductor.session.suspension import signal_program
from conductor.session.terminal import TerminalSession
from conductor.terminal.client import KeeperGone
from conductor.transport.channel import Channel, Serve, greeting
from conductor.transport.registration import Terms, publication_id, published_address
from conductor.transport.trunk import Circuit

PARTING_S = 2
RESTART_S = 5  # how long an ending waits for a server that is away


class LocalSession(TerminalSession):
    def begin(self, row: int) -> None:
        self._keeper.begin(row)

    def signal(self, number: int) -> None:
        signal_program(self.state, number)

    async def in_line_mode(self) -> bool:
        with suppress(ConductorError, KeeperGone):
            return (await self._keeper.look()).line_mode
        return False

    def abandon(self) -> None:
        """Stop it, and do not wait."""
        self._keeper.stop()

    async def over(self) -> None:
        await self._ended.wait()


class LocalHost:
    """Its session's Recorder, and its uplink's Owner."""

    def __init__(
        self,
        endpoint: Endpoint,
        visits: Visits,
        say: Callable[[str], None],
        *,
        trusting: bool,
        mine: bool,
    ) -> None:
        """Unless it is `trusting`, the server must be a switchyard."""
        self.id = visits.key.id[:16]
        self.uplink = Uplink(endpoint, visits.key, self)
        self.answered = asyncio.Event()  # the server has had its say, on the terms or the session
        self.session: LocalSession | None = None
        self._key = publication_id(self.id)
        self._visits = visits
        self._say = say
        self._trusting = trusting
        self._mine = mine
        self._links = OwnLinks()
        self._entries: list[Entry] = []  # for a server that is away
        self._numbers = count(1)
        self._screen = ""
        self._listed = True
        self._last_words = ""

    # Publishing

    def offer(self, session: LocalSession) -> None:
        relay = not self.uplink.terms or self.uplink.terms.relay
        session.paths = {"direct": self._visits.dialer.enabled, "relay": relay}
        session.chat.listeners.append(lambda _: self._publish())
        self.session = session
        self.answered.clear()
        self._publish()

    async def record(self, profile: Profile, state: State, activity: list[Activity]) -> None:
        state.touches.take_unstored()  # they last only as long as this process
        if self.session and not state.running:
            self._screen = await self.session.screen_text()
        self._publish()
        for each in activity if self._trusting else []:
            self._entries.append(entry := Entry(seq=next(self._numbers), **vars(each)))
            if self.uplink.published:
                self.uplink.tell("activity", **entry.fields())
        if len(self._entries) > 2 * MAX_ENTRIES:
            self._entries = thinned(self._entries, lambda entry: entry.activity)

    def _publish(self) -> None:
        if (session := self.session) and self._listed:
            facts = Details.of(session, self._screen) if self._trusting else listing(session)
            self.uplink.publish(self._key, facts.fields())

    async def make_link(self, role: Role) -> str:
        if self._trusting:
            return plain(str(await self.uplink.call("link", role=role)), 2048)
        self._listed = True
        self._publish()
        token = self._links.make(role, self.uplink.terms.max_links if self.uplink.terms else None)
        self.uplink.tell_links(self._key, self._links.notices)
        address = published_address(self._visits.key, self.id)
        return f"{self.uplink.endpoint.url}/join/{address}#{token}"

    async def part(self) -> None:
        """Once the session has ended, give the server and the guests a moment to hear of it."""
        assert self.session
        await self.session.stored()
        if self._trusting:
            try:
                await asyncio.wait_for(self._tell_the_end(), RESTART_S)
            except TimeoutError:
                self._say("The server has not heard of the end, and will show the session as lost.")
        with suppress(TimeoutError):
            async with asyncio.timeout(PARTING_S):
                while not all(v.grant.owner and v.outbox.complete for v in self.session.audience):
                    await asyncio.sleep(0.02)

    async def _tell_the_end(self) -> None:
        self.uplink.hurry()
        if self.uplink.problem:
            self._say(f"Waiting up to {RESTART_S} s for the server. Ctrl-C leaves now.")
        while not self.uplink.refusals:
            if self.uplink.published:
                with suppress(ConductorError):
                    await self.uplink.call("flush")
                    return
            await asyncio.sleep(0.02)

    # What the uplink says

    def on_terms(self, terms: Terms) -> None:
        """A server that was a switchyard is never trusted later, whatever it then claims."""
        self._trusting &= not terms.switchyard
        if not (self._trusting or terms.switchyard):
            raise Forbidden("not_a_switchyard", f"{self.uplink.endpoint.url} is not a switchyard.")
        self._publish()
        if not self.session:
            self.answered.set()

    def on_standing(self, key: str, message: Message) -> None:
        words = ""
        if not key and self.uplink.problem and self.session:
            words = f"{self.uplink.problem.message} The session runs on, and will be back."
        elif message.get("t") == "refused":
            words = f"Not shared yet: {self.uplink.refusals[key]}"
        elif message.get("t") == "unpublished":
            self._listed, words = False, "The switchyard's operator has ended this share."
        elif key:
            words = "Connected." if self._last_words else ""
            for entry in self._entries:
                if entry.seq > protocol.whole_number(message, "seen"):
                    self.uplink.tell("activity", **entry.fields())
        if words != self._last_words and self.session and self.session.state.running:
            self._say(words)
        self._last_words = "" if words == "Connected." else words
        self.answered.set()

    async def serve(self, circuit: Circuit, opening: Message) -> None:
        if not self._trusting:
            relay = bool(self.uplink.terms and self.uplink.terms.relay)
            return await self._visits.sealed(circuit, opening, self._admit, relay=relay)
        voucher, hello = Voucher.read(opening.get("grant")), await greeting(circuit)
        serve = self._serving(
            Grant(**dict(voucher)), "Workbench" if voucher.owner and not self._mine else ""
        )
        if hello.dial:
            return await self._visits.dial(circuit, opening, serve, hold=True)
        return await serve(circuit, hello)

    def _admit(self, hello: Hello) -> Admission:
        link, profile = self._links.get(hello.token), self._running.profile
        if hello.path == f"/ws/sessions/{self.id}":
            return Admission(self._serving(link.grant, ""))
        if hello.path != INVITATION_PATH:
            raise wrong_link()
        invitation = {
            "sessionId": self.id,
            "name": profile.name,
            "agentName": profile.agent_name,
            "role": link.grant.role,
            "expiresAt": link.expires_at.isoformat(),
        }
        return Admission(inviting(invitation))

    def _serving(self, grant: Grant, default_name: str) -> Serve:
        async def serve(channel: Channel, hello: Hello) -> None:
            await self._running.serve(
                channel, grant, hello._replace(name=hello.name or default_name)
            )

        return serve

    @property
    def _running(self) -> LocalSession:
        if not self.session:
            raise Unavailable("not_published", "The session has not started yet.")
        return self.session

    async def on_call(self, call: Message) -> object:
        if not self._trusting:
            raise Forbidden("forbidden", "A switchyard has no role on this session.")
        session, by = self._running, plain(protocol.text(call, "by"))
        match call.get("method"):
            case "stop":
                await session.stop()
                await session.stored()
            case "screen":
                return await session.screen_text()
            case "changes":
                return await session.changes(Grant(**dict(Voucher.read(call.get("grant")))))
            case "submit":
                return await session.submit(protocol.text(call, "text"), by)
            case "answer":
                choice = protocol.whole_number(call, "choice")
                await session.answer(protocol.text(call, "questionId"), choice, by)
            case "report" if isinstance(call.get("report"), dict):
                await session.report(reports.checked(call["report"]))
            case "offer":
                key = publication_id(plain(protocol.text(call, "key"), 200))  # it may name a file
                return await session.offer(key, protocol.text(call, "text"), by)
            case _:
                raise Invalid("bad_frame", "This host does not know that call. Upgrade it.")
        return None
