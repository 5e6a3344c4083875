"""What the listener is handed, whether its certificate is the owner's or was ordered."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable
from datetime import datetime
from ssl import SSLContext
from typing import Literal, NamedTuple

from conductor.session.state import now

log = logging.getLogger(__name__)


class Certificate(NamedTuple):
    names: tuple[str, ...]  # and addresses
    not_before: datetime
    not_after: datetime
    context: SSLContext

    @property
    def expired(self) -> bool:
        return self.not_after <= now()

    def __str__(self) -> str:
        return f"{', '.join(self.names)}, until {self.not_after:%Y-%m-%d %H:%M} UTC"


class Supply(ABC):
    """Keeps a certificate current. A failure is noted, and the last good one stays."""

    source: Literal["files", "acme"]

    def __init__(self, announce: Callable[[], None]) -> None:
        self.certificate: Certificate | None = None
        self.error: str | None = None
        self._announce = announce

    @property
    def ready(self) -> bool:
        """Whether a browser would accept what is served."""
        return self.certificate is not None and not self.certificate.expired

    @property
    def renew_at(self) -> datetime | None:
        return None

    @abstractmethod
    async def load(self) -> None:
        """Take up what is on disk, without using the network."""

    @abstractmethod
    async def run(self) -> None: ...

    def _use(self, certificate: Certificate) -> None:
        self.certificate, self.error = certificate, None
        log.info("The certificate is for %s", certificate)
        self._announce()

    def _fail(self, cause: str) -> None:
        if cause != self.error:
            log.error("TLS: %s%s", cause, " The last certificate stays in use." * self.ready)
        self.error = cause
        self._announce()
