"""Browser sign-ins.

A sign-in has two secrets. The cookie opens pages. But cookies ignore ports, so an agent's dev
server on this host receives it too; everything else therefore also takes the key, which the page
keeps in storage that only our own origin can read.
"""

import hmac
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import Field, SQLModel, col, delete, select, update

from conductor.auth.codes import Codes
from conductor.auth.devices import device_of
from conductor.auth.tokens import digest, new_id, new_secret
from conductor.background import log_failure
from conductor.errors import DiskFull, Unauthorized
from conductor.session.grant import Grant
from conductor.session.state import now
from conductor.store.database import Database, Transaction

LIFETIME = timedelta(days=365)
MAX_SIGN_INS = 100
STORE_SEEN_EVERY = timedelta(minutes=5)


class SignInRow(SQLModel, table=True):
    __tablename__ = "sign_ins"

    id: str = Field(primary_key=True)
    cookie_hash: str
    key_hash: str
    created_at: datetime
    # An earlier release stored none of these.
    token_mark: str | None = None  # tells whether the workbench token is still the same
    device: str | None = None
    seen_at: datetime | None = None


class Secrets(NamedTuple):
    cookie: str
    key: str


@dataclass
class SignIn:
    row: SignInRow
    grant: Grant
    seen_at: datetime | None  # the row's lags behind

    @property
    def id(self) -> str:
        return self.row.id


class SignIns:
    def __init__(
        self, database: Database, workbench_token: str, changed: Callable[[], None]
    ) -> None:
        self._database = database
        self._token = workbench_token  # part of every hash, so changing it signs everyone out
        self._changed = changed
        self._by_cookie: dict[str, SignIn] = {}  # oldest first
        self.codes = Codes()
        self.on_end: list[Callable[[str], None]] = []  # each is told the sign-in's id

    def __iter__(self) -> Iterator[SignIn]:
        """Those that still work, oldest first."""
        return iter([each for each in self._by_cookie.values() if not _expired(each.row)])

    async def load(self) -> None:
        query = select(SignInRow).order_by(col(SignInRow.created_at))
        for row in await self._database.run(lambda db: db.exec(query).all()):
            if self._holds(row):
                self._keep(row)
        with suppress(DiskFull):  # then the next start will
            await self._database.run(self._weed)

    async def create(self, user_agent: str) -> Secrets:
        secrets, sign_in_id = Secrets(new_secret(), new_secret()), new_id()
        row = SignInRow(
            id=sign_in_id,
            cookie_hash=digest(secrets.cookie, self._token),
            key_hash=digest(secrets.key, self._token),
            created_at=now(),
            token_mark=digest(sign_in_id, self._token),
            device=device_of(user_agent),
            seen_at=now(),
        )
        await self._database.run(lambda db: db.add(row))
        self._keep(row)
        if len(self._by_cookie) > MAX_SIGN_INS:
            await self.end(next(iter(self._by_cookie.values())))
        return secrets

    def find(self, cookie: str) -> SignIn | None:
        sign_in = self._by_cookie.get(digest(cookie, self._token))
        return sign_in if sign_in and not _expired(sign_in.row) else None

    def has_key(self, sign_in: SignIn, key: str) -> bool:
        return hmac.compare_digest(sign_in.row.key_hash, digest(key, self._token))

    def see(self, sign_in: SignIn, user_agent: str) -> None:
        """Note that it is in use. Nobody waits for this to be stored."""
        row, sign_in.seen_at = sign_in.row, now()
        if row.seen_at and now() - row.seen_at < STORE_SEEN_EVERY:
            return
        row.seen_at, row.device = now(), row.device or device_of(user_agent)
        statement = update(SignInRow).where(col(SignInRow.id) == row.id)
        statement = statement.values(seen_at=row.seen_at, device=row.device)
        storing = self._database.run(lambda db: db.exec(statement))
        storing.add_done_callback(log_failure)

    async def end(self, *sign_ins: SignIn) -> None:
        for sign_in in sign_ins:
            self._by_cookie.pop(sign_in.row.cookie_hash, None)
            sign_in.grant.withdraw(Unauthorized("signed_out", "This browser was signed out."))
            for forget in self.on_end:
                forget(sign_in.id)
        self._changed()
        statement = delete(SignInRow).where(col(SignInRow.id).in_([s.id for s in sign_ins]))
        await self._database.run(lambda db: db.exec(statement))

    def _holds(self, row: SignInRow) -> bool:
        """It has not expired, and was not made under another token."""
        return not _expired(row) and row.token_mark in (None, digest(row.id, self._token))

    def _weed(self, db: Transaction) -> None:
        for row in db.exec(select(SignInRow)).all():
            if self._holds(row):
                row.token_mark = digest(row.id, self._token)
            else:
                db.delete(row)

    def _keep(self, row: SignInRow) -> None:
        grant = Grant(f"browser:{row.id}", "control", owner=True)
        self._by_cookie[row.cookie_hash] = SignIn(row, grant, row.seen_at)
        self._changed()


def _expired(row: SignInRow) -> bool:
    return now() - row.created_at >= LIFETIME
