"""The server's log, as text or as JSON, with every secret taken out.

No line is meant to hold one. This is for those that we do not word: a library's, or a traceback.
"""

import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TextIO
from urllib.parse import unquote

from pydantic import BaseModel, SecretStr

from conductor.errors import ConductorError
from conductor.paths import open_private
from conductor.settings import Settings

HIDDEN = "[hidden]"
MIN_SECRET_CHARS = 8  # to hide a shorter one everywhere would take ordinary words with it
MAX_FILE_BYTES = 10 * 1024 * 1024
REPEAT_AFTER_S = 60

_SHAPES = (
    r"(?<=://)[^\s/]+(?=@)",  # a URL's user and password
    r"(?<=Bearer )(?!<)[^\s\"']+",
    r"(?<![\w/.])c(?=[\w-]{0,31}[A-Z])[\w-]{32}(?![\w-])",  # as auth.tokens makes them
)
_CONTROLS = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"
)  # a path may hold any, and a terminal obeys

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
            return _CONTROLS.sub(_spelled, self._secret.sub(HIDDEN, super().format(record)))
        fields: dict[str, object] = {"message": record.getMessage().strip()}
        fields |= getattr(record, "fields", {})
        if record.exc_info:
            fields["exception"] = self.formatException(record.exc_info)
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        head = {"time": at, "level": record.levelname.lower(), "logger": record.name}
        return json.dumps(head | {name: self._clean(value) for name, value in fields.items()})

    def _clean(self, value: object) -> object:
        return value if isinstance(value, int | float) else self._secret.sub(HIDDEN, str(value))


class Handler(logging.StreamHandler[TextIO]):
    """To standard error. Every session meets a full disk, so an error is not repeated at once."""

    def __init__(self) -> None:
        super().__init__()
        self.file: Path | None = None
        self._said_at: dict[str, float] = {}

    def divert(self, file: Path) -> None:
        """Make this both our outputs from now on, and begin it anew whenever it is long."""
        fd = open_private(file, os.O_WRONLY | os.O_CREAT | os.O_TRUNC)
        for stream in (sys.stdout, sys.stderr):
            os.dup2(fd, stream.fileno())
        os.close(fd)
        self.file = file

    def emit(self, record: logging.LogRecord) -> None:
        if self._is_repeat(record):
            return
        with suppress(OSError):
            if self.file and os.fstat(self.stream.fileno()).st_size > MAX_FILE_BYTES:
                self.file.replace(f"{self.file}.1")
                self.divert(self.file)
        super().emit(record)

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802
        if not isinstance(sys.exception(), OSError):  # else there is nowhere to tell of it
            super().handleError(record)

    def _is_repeat(self, record: logging.LogRecord) -> bool:
        if record.levelno != logging.ERROR or record.exc_info:
            return False
        since, message = record.created - REPEAT_AFTER_S, record.getMessage()
        self._said_at = {said: at for said, at in self._said_at.items() if at > since}
        if message in self._said_at:
            return True
        self._said_at[message] = record.created
        return False


def _spelled(control: re.Match[str]) -> str:
    return f"\\x{ord(control[0]):02x}"


@contextmanager
def kept(settings: Settings) -> Iterator[Handler]:
    """Log to standard error. In JSON, warnings and the reason for not starting are lines too."""
    handler = Handler()
    handler.setFormatter(Formatter(settings))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.INFO)
    as_json = settings.log.format == "json"
    logging.captureWarnings(as_json)
    try:
        yield handler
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
