"""Passing events on to other services. Each webhook has its own queue, so none delays another."""

import asyncio
import hashlib
import hmac
import json
import logging
from collections import deque
from importlib import import_module

from conductor import __version__
from conductor.background import Tasks
from conductor.hub.events import Event
from conductor.hub.outbound import require_public
from conductor.settings import Webhook

MAX_QUEUED = 256
TIMEOUT_S = 5

log = logging.getLogger(__name__)


class Sender:
    def __init__(self, place: int, webhook: Webhook) -> None:
        self._webhook = webhook
        self._name = f"webhooks[{place}] ({webhook.host})"  # its URL may hold a secret
        self._queue: deque[tuple[str, bytes]] = deque(maxlen=MAX_QUEUED)
        self._filled = asyncio.Event()

    async def check(self) -> None:
        if not self._webhook.allow_private:
            await require_public(self._webhook.host, self._name, 'give it "allowPrivate": true')

    def offer(self, event: Event) -> None:
        activity = event.activity
        if activity.type == "file" and len(self._queue) >= MAX_QUEUED // 2:
            return  # or a burst of them would push a question out
        quiet = activity.type == "attention" and activity.details.get("quiet")
        names = [activity.type] if quiet else [activity.event, activity.type]
        if name := next((each for each in names if each in self._webhook.events), ""):
            body = event.as_json()
            body["entry"].pop("state", None)  # the header has it
            name = activity.event if name == "attention" else name
            self._queue.append((name, json.dumps(body, separators=(",", ":")).encode()))
            self._filled.set()

    async def run(self) -> None:
        await asyncio.to_thread(import_module, "conductor.hub.delivery")
        while True:
            await self._filled.wait()
            self._filled.clear()
            while self._queue:
                if failure := await self._deliver(*self._queue.popleft()):
                    log.warning("%s: %s", self._name, failure)

    async def _deliver(self, name: str, body: bytes) -> str | None:
        from conductor.hub.delivery import post

        webhook = self._webhook
        headers = {
            "Content-Type": "application/json",
            "User-Agent": f"Conductor/{__version__}",
            "X-Conductor-Event": name,
        }
        if secret := webhook.secret.get_secret_value():
            signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
            headers["X-Conductor-Signature"] = f"sha256={signature}"
        try:
            async with asyncio.timeout(TIMEOUT_S):
                status = await post(webhook.url, body, headers, allow_private=webhook.allow_private)
        except TimeoutError:
            return f"no answer within {TIMEOUT_S} s"
        except OSError as error:
            return f"not delivered: {error}"
        return None if 200 <= status < 300 else f"it answered {status}"


class Webhooks:
    def __init__(self, configured: list[Webhook]) -> None:
        self.configured = configured
        self._senders = [Sender(place, webhook) for place, webhook in enumerate(configured)]
        self._tasks = Tasks()

    async def start(self) -> None:
        await asyncio.gather(*(sender.check() for sender in self._senders))
        for sender in self._senders:
            self._tasks.start(sender.run())

    def stop(self) -> None:
        self._tasks.cancel()

    def offer(self, event: Event) -> None:
        for sender in self._senders:
            sender.offer(event)
