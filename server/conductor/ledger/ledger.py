"""Writing the ledger.

A charge is stored in the same transaction as its cause: the end of a headless turn, or the state
of a terminal. So whenever a server dies, it is counted once.
"""

import asyncio
import logging
from collections.abc import Callable
from datetime import timedelta

from sqlmodel import col, delete

from conductor.background import spawn, sweep_interval
from conductor.errors import Unavailable
from conductor.hub.records import Rider
from conductor.hub.sessions import Sessions
from conductor.ledger.rows import COLUMNS, Account, Charge, Meter
from conductor.session.state import Activity, Profile, State, now
from conductor.store.database import Database, Transaction

PRUNE_EVERY_S = 3600
METERS_KEPT = timedelta(days=400)  # at least; a conversation without one is charged anew in full

log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, database: Database, sessions: Sessions, retention: timedelta) -> None:
        self.database = database
        self.retention = retention
        self.accounts: list[Callable[[str], Account | None]] = []  # each is asked of a session id
        self.edition = 0  # it grows whenever the charges have changed
        self._sessions = sessions
        self._pruning: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._pruning = spawn(self._prune_forever())

    def close(self) -> None:
        if self._pruning:
            self._pruning.cancel()

    def for_turn(
        self, profile: Profile, state: State, spent: dict[str, float], model: str, *, failed: bool
    ) -> Rider:
        """What to store with the end of a headless turn."""
        charge, keys = self._blank(profile, state), _meter_keys(profile, state)
        charge.model, totals = model, dict(state.knowledge.usage)
        charge.add(spent)

        def store(db: Transaction) -> None:
            meter = _meter(db, keys)
            meter.read(totals)  # from which a take-over counts on
            meter.charge_id = None
            if not failed or any(spent.get(key) for key in COLUMNS):
                db.add(charge)
                self.edition += 1

        return store

    def for_terminal(self, profile: Profile, state: State, news: list[Activity]) -> Rider | None:
        """What to store with a session's state, if it has a terminal that tells its usage."""
        if state.knowledge.superseded:  # its old totals would set its heir's meter back
            return None
        in_a_terminal = profile.kind != "headless" or state.pid is not None
        if not (in_a_terminal and (totals := dict(state.knowledge.usage))):
            return None
        blank, keys = self._blank(profile, state), _meter_keys(profile, state)
        states = [activity.event for activity in news if activity.type == "attention"]
        shown = state.attention.state

        def store(db: Transaction) -> None:
            meter = _meter(db, keys)
            for each in (*states, shown):
                meter.follow(each)
            if spent := meter.read(totals):
                charge = _open_charge(db, meter, blank)
                charge.add(spent)
                db.add(charge)
                db.flush()
                meter.charge_id = charge.id
                self.edition += 1

        return store

    def _blank(self, profile: Profile, state: State) -> Charge:
        charge = Charge(
            at=now(),
            session_id=profile.id,
            session_name=profile.name,
            agent_id=profile.agent_id,
            agent_name=profile.agent_name,
        )
        if account := self._account(profile.id) or self._inherited(state.parent_id):
            charge.run_kind, charge.run_id, charge.run_name = account
        return charge

    def _account(self, session_id: str) -> Account | None:
        return next(filter(None, (find(session_id) for find in self.accounts)), None)

    def _inherited(self, parent_id: str | None) -> Account | None:
        """A child works for the run that its parent does."""
        if not (parent := self._sessions.find(parent_id or "")):
            return None
        return self._account(parent.id) or self._inherited(parent.state.parent_id)

    async def _prune_forever(self) -> None:
        while True:
            try:
                await self.database.run(self._prune)
            except Unavailable as error:
                log.error("%s", error)
            await asyncio.sleep(sweep_interval(self.retention, PRUNE_EVERY_S))

    def _prune(self, db: Transaction) -> None:
        db.exec(delete(Meter).where(col(Meter.read_at) < now() - max(self.retention, METERS_KEPT)))
        if db.exec(delete(Charge).where(col(Charge.at) < now() - self.retention)).rowcount:
            self.edition += 1


def _meter_keys(profile: Profile, state: State) -> tuple[str, str]:
    conversation = state.knowledge.conversation.id
    return f"{profile.agent_id}:{conversation}" if conversation else profile.id, profile.id


def _meter(db: Transaction, keys: tuple[str, str]) -> Meter:
    """An agent may tell figures before it names its conversation, so the session's is taken on."""
    key, session_id = keys
    meter = db.get(Meter, key) or db.get(Meter, session_id) or Meter(id=key, read_at=now())
    meter.id, meter.read_at = key, now()
    db.add(meter)
    return meter


def _open_charge(db: Transaction, meter: Meter, blank: Charge) -> Charge:
    """The running turn's, unless that was another session's, run's or day's."""

    def place(charge: Charge) -> object:
        return charge.session_id, charge.run_id, charge.at.astimezone().date()

    charge = db.get(Charge, meter.charge_id) if meter.charge_id else None
    return charge if charge and place(charge) == place(blank) else blank
