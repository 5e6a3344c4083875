"""The conversation that Claude Code has linked to a pull request. Everything here blocks.

Its own `--from-pr` does nothing with `--print`: it begins an empty conversation without a word.
"""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from conductor.errors import Invalid
from conductor.protocol import MISREADINGS, plain
from conductor.workspace import git

_LINK = b'{"type":"pr-link"'
_COST = b'{"type":"cost-state"'
_REPOSITORY = re.compile(r"[/:]([^/:\s]+/[^/\s]+?)(?:\.git)?/? \(\w+\)", re.MULTILINE)


class Link(NamedTuple):
    number: str
    url: str
    repository: str


def conversation_of(request: str, config: Path, cwd: Path) -> str:
    """The last used one's record, less what it has cost, which is not the new session's.

    A number means a pull request of one of the directory's remotes.
    """
    wanted, repositories = request.strip().removeprefix("#").lower(), _repositories(cwd)
    for transcript in sorted(config.glob("projects/*/*.jsonl"), key=_used_at, reverse=True):
        for link in _links(transcript):
            by_url = re.match(rf"{re.escape(link.url)}($|[/?#])", wanted)
            if by_url or (link.number == wanted and link.repository in repositories):
                return _without_cost(transcript)
    raise Invalid(
        "no_conversation",
        f"Claude Code has no conversation that is linked to pull request {plain(request, 200)} "
        "(--from-pr). If its repository is not among this directory's remotes, give its URL.",
    )


def _without_cost(transcript: Path) -> str:
    try:
        with transcript.open("rb") as file:
            return b"".join(ln for ln in file if not ln.startswith(_COST)).decode(errors="replace")
    except OSError as error:
        raise Invalid("no_conversation", f"Cannot read {transcript}: {error.strerror}.") from None


def _repositories(cwd: Path) -> set[str]:
    """As "owner/name"."""
    return set(_REPOSITORY.findall(git.remotes(cwd).lower()))


def _used_at(transcript: Path) -> float:
    with suppress(OSError):
        return transcript.stat().st_mtime
    return 0


def _links(transcript: Path) -> Iterator[Link]:
    with (
        suppress(OSError, ValueError),  # an empty file cannot be mapped
        transcript.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
    ):
        while (start := text.find(_LINK)) >= 0:
            text.seek(start)
            with suppress(*MISREADINGS):
                link = json.loads(text.readline())
                url, repository = link["prUrl"].lower(), link["prRepository"].lower()
                yield Link(str(link["prNumber"]), url, repository)
