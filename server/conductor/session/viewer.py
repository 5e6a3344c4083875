"""One window on a session."""

import asyncio
import hashlib
import secrets
from contextlib import suppress

from conductor import protocol
from conductor.errors import ConductorError
from conductor.protocol import Hello
from conductor.session.grant import Grant
from conductor.session.outbox import Outbox
from conductor.transport.channel import Express

REFRESH_EVERY_S = 1.0
MAX_PACE_MS = 2000


class Viewer:
    def __init__(self, grant: Grant, hello: Hello, default_name: str) -> None:
        self.grant = grant
        self.name = hello.name or default_name
        self.window = hello.size
        self.resumed = bool(hello.resume)
        self.resume = hello.resume or secrets.token_urlsafe(16)
        # Others see the id, so it must not reveal `resume`; and no other link can claim it.
        identity = f"{grant.id}:{self.resume}".encode(errors="replace")
        self.id = hashlib.sha256(identity).hexdigest()[:16]
        self.scrollback = hello.scrollback
        self.transcript = hello.transcript
        self.outbox = Outbox(scrollback=hello.scrollback, lossless=hello.lossless)
        self._refreshing: asyncio.TimerHandle | None = None
        self._refreshed_at = float("-inf")
        self.typed = 0
        self.typing_shown_at = float("-inf")
        self.wake = asyncio.Event()  # set when the outbox may have something to send
        self.express: Express | None = None
        self._resting = False  # its writer holds no frame that another could overtake
        self._pace_s = 0.0
        self._pace_changed = asyncio.Event()
        self.evicted: asyncio.Future[ConductorError] = asyncio.get_running_loop().create_future()

    def notify(self, kind: str, **fields: object) -> None:
        self.tell(kind, protocol.control(kind, **fields))

    def tell(self, topic: str, frame: bytes) -> None:
        self.outbox.notify(topic, frame)
        self.wake.set()

    def put(self, frame: bytes) -> None:
        """Output, or a message that has its place in the output."""
        self.outbox.put(frame)
        if (express := self.express) and self._resting and not self._pace_s:
            while express.clear and (due := self.outbox.take()):
                express.send_now(due)
            if self.outbox.complete:
                return
        self.wake.set()

    def pace(self, ms: int) -> None:
        """Have it sent things no more often than this, as befits a tile that nobody types into."""
        self._pace_s, self.outbox.gathers = min(ms, MAX_PACE_MS) / 1000, ms > 0
        self._pace_changed.set()

    async def rest(self) -> None:
        """Until there may be something to send, and its pace allows that."""
        if self._pace_s:
            self._pace_changed.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(self._pace_s):
                    await self._pace_changed.wait()
        self._resting = True
        try:
            await self.wake.wait()
        finally:
            self._resting = False

    def refresh(self, *, full: bool, after_s: float = 0) -> None:
        """Plan a fresh snapshot. A full one keeps the keeper busy, so they are spaced out."""
        if self._refreshing:
            self._refreshing.cancel()
        loop = asyncio.get_running_loop()
        due = max(loop.time() + after_s, self._refreshed_at + REFRESH_EVERY_S)
        self._refreshing = loop.call_at(due, self._refresh_now, full)

    def _refresh_now(self, full: bool) -> None:
        self._refreshed_at = asyncio.get_running_loop().time()
        self.outbox.wants_scrollback |= full
        self.outbox.fall_behind()
        self.wake.set()

    def evict(self, reason: ConductorError) -> None:
        if not self.evicted.done():
            self.evicted.set_result(reason)
