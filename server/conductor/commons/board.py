"""Who is at work in one repository, where, and on what. No I/O, and no clock of its own."""

import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property

from conductor.commons.areas import Area
from conductor.commons.places import Place
from conductor.commons.repositories import Repository
from conductor.commons.visit import Actor
from conductor.errors import Limited

MAX_CLAIMS = 1000  # of one participant
MAX_PARTICIPANTS = 1000
MAX_EDITS = 2000  # of one participant in one checkout; the oldest are forgotten
MAX_TOLD = 500
MAX_NOTICES = 20
STALE_KEPT = timedelta(days=1)


@dataclass
class Claim:
    glob: str
    reason: str
    at: datetime
    ttl: timedelta
    expires_at: datetime
    pad: int | None = None
    anywhere: bool = False  # its holder was in two checkouts, so it holds in all of them
    id: str = field(default_factory=lambda: secrets.token_hex(6))

    @cached_property
    def area(self) -> Area:
        return Area(self.glob, is_glob=True)


@dataclass(frozen=True)
class Edit:
    area: Area
    kind: str
    summary: str
    at: datetime
    guessed: bool = False  # git saw it, and cannot say whose it is


@dataclass
class Presence:
    """A participant in one checkout."""

    root: str
    since: datetime
    seen_at: datetime
    pad: int | None = None
    claims: list[Claim] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.edits: dict[str, Edit] = {}  # by path, the latest last. They are stored as activity

    def note(self, edit: Edit) -> None:
        self.edits.pop(edit.area.text, None)
        self.edits[edit.area.text] = edit
        if len(self.edits) > MAX_EDITS:
            del self.edits[next(iter(self.edits))]


@dataclass
class Participant:
    repo: str
    key: str
    name: str
    harness: str
    session_id: str | None = None
    task: str = ""
    aliases: dict[str, str] = field(default_factory=dict)  # other keys, by the rung they are from
    presences: dict[str, Presence] = field(default_factory=dict)  # by checkout
    told: list[str] = field(default_factory=list)  # the keys of warnings and notices
    notices: dict[str, str] = field(default_factory=dict)  # those that it has yet to be handed

    def __post_init__(self) -> None:
        self.stored_at = datetime.min.replace(tzinfo=UTC)

    @property
    def seen_at(self) -> datetime:
        return max(presence.seen_at for presence in self.presences.values())

    @property
    def claims(self) -> list[Claim]:
        return [claim for presence in self.presences.values() for claim in presence.claims]

    def is_news(self, key: str) -> bool:
        """True once for each key."""
        if key in self.told:
            return False
        self.told = [*self.told, key][-MAX_TOLD:]
        return True

    def keep_notice(self, key: str, text: str) -> None:
        self.notices = dict([*self.notices.items(), (key, text)][-MAX_NOTICES:])


class Board:
    def __init__(self, repository: Repository, at_work: Callable[[str, str], bool]) -> None:
        """`at_work` says whether a session of ours, by its id, is running in a checkout."""
        self.repository = repository
        self.participants: dict[str, Participant] = {}
        self._at_work = at_work

    # Who is here

    def is_present(self, participant: Participant, checkout: str, now: datetime) -> bool:
        if not (presence := participant.presences.get(checkout)):
            return False
        if participant.session_id and self._at_work(participant.session_id, checkout):
            return True
        return now < presence.seen_at + self.repository.span("session_ttl_seconds")

    def whereabouts(self, participant: Participant, now: datetime) -> list[str]:
        """Its checkouts. None if it is not live; more than one if its location is ambiguous."""
        return [at for at in participant.presences if self.is_present(participant, at, now)]

    def live(self, now: datetime) -> list[Participant]:
        return [p for p in self.participants.values() if self.whereabouts(p, now)]

    def holdings(self) -> Iterator[tuple[Participant, str, Presence]]:
        for participant in self.participants.values():
            for checkout, presence in participant.presences.items():
                yield participant, checkout, presence

    # What they do

    def attend(self, actor: Actor, place: Place, now: datetime) -> Participant:
        """Register it or renew it, and with it the claims that it still has in this checkout."""
        if not (participant := self.participants.get(actor.key)):
            if len(self.participants) >= MAX_PARTICIPANTS:
                words = f"A commons has at most {MAX_PARTICIPANTS} participants in a day."
                raise Limited("too_many_participants", f"{words} Keep to one id for each agent.")
            participant = Participant(place.repo, actor.key, actor.name, actor.harness)
            self.participants[actor.key] = participant
        participant.session_id = actor.session_id
        participant.harness = actor.harness or participant.harness
        participant.name = actor.name if actor.harness or actor.session_id else participant.name
        participant.aliases |= actor.aliases
        presence = participant.presences.setdefault(place.checkout, Presence(place.root, now, now))
        presence.seen_at = now
        for claim in presence.claims:
            if now < claim.expires_at:
                claim.expires_at = now + claim.ttl
        if len(self.whereabouts(participant, now)) > 1:
            for claim in participant.claims:
                claim.anywhere = True
        return participant

    def claim(self, participant: Participant, checkout: str, claim: Claim) -> None:
        """Claiming a glob again changes that claim, so nobody is warned of it a second time."""
        presence = participant.presences[checkout]
        if same := next((held for held in presence.claims if held.glob == claim.glob), None):
            presence.claims.remove(same)
            if claim.at < same.expires_at:
                claim.id, claim.reason = same.id, claim.reason or same.reason
        elif len(participant.claims) >= MAX_CLAIMS:
            words = f"A participant has at most {MAX_CLAIMS} claims."
            raise Limited("too_many_claims", f"{words} Release some, and claim a wider glob.")
        claim.pad = presence.pad
        claim.anywhere = len(self.whereabouts(participant, claim.at)) > 1
        presence.claims.append(claim)

    def note(self, key: str, checkout: str, edit: Edit) -> None:
        """An edit that its maker owns to is no longer guessed to be anyone else's."""
        for participant in self.participants.values():
            if not (presence := participant.presences.get(checkout)):
                continue
            if participant.key == key and edit.at >= presence.since:
                presence.note(edit)
            elif (other := presence.edits.get(edit.area.text)) and other.guessed > edit.guessed:
                del presence.edits[edit.area.text]

    def absorb(self, participant: Participant, former: Participant) -> None:
        """They have turned out to be one agent, which must not run into its own claims."""
        participant.task = participant.task or former.task
        participant.told = [*former.told, *participant.told][-MAX_TOLD:]
        participant.notices = former.notices | participant.notices
        for checkout, earlier in list(former.presences.items()):
            self.leave(former, checkout)
            presence = participant.presences.setdefault(checkout, earlier)
            held = {claim.glob for claim in presence.claims}
            presence.claims += [claim for claim in earlier.claims if claim.glob not in held]
            presence.edits = earlier.edits | presence.edits
            presence.pad = presence.pad or earlier.pad

    def leave(self, participant: Participant, checkout: str) -> list[Claim]:
        """Returns the claims that this frees."""
        presence = participant.presences.pop(checkout, None)
        if not participant.presences:
            del self.participants[participant.key]
        return presence.claims if presence else []

    def prune(self, now: datetime) -> list[Participant]:
        """Forget what has long been stale. Returns those who have changed or gone."""
        changed = {}
        for participant, checkout, presence in list(self.holdings()):
            kept = [claim for claim in presence.claims if now < claim.expires_at + STALE_KEPT]
            away = not self.is_present(participant, checkout, now - STALE_KEPT)
            if away or len(kept) < len(presence.claims):
                presence.claims, changed[participant.key] = kept, participant
            if away:
                self.leave(participant, checkout)
        return list(changed.values())
