"""The STUN and TURN servers that a direct connection may use."""

import hmac
import secrets
from base64 import b64encode
from contextlib import suppress
from time import time

from pydantic import ValidationError

from conductor.protocol import Message
from conductor.settings import IceServer, Settings


def open_servers(settings: Settings) -> list[Message]:
    """Those that take no credentials, and so may be told to anyone."""
    return [{"urls": server.urls} for server in settings.ice_servers if not server.username]


def all_servers(settings: Settings) -> list[Message]:
    """In the form of RTCIceServer. The TURN credentials are coturn's `use-auth-secret` kind."""
    servers = open_servers(settings) + [
        {"urls": s.urls, "username": s.username, "credential": s.credential.get_secret_value()}
        for s in settings.ice_servers
        if s.username
    ]
    if (turn := settings.turn).urls:
        username = f"{int(time() + turn.ttl.total_seconds())}:{secrets.token_hex(4)}"
        mac = hmac.digest(turn.secret.get_secret_value().encode(), username.encode(), "sha1")
        servers.append(
            {"urls": turn.urls, "username": username, "credential": b64encode(mac).decode()}
        )
    return servers


def understood(told: object) -> list[Message]:
    """Of what a server has said, the entries that are sound."""
    servers = []
    for entry in told[:16] if isinstance(told, list) else []:
        with suppress(ValidationError):
            IceServer.model_validate(entry)
            servers.append(entry)
    return servers
