"""Share links, each to a target: a session or a run.

One that has ended is remembered, so that its holder can be told why.
"""

import asyncio
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlmodel import Field, SQLModel, String, col, delete, select, update

from conductor.auth.tokens import digest, new_id, new_secret
from conductor.errors import Forbidden, Limited, NotFound
from conductor.protocol import Role, plain
from conductor.session.grant import Grant
from conductor.session.state import Activity, now
from conductor.store.database import Database
from conductor.transport.registration import LinkNotice, link_expired, link_revoked

DEFAULT_TTL_S = 2 * 3600
MAX_TTL_S = 365 * 86400
MAX_LINKS = 100  # live ones for a target; as many ended ones are remembered
CLOCK_CHECK_S = 5  # timers stand still while a laptop sleeps, and expiry does not

Origin = Literal["owner", "agent", "launch", "paste"]


class Target(NamedTuple):
    kind: Literal["session", "run"]
    id: str


class LinkRow(SQLModel, table=True):
    __tablename__ = "links"

    id: str = Field(primary_key=True)
    session_id: str | None = Field(foreign_key="sessions.id", ondelete="CASCADE", index=True)
    run_id: str | None = Field(foreign_key="runs.id", ondelete="CASCADE", index=True)
    token: str  # kept as it is, so that Share can show the link again
    role: Role = Field(sa_type=String)
    label: str
    quick: bool  # the one that the Share button made
    origin: Origin = Field(sa_type=String)
    created_at: datetime
    expires_at: datetime | None = None
    revoked_at: datetime | None = None


class Link:
    def __init__(self, row: LinkRow) -> None:
        self.row = row
        self.target = Target("run" if row.run_id else "session", row.run_id or row.session_id or "")
        self.grant = Grant(f"link:{row.id}", row.role, label=row.label)

    @property
    def told_once(self) -> bool:
        return self.row.origin in ("launch", "paste")

    @property
    def expired(self) -> bool:
        return self.row.expires_at is not None and self.row.expires_at <= now()

    @property
    def refusal(self) -> Forbidden | None:
        if self.row.revoked_at:
            return link_revoked()
        if self.expired:
            return link_expired()
        return None

    def activity(self, what: str) -> Activity:
        label = f" “{self.row.label}”" if self.row.label else ""
        return Activity("link", f"{self.row.role.capitalize()} link{label} {what}")


class Links:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.on_activity: list[Callable[[str, Activity], None]] = []  # with the target's id
        self.checks: list[Callable[[str], None]] = []  # each may refuse a link to this target
        self._by_token: dict[str, Link] = {}  # oldest first
        self._expiring: set[Link] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._making_quick = asyncio.Lock()

    async def load(self) -> None:
        query = select(LinkRow).order_by(col(LinkRow.created_at))
        for row in await self._database.run(lambda db: db.exec(query).all()):
            if row.origin != "paste":  # its one connection went with the last server
                self._keep(row)

    def close(self) -> None:
        self._expiring.clear()
        self._expire()

    def find(self, token: str) -> Link | None:
        return self._by_token.get(digest(token))

    def get(self, target_id: str, link_id: str) -> Link:
        for link in self._of(target_id):
            if link.row.id == link_id:
                return link
        raise NotFound("link_not_found", "There is no link with that id here.")

    def live(self, target_id: str) -> list[Link]:
        return [link for link in self._of(target_id) if not link.refusal]

    def targets(self) -> set[str]:
        """Those that have a link that someone may come by."""
        live = (link for link in self._by_token.values() if not link.refusal)
        return {link.target.id for link in live if link.row.origin != "paste"}

    def notices(self, target_id: str) -> list[LinkNotice]:
        """For a switchyard, of those that lead through one."""
        rows = (link.row for link in self._of(target_id) if link.row.origin != "paste")
        return [LinkNotice.of(r.token, r.expires_at, revoked=bool(r.revoked_at)) for r in rows]

    def made_since(self, target_id: str, origin: Origin, moment: datetime) -> int:
        rows = (link.row for link in self._of(target_id))
        return sum(row.origin == origin and row.created_at > moment for row in rows)

    async def create(
        self,
        target: Target,
        role: Role,
        label: str,
        ttl_s: int,
        *,
        quick: bool = False,
        origin: Origin = "owner",
    ) -> Link:
        """A `ttl_s` of 0 lasts as long as the target."""
        if len(self.live(target.id)) >= MAX_LINKS:
            raise Limited(
                "too_many_links", f"A {target.kind} has at most {MAX_LINKS} links. Revoke one."
            )
        for check in self.checks if origin != "paste" else []:
            check(target.id)
        row = LinkRow(
            id=new_id(),
            session_id=target.id if target.kind == "session" else None,
            run_id=target.id if target.kind == "run" else None,
            token=new_secret(),
            role=role,
            label=plain(label),
            quick=quick,
            origin=origin,
            created_at=now(),
            expires_at=now() + timedelta(seconds=ttl_s) if ttl_s else None,
        )
        await self._database.run(lambda db: db.add(row))
        link = self._keep(row)
        self._tell(link, "made")
        if stale := [link for link in self._of(target.id) if link.refusal][:-MAX_LINKS]:
            await self._forget(stale)
        return link

    async def quick(self, target: Target, role: Role, *, replace: bool) -> Link:
        """The Share button's link, made if there is none. `replace` insists on its role."""
        async with self._making_quick:
            link = next((link for link in self.live(target.id) if link.row.quick), None)
            if link and (link.row.role == role or not replace):
                return link
            if link:
                await self.revoke(target.id, link.row.id)
            return await self.create(target, role, "", DEFAULT_TTL_S, quick=True)

    async def revoke(self, target_id: str, link_id: str) -> None:
        await self._revoke([self.get(target_id, link_id)])

    def revoke_all(self, target_id: str) -> Awaitable[object]:
        return self._revoke(self.live(target_id))

    def _revoke(self, links: list[Link]) -> Awaitable[object]:
        """They are out at this call, even if storing that should fail."""
        for link in links:
            if not link.refusal:
                link.row.revoked_at = now()
                self._end(link, "revoked")
        statement = update(LinkRow).where(col(LinkRow.id).in_([link.row.id for link in links]))
        return self._database.run(lambda db: db.exec(statement.values(revoked_at=now())))

    def forget_target(self, target_id: str) -> None:
        """The rows go with the target's own."""
        for link in self._of(target_id):
            self._drop(link)

    async def _forget(self, links: list[Link]) -> None:
        for link in links:
            self._drop(link)
        statement = delete(LinkRow).where(col(LinkRow.id).in_([link.row.id for link in links]))
        await self._database.run(lambda db: db.exec(statement))

    def _drop(self, link: Link) -> None:
        del self._by_token[digest(link.row.token)]
        self._expiring.discard(link)

    def _of(self, target_id: str) -> list[Link]:
        return [link for link in self._by_token.values() if link.target.id == target_id]

    def _keep(self, row: LinkRow) -> Link:
        link = self._by_token[digest(row.token)] = Link(row)
        if row.expires_at and not link.refusal:
            self._expiring.add(link)
            self._expire()
        return link

    def _tell(self, link: Link, what: str) -> None:
        for listener in self.on_activity:
            listener(link.target.id, link.activity(what))

    def _end(self, link: Link, what: str) -> None:
        assert link.refusal
        self._expiring.discard(link)
        self._tell(link, what)
        link.grant.withdraw(link.refusal)

    def _expire(self) -> None:
        for link in [link for link in self._expiring if link.expired]:
            self._end(link, "expired")
        if self._timer:
            self._timer.cancel()
        if expiries := [link.row.expires_at for link in self._expiring if link.row.expires_at]:
            wait = min((min(expiries) - now()).total_seconds(), CLOCK_CHECK_S)
            self._timer = asyncio.get_running_loop().call_later(wait, self._expire)
