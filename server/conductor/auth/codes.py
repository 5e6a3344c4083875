"""One-time codes that sign a browser in. They are short enough to type, and never stored."""

import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from conductor.auth.tokens import digest, new_id
from conductor.session.grant import Grant
from conductor.session.state import now

LIFETIME = timedelta(minutes=5)
MAX_CODES = 100

# Crockford's base 32. Sixteen of them are 80 bits, so guessing needs no holding back.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_AS_MEANT = str.maketrans("OIL", "011", "-")


@dataclass
class Code:
    issuer: Grant | None  # a browser's codes end with its sign-in
    id: str = field(default_factory=new_id)
    expires_at: datetime = field(default_factory=lambda: now() + LIFETIME)
    used: bool = False
    used_by: str | None = None  # the device

    @property
    def open(self) -> bool:
        withdrawn = self.issuer and self.issuer.withdrawn
        return not (self.used or withdrawn) and now() < self.expires_at


class Codes:
    def __init__(self) -> None:
        self._by_digest: dict[str, Code] = {}  # oldest first

    def __iter__(self) -> Iterator[Code]:
        return iter(self._by_digest.values())

    def issue(self, issuer: Grant | None = None) -> tuple[str, Code]:
        text = "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(4))
        code = self._by_digest[_digest(text)] = Code(issuer)
        if len(self._by_digest) > MAX_CODES:
            del self._by_digest[next(iter(self._by_digest))]
        return text, code

    def redeem(self, text: str, device: str | None) -> bool:
        code = self._by_digest.get(_digest(text))
        if not (code and code.open):
            return False
        code.used, code.used_by = True, device
        return True


def _digest(typed: str) -> str:
    """Of the code itself or of the address that ends in it, in any case and spacing."""
    return digest("".join(typed.rpartition("#")[2].upper().translate(_AS_MEANT).split()))
