"""Browser sign-ins, and the one-time codes that lead to them.

A sign-in has two secrets. The cookie opens pages. But cookies ignore ports, so an agent's dev
server on this host receives it too; everything else therefore also takes the key, which the page
keeps in storage that only our own origin can read.
"""

import hmac
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlmodel import Field, SQLModel, col, delete, select

from conductor.auth.tokens import digest, new_id, new_secret
from conductor.errors import Unauthorized
from conductor.session.grant import Grant
from conductor.session.state import now
from conductor.store.database import Database

LIFETIME = timedelta(days=365)
MAX_SIGN_INS = 100
CODE_LIFETIME = timedelta(minutes=5)
MAX_CODES = 100


class SignInRow(SQLModel, table=True):
    __tablename__ = "sign_ins"

    id: str = Field(primary_key=True)
    cookie_hash: str
    key_hash: str
    created_at: datetime


class Secrets(NamedTuple):
    cookie: str
    key: str


@dataclass
class SignIn:
    row: SignInRow
    grant: Grant


class SignIns:
    def __init__(self, database: Database, workbench_token: str) -> None:
        self._database = database
        self._token = workbench_token  # part of every hash, so changing it signs everyone out
        self._by_cookie: dict[str, SignIn] = {}  # oldest first
        self._codes: dict[str, datetime] = {}

    async def load(self) -> None:
        query = select(SignInRow).order_by(col(SignInRow.created_at))
        for row in await self._database.run(lambda db: db.exec(query).all()):
            self._keep(row)

    async def create(self) -> Secrets:
        secrets = Secrets(new_secret(), new_secret())
        row = SignInRow(
            id=new_id(),
            cookie_hash=digest(secrets.cookie, self._token),
            key_hash=digest(secrets.key, self._token),
            created_at=now(),
        )
        await self._database.run(lambda db: db.add(row))
        self._keep(row)
        if len(self._by_cookie) > MAX_SIGN_INS:
            await self.end(next(iter(self._by_cookie.values())))
        return secrets

    def find(self, cookie: str) -> SignIn | None:
        sign_in = self._by_cookie.get(digest(cookie, self._token))
        return sign_in if sign_in and now() - sign_in.row.created_at < LIFETIME else None

    def has_key(self, sign_in: SignIn, key: str) -> bool:
        return hmac.compare_digest(sign_in.row.key_hash, digest(key, self._token))

    async def end(self, sign_in: SignIn) -> None:
        self._by_cookie.pop(sign_in.row.cookie_hash, None)
        sign_in.grant.withdraw(Unauthorized("signed_out", "This browser was signed out."))
        statement = delete(SignInRow).where(col(SignInRow.id) == sign_in.row.id)
        await self._database.run(lambda db: db.exec(statement))

    def new_code(self) -> str:
        code = new_secret()
        self._codes[digest(code)] = now() + CODE_LIFETIME
        if len(self._codes) > MAX_CODES:
            del self._codes[next(iter(self._codes))]
        return code

    def redeem(self, code: str) -> bool:
        expiry = self._codes.pop(digest(code), None)
        return expiry is not None and now() < expiry

    def _keep(self, row: SignInRow) -> None:
        grant = Grant(f"browser:{row.id}", "control", owner=True)
        self._by_cookie[row.cookie_hash] = SignIn(row, grant)
