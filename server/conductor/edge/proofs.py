"""What the listeners show a certificate authority while an order is open."""

from ssl import SSLContext
from typing import NamedTuple

HTTP_PATH = "/.well-known/acme-challenge/{token}"
ALPN_PROTOCOL = "acme-tls/1"


class Challenge(NamedTuple):
    name: str  # or an address; of a wildcard, what follows "*."
    token: str
    key_authorization: str


class Proofs:
    def __init__(self) -> None:
        self.by_token: dict[str, str] = {}  # for http-01
        self.handshake: SSLContext | None = None  # for tls-alpn-01
