"""Which signed-in browsers have asked for pushes, and how the last one to each went."""

from collections.abc import Callable, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlmodel import JSON, Field, SQLModel, col, delete, or_, select

from conductor.auth.sign_ins import SignIns
from conductor.errors import Unauthorized
from conductor.session.state import now
from conductor.store.database import Database, Transaction


class Subscription(SQLModel, table=True):
    __tablename__ = "push_subscriptions"

    sign_in_id: str = Field(primary_key=True, foreign_key="sign_ins.id", ondelete="CASCADE")
    endpoint: str  # a secret, but for its host
    p256dh: str
    auth: str
    events: list[str] = Field(sa_type=JSON)


class Failure(NamedTuple):
    at: datetime
    cause: str


class Subscriptions:
    def __init__(self, database: Database, sign_ins: SignIns, changed: Callable[[], None]) -> None:
        self._database = database
        self._sign_ins = sign_ins
        self._changed = changed
        self._kept: dict[str, Subscription] = {}
        self.failures: dict[str, Failure] = {}  # by sign-in, until a push gets through
        sign_ins.on_end.append(self._forget)

    def __iter__(self) -> Iterator[Subscription]:
        """By way of the sign-ins, so that one that has expired gets nothing."""
        return iter([self._kept[each.id] for each in self._sign_ins if each.id in self._kept])

    async def load(self) -> None:
        rows = await self._database.run(lambda db: db.exec(select(Subscription)).all())
        self._kept = {row.sign_in_id: row for row in rows}

    def of(self, sign_in_id: str) -> Subscription | None:
        return self._kept.get(sign_in_id)

    def working_for(self, sign_in_id: str) -> list[str]:
        """The events that this browser can count on being pushed."""
        subscription = self.of(sign_in_id)
        return subscription.events if subscription and sign_in_id not in self.failures else []

    async def keep(self, new: Subscription) -> None:
        """A browser that lost its cookie and signed in again has the endpoint that it had."""
        if not any(each.id == new.sign_in_id for each in self._sign_ins):
            raise Unauthorized("signed_out", "This browser was signed out.")
        replaced = or_(
            col(Subscription.sign_in_id) == new.sign_in_id,
            col(Subscription.endpoint) == new.endpoint,
        )

        def store(db: Transaction) -> None:
            db.exec(delete(Subscription).where(replaced))
            db.add(new)

        await self._database.run(store)
        self._kept = {key: old for key, old in self._kept.items() if old.endpoint != new.endpoint}
        self._kept[new.sign_in_id] = new
        self.note(new.sign_in_id, None)
        self._changed()

    async def drop(self, sign_in_id: str, cause: str | None = None) -> None:
        self._forget(sign_in_id)
        self.note(sign_in_id, cause)
        self._changed()
        statement = delete(Subscription).where(col(Subscription.sign_in_id) == sign_in_id)
        await self._database.run(lambda db: db.exec(statement))

    def note(self, sign_in_id: str, cause: str | None) -> None:
        """Why the last push failed, or None if it did not."""
        if cause:
            self.failures[sign_in_id] = Failure(now(), cause)
        if cause or self.failures.pop(sign_in_id, None):
            self._changed()

    def _forget(self, sign_in_id: str) -> None:
        self._kept.pop(sign_in_id, None)
        self.failures.pop(sign_in_id, None)
