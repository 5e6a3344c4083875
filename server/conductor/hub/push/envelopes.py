"""Encrypting a message for one browser, and signing it as this server (RFC 8291 and 8292).

Imported on first use, since pywebpush is slow to load. All of it blocks. pywebpush could also
send, but would follow redirects to any address.
"""

import base64
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

from py_vapid import Vapid, VapidException
from pywebpush import WebPusher, WebPushException

from conductor.errors import Invalid
from conductor.hub.push.subscriptions import Subscription
from conductor.transport import keys

SIGNATURE_LASTS_S = 12 * 3600  # half of what is allowed, since clocks differ

_making_key = threading.Lock()


def _vapid(path: Path) -> Vapid:
    with _making_key:
        key = keys.kept_in(path, "turn push on again in each browser")
    return Vapid(key, conf={"no-strict": True})  # the settings have checked the contact


def public_key(path: Path) -> str:
    point = keys.point(_vapid(path).private_key)
    return base64.urlsafe_b64encode(point).decode().rstrip("=")


def seal(message: bytes, to: Subscription, key: Path, contact: str) -> tuple[bytes, dict[str, str]]:
    """The body and its headers."""
    service = urlsplit(to.endpoint)
    claims = {
        "aud": f"{service.scheme}://{service.netloc}",
        "sub": contact,
        "exp": int(time.time()) + SIGNATURE_LASTS_S,
    }
    try:
        pusher = WebPusher(
            {"endpoint": to.endpoint, "keys": {"p256dh": to.p256dh, "auth": to.auth}}
        )
        body = pusher.encode(message)["body"]
        return body, _vapid(key).sign(claims) | {"Content-Encoding": "aes128gcm"}
    except (WebPushException, ValueError, IndexError):
        raise Invalid("bad_subscription", "The subscription's keys are not usable.") from None
    except VapidException:
        words = "The push service needs a name or an IPv4 address, with no user before it."
        raise Invalid("bad_subscription", words) from None
