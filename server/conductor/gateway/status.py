"""Telling `openai.statusUrl` what the agents do: in order, and with no second try."""

import asyncio
import json
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Literal
from urllib.parse import urlsplit

from conductor.background import spawn
from conductor.hub.outbound import require_public
from conductor.protocol import plain
from conductor.settings import OpenaiSettings
from conductor.turns.session import HeadlessSession

MAX_QUEUED = 64
MAX_ACTIVITY_CHARS = 200
TIMEOUT_S = 2

log = logging.getLogger(__name__)


class Status:
    def __init__(self, settings: OpenaiSettings) -> None:
        self._url = settings.status_url or ""
        self._allow_private = settings.status_allow_private
        self._queue: deque[bytes] = deque(maxlen=MAX_QUEUED)
        self._filled = asyncio.Event()

    async def check(self) -> None:
        if self._url and not self._allow_private:
            host = urlsplit(self._url).hostname or ""
            await require_public(host, "openai.statusUrl", "set openai.statusAllowPrivate")

    def tell(
        self,
        session: str,
        state: Literal["thinking", "working", "idle"],
        activity: str,
        tool: str | None = None,
    ) -> None:
        if self._url:
            activity = plain(activity, MAX_ACTIVITY_CHARS)
            body = {"state": state, "activity": activity, "tool": tool, "session": session}
            self._queue.append(json.dumps(body).encode())
            self._filled.set()

    @contextmanager
    def following(self, session: HeadlessSession, number: int) -> Iterator[None]:
        """Tell of each tool that this turn calls meanwhile."""
        task = spawn(self._follow(session, number)) if self._url else None
        try:
            yield
        finally:
            if task:
                task.cancel()

    async def _follow(self, session: HeadlessSession, number: int) -> None:
        told = 0
        with session.turns.news.watch() as news:
            while True:
                calls = [e for e in session.transcript.live if (e.kind, e.turn) == ("tool", number)]
                for call in calls[told:]:
                    self.tell(session.profile.name, "working", call.text, call.title)
                    told += 1
                await news.wait()
                news.clear()

    async def run(self) -> None:
        await self._filled.wait()
        delivery = await asyncio.to_thread(import_module, "conductor.hub.delivery")
        headers = {"Content-Type": "application/json"}
        while True:
            await self._filled.wait()
            self._filled.clear()
            while self._queue:
                body, private = self._queue.popleft(), self._allow_private
                try:
                    async with asyncio.timeout(TIMEOUT_S):
                        await delivery.post(self._url, body, headers, allow_private=private)
                except OSError as error:
                    log.warning("openai.statusUrl: %s", str(error) or "no answer in time")
