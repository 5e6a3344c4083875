"""The server's log, as text or as JSON, with every secret taken out.

No line is meant to hold one. This is for those that we do not word: a library's, or a traceback.
"""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

from conductor.errors import ConductorError
from conductor.settings import Settings

HIDDEN = "[hidden]"
MIN_SECRET_CHARS = 8  # to hide a shorter one everywhere would take ordinary words with it

_SHAPES = (
    r"(?<=://)[^\s/]+(?=@)",  # a URL's user and password
    r"(?<=Bearer )(?!<)[^\s\"']+",
    r"(?<![\w/.])c(?=[\w-]{0,31}[A-Z])[\w-]{32}(?![\w-])",  # as auth.tokens makes them
)

log = logging.getLogger("conductor")


class Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__("%(asctime)s %(message)s", "%H:%M:%S")
        self._as_json = settings.log.format == "json"
        known = {each for each in _secrets_in(settings) if len(each) >= MIN_SECRET_CHARS}
        longest_first = sorted(known, key=len, reverse=True)
        self._secret = re.compile("|".join([*map(re.escape, longest_first), *_SHAPES]))

    def format(self, record: logging.LogRecord) -> str:
        if not self._as_json:
            return self._secret.sub(HIDDEN, super().format(record))
        fields: dict[str, object] = {"message": record.getMessage().strip()}
        fields |= getattr(record, "fields", {})
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": at, "level": record.levelname.lower(), "logger": record.name}
        return json.dumps(head | {name: self._clean(value) for name, value in fields.items()})

    def _clean(self, value: object) -> object:
        return value if isinstance(value, int | float) else self._secret.sub(HIDDEN, str(value))


@contextmanager
def kept(settings: Settings) -> Iterator[None]:
    """Log to standard error. In JSON, warnings and the reason for not starting are lines too."""
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    as_json = settings.log.format == "json"
    logging.captureWarnings(as_json)
    try:
        yield
    except ConductorError as error:
        if not as_json:
            raise
        log.critical("%s", error.message, extra={"fields": {"code": error.code}})
        raise SystemExit(1) from None


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield (secret := value.get_secret_value())
        if in_url := re.match(r"\w+://[^:/]*:(.*)@", secret):
            yield from (in_url[1], unquote(in_url[1]))
    elif isinstance(value, BaseModel):
        yield from _secrets_in([each for _, each in value])
    elif isinstance(value, dict):
        yield from _secrets_in([*value.values()])
    elif isinstance(value, list):
        for each in value:
            yield from _secrets_in(each)
