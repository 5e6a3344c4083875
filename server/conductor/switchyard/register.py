"""What hosts have told of their links, for the guests who come while a host is away.

It can only turn a guest away, and nothing waits for it while the host is there. So a database that
is down, or lost, admits nobody and cuts nobody off.
"""

import asyncio
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from sqlalchemy import Boolean, Column, Connection, MetaData, String, Table, delete, select
from sqlalchemy.dialects import postgresql, sqlite
from sqlmodel.sql.sqltypes import UTCDateTime

from conductor.background import set_within
from conductor.errors import Forbidden, Unavailable
from conductor.switchyard.storage import Storage
from conductor.transport.registration import MAX_LINKS, LinkNotice

RETENTION = timedelta(days=30)  # since its host last told of it
MAX_UNSTORED = 50_000  # notices that wait for a database that is away
LOOK_UP_S = 2
CHECK_EVERY_S = 5
BATCH_S = 0.05

LINKS = Table(
    "switchyard_links",
    MetaData(),
    Column("address", String, primary_key=True),  # of the publication
    Column("tag", String, primary_key=True),
    Column("expires_at", UTCDateTime),
    Column("revoked", Boolean, nullable=False),
    Column("told_at", UTCDateTime, nullable=False, index=True),
)

Notices = dict[tuple[str, str], LinkNotice]  # by address and tag


class Register:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self._unstored: Notices = {}
        self._news = asyncio.Event()

    def note(self, address: str, link: LinkNotice) -> None:
        if len(self._unstored) < MAX_UNSTORED:
            self._unstored[address, link.tag] = link
            self._news.set()

    async def refusal(self, address: str, tag: str) -> Forbidden | None:
        link = self._unstored.get((address, tag))
        if tag and not link and not self.storage.service.problem:
            with suppress(Unavailable, TimeoutError):
                reading = self.storage.run(partial(_read, address, tag))
                link = await asyncio.wait_for(reading, LOOK_UP_S)
        return link.refusal if link else None

    async def run(self) -> None:
        """With nothing to store it still prunes, which shows whether the database answers."""
        while True:
            self._news.clear()
            await self.flush()
            await asyncio.sleep(1 if self.storage.service.problem else BATCH_S)
            if not self._unstored:
                await set_within(self._news, CHECK_EVERY_S)

    async def flush(self) -> None:
        batch = dict(self._unstored)
        try:
            await self.storage.run(partial(_write, batch))
        except Unavailable as problem:
            self.storage.service.note(problem)
        else:
            self.storage.service.note(None)
            self._unstored = {k: v for k, v in self._unstored.items() if batch.get(k) is not v}


def _read(address: str, tag: str, db: Connection) -> LinkNotice | None:
    row = db.execute(select(LINKS).where(LINKS.c.address == address, LINKS.c.tag == tag)).first()
    return LinkNotice(tag=tag, expires_at=row.expires_at, revoked=row.revoked) if row else None


def _write(batch: Notices, db: Connection) -> None:
    now = datetime.now(UTC)
    db.execute(delete(LINKS).where(LINKS.c.told_at < now - RETENTION))
    if not batch:
        return
    insert = (sqlite if db.dialect.name == "sqlite" else postgresql).insert(LINKS)
    # A revocation stands, though a replica that was cut off should store an older notice after it.
    changes = {"revoked": LINKS.c.revoked | insert.excluded.revoked, "told_at": now}
    db.execute(
        insert.on_conflict_do_update(index_elements=["address", "tag"], set_=changes),
        [{"address": key[0], "told_at": now, **dict(batch[key])} for key in sorted(batch)],
    )
    for address in sorted({address for address, _ in batch}):
        own = LINKS.c.address == address
        newest = select(LINKS.c.tag).where(own).order_by(LINKS.c.told_at.desc()).limit(MAX_LINKS)
        db.execute(delete(LINKS).where(own, LINKS.c.tag.not_in(newest)))
