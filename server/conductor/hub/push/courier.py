"""One message to one browser's push service, under the same address rules as a webhook."""

import asyncio
import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from conductor import __version__
from conductor.auth.tokens import digest
from conductor.errors import Invalid
from conductor.hub.outbound import addresses_of, is_private
from conductor.hub.push.subscriptions import Subscription
from conductor.settings import PushSettings

TIMEOUT_S = 10
KEPT_FOR_S = 3600  # by the service, for a device that is off


class Undelivered(NamedTuple):
    cause: str
    passing: bool = False  # worth another try
    gone: bool = False  # the subscription has ended


class Courier:
    def __init__(self, key: Path, settings: PushSettings) -> None:
        self._key = key
        self._settings = settings

    async def public_key(self) -> str:
        def read() -> str:
            from conductor.hub.push import envelopes

            return envelopes.public_key(self._key)

        return await asyncio.to_thread(read)

    async def check(self, subscription: Subscription) -> None:
        """Refuse one to which nothing could be sent. Connects nowhere."""
        if not self._settings.allow_private:
            await _check_address(subscription.endpoint)
        await asyncio.to_thread(self._seal, b"{}", subscription)

    async def send(self, message: Mapping[str, object], to: Subscription) -> Undelivered | None:
        host = urlsplit(to.endpoint).hostname
        try:
            status = await self._post(message, to)
        except TimeoutError:
            return Undelivered(f"{host} did not answer within {TIMEOUT_S} s.", passing=True)
        except OSError as error:
            return Undelivered(f"{host} was not reached: {error.strerror or error}.", passing=True)
        except Invalid as error:
            return Undelivered(error.message)
        if 200 <= status < 300:
            return None
        if status in (404, 410):
            return Undelivered(f"{host} has ended the subscription. Turn push on again.", gone=True)
        remedy = " Turn push off and on again, or set push.contact." if status in (401, 403) else ""
        return Undelivered(f"{host} answered {status}.{remedy}", status == 429 or status >= 500)

    async def _post(self, message: Mapping[str, object], to: Subscription) -> int:
        plain = json.dumps(message, ensure_ascii=False).encode(errors="replace")
        body, headers = await asyncio.to_thread(self._seal, plain, to)
        from conductor.hub.delivery import post  # sealing has loaded aiohttp, off the loop

        subject = message.get("subject", message["sessionId"])
        headers |= {
            "Content-Type": "application/octet-stream",
            "User-Agent": f"Conductor/{__version__}",
            "TTL": str(KEPT_FOR_S),
            "Urgency": "high",
            "Topic": digest(str(subject), to.auth)[:32],  # it keeps each one's last
        }
        private = self._settings.allow_private
        async with asyncio.timeout(TIMEOUT_S):
            return await post(to.endpoint, body, headers, allow_private=private)

    def _seal(self, message: bytes, to: Subscription) -> tuple[bytes, dict[str, str]]:
        from conductor.hub.push import envelopes

        return envelopes.seal(message, to, self._key, self._settings.contact)


async def _check_address(endpoint: str) -> None:
    service = urlsplit(endpoint)
    remedy = "If that is meant, set push.allowPrivate."
    if service.scheme != "https":
        raise Invalid("bad_subscription", f"This browser's push service has no HTTPS. {remedy}")
    try:
        addresses = await addresses_of(service.hostname or "")
    except OSError:
        words = f"The server cannot look up {service.hostname}, this browser's push service."
        raise Invalid("bad_subscription", words) from None
    if private := next(filter(is_private, addresses), None):
        words = f"This browser's push service is at {private}, a private address. {remedy}"
        raise Invalid("bad_subscription", words)
