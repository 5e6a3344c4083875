"""What a switchyard leans on: a database, and perhaps a broker."""

import logging
from urllib.parse import urlsplit

from pydantic import SecretStr

from conductor.errors import Unavailable
from conductor.protocol import plain

log = logging.getLogger(__name__)


class Service:
    """Whether one of them answers. Each change is logged once."""

    def __init__(self, name: str, place: str) -> None:
        self.name = name
        self.place = place
        self.problem: Unavailable | None = None

    def failure(self, cause: object) -> Unavailable:
        words = plain(str(cause).partition("\n")[0], 500).rstrip(".") or "it does not answer"
        return Unavailable(
            f"{self.name}_failed", f"Cannot use the {self.name} at {self.place}: {words}."
        )

    def note(self, problem: Unavailable | None) -> None:
        fields = {"fields": {"service": self.name}}
        if problem and str(problem) != str(self.problem):
            log.error("%s", problem, extra=fields)
        elif self.problem and not problem:
            log.info("The %s at %s is back", self.name, self.place, extra=fields)
        self.problem = problem


def place_of(url: SecretStr) -> str:
    """Without its user, password and query."""
    parts = urlsplit(url.get_secret_value())
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def extra_missing(setting: str, error: ImportError) -> Unavailable:
    return Unavailable(
        "extra_missing",
        f'"{setting}" needs the replicas extra ({error}). Install conductor-workbench[replicas].',
    )
