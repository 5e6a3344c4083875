"""Publishing this server's sessions and runs to a switchyard, whose viewers come in sealed."""

import asyncio
import logging
from functools import partial

from conductor import protocol
from conductor.auth.gate import Gate
from conductor.auth.links import Link, Links
from conductor.errors import Forbidden, Limited
from conductor.host.facts import listing
from conductor.host.uplink import Endpoint, Uplink
from conductor.host.visits import Admission, Visits, wrong_link
from conductor.hub.changes import Changes
from conductor.protocol import Hello, Message
from conductor.serving.door import Door
from conductor.session.state import Activity
from conductor.settings import Settings
from conductor.transport import endpoints, ice
from conductor.transport.dialing import Dialer
from conductor.transport.keys import HostKey
from conductor.transport.registration import Listing, Terms, publication_id, published_address
from conductor.transport.trunk import Circuit

REVIEW_EVERY_S = 0.1  # at most

log = logging.getLogger(__name__)


def endpoint_of(settings: Settings) -> Endpoint | None:
    chosen = settings.rendezvous
    if not (chosen.enabled and chosen.server) or settings.switchyard.enabled:
        return None
    names = {"name": '"rendezvous.server"', "switch": '"rendezvous.insecure"'}
    url = endpoints.checked(chosen.server, insecure=chosen.insecure, **names)
    token = chosen.token.get_secret_value() if chosen.token else ""
    return Endpoint(url, token, chosen.insecure, None, chosen.host_name, chosen.relay_only)


class Rendezvous:
    def __init__(
        self,
        endpoint: Endpoint,
        key: HostKey,
        settings: Settings,
        gate: Gate,
        door: Door,
        links: Links,
        changes: Changes,
    ) -> None:
        self.url = endpoint.url
        self._uplink = Uplink(endpoint, key, self)
        dialer = Dialer(settings.ice, enabled=not endpoint.relay_only)
        self._visits = Visits(key, dialer, partial(ice.all_servers, settings))
        self._gate = gate
        self._door = door
        self._links = links
        self._changes = changes
        self._targets: dict[str, str] = {}  # their ids, by their publications'
        self._ended: set[str] = set()  # by the operator, until they are shared again
        self._told: dict[str, str] = {}  # what each session's activity last said
        self._relinked: set[str] = set()  # whose links have changed since the last review
        self._problem = ""
        links.on_activity.append(self._on_link)

    async def run(self) -> None:
        await asyncio.gather(self._uplink.run(), self._follow())

    # For the rest of the server

    def link_url(self, link: Link) -> str:
        address = published_address(self._visits.key, link.target.id)
        return f"{self.url}/join/{address}#{link.row.token}"

    def obstacle(self, target_id: str) -> str:
        """Why its links do not work through the switchyard now, if they do not."""
        key, uplink = publication_id(target_id), self._uplink
        if uplink.problem:
            return uplink.problem.message
        if target_id in self._ended:
            return "The switchyard's operator has ended this share."
        if key not in self._targets and self._is_full():
            return f"The switchyard takes {len(self._targets)} sessions from this machine."
        return uplink.refusals.get(key, "")

    def share(self, target_id: str) -> None:
        self._ended.discard(target_id)
        self._changes.announce()

    def before_link(self, target_id: str) -> None:
        most = self._uplink.terms and self._uplink.terms.max_links
        if most and sum(len(self._links.live(each)) for each in self._wanted()) >= most:
            raise Limited(
                "link_refused", f"The switchyard allows this machine {most} links. Revoke one."
            )
        self.share(target_id)

    # Publishing

    async def _follow(self) -> None:
        with self._changes.watch() as changed:
            while True:
                changed.clear()
                self._review()
                await asyncio.sleep(REVIEW_EVERY_S)
                await changed.wait()

    def _on_link(self, target_id: str, _: Activity) -> None:
        self._relinked.add(target_id)
        self._changes.announce()

    def _is_full(self) -> bool:
        terms = self._uplink.terms
        return bool(terms and terms.max_sessions and len(self._targets) >= terms.max_sessions)

    def _wanted(self) -> dict[str, Listing]:
        """Every terminal, and whatever else has a link. Those with a link come first."""
        linked, door = self._links.targets(), self._door
        sessions = (s for s in door.sessions.running if s.has_terminal or s.id in linked)
        wanted = {session.id: listing(session) for session in sessions}
        for run in door.runs.live:
            if run.id in linked:
                wanted[run.id] = Listing(name=run.title, kind="run")
        return dict(sorted(wanted.items(), key=lambda pair: pair[0] not in linked))

    def _review(self) -> None:
        wanted, terms = self._wanted(), self._uplink.terms
        most = terms.max_sessions if terms else None
        chosen = [each for each in wanted if each not in self._ended][:most]
        before, self._targets = self._targets, {publication_id(each): each for each in chosen}
        for key, target_id in (before | self._targets).items():  # a last revocation too
            if key not in before or target_id in self._relinked:
                self._uplink.tell_links(key, self._links.notices(target_id))
        self._relinked.clear()
        for key in before.keys() - self._targets.keys():
            self._uplink.withdraw(key)
        for key, target_id in self._targets.items() if terms else ():
            self._uplink.publish(key, wanted[target_id].fields())
        self._told = {target_id: self._tell(target_id) for target_id in wanted}

    def _tell(self, target_id: str) -> str:
        """An outage is in the log and the Share dialog, and not in every session's activity."""
        before = self._told.get(target_id, "")
        obstacle = before if self._uplink.problem else self.obstacle(target_id)
        if obstacle != before:
            words = f"Not shared yet: {obstacle}" if obstacle else "Shared through the switchyard"
            self._door.sessions.note(target_id, Activity("note", words))
        return obstacle

    # What the uplink says

    def on_terms(self, terms: Terms) -> None:
        if not terms.switchyard:
            raise Forbidden("not_a_switchyard", f"{self.url} is a Conductor, but not a switchyard.")
        log.info("Publishing to the switchyard at %s", self.url)
        self._problem = ""
        self._changes.announce()

    def on_standing(self, key: str, message: Message) -> None:
        if message.get("t") == "unpublished" and key in self._targets:
            self._ended.add(self._targets[key])
        if (problem := self._uplink.problem) and problem.message != self._problem:
            self._problem = problem.message
            log.warning("Not publishing for now: %s", problem.message)
        self._changes.announce()

    async def serve(self, circuit: Circuit, opening: Message) -> None:
        def admit(hello: Hello) -> Admission:
            caller = self._gate.link_holder(hello.token)  # never the workbench token
            if not caller.link or publication_id(caller.link.target.id) != protocol.text(
                opening, "id"
            ):
                raise wrong_link()
            return self._door.admit(caller, hello.path)

        relay = bool(self._uplink.terms and self._uplink.terms.relay)
        await self._visits.sealed(circuit, opening, admit, relay=relay)

    async def on_call(self, call: Message) -> object:
        raise Forbidden("forbidden", "A switchyard has no role on these sessions.")
