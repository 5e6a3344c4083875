"""Reading a councillor's vote. Whatever is in doubt is a NO, since a YES can end the work."""

import re
from collections.abc import Iterator
from typing import NamedTuple

MAX_LEAD_IN_WORDS = 3  # as in "My vote is"
MAX_LINE_CHARS = 2000  # of a longer line, only the end is read

MISSING = "It gave no vote."
QUOTED = "It only quoted the wording of a vote."

_TAG = re.compile(r"\[ ?consensus ?[:：=] ?(yes|no)\b[^][]{0,12}\]", re.IGNORECASE)
_LOOSE = re.compile(r"\bconsensus(?: vote)?[*_ ]{0,4}[:：=][*_ ]{0,4}(yes|no)\b", re.IGNORECASE)
_FENCE = re.compile(r"\s*(`{3,}+|~{3,}+)(?!.*`)")
_SENTENCE_END = re.compile(r"[.!?。]+[*_]*\s")
_HEDGE = re.compile(
    r"[`\"'‘’“”«»]|\b(not|cannot|never|if|or|must|should|would|will|says?|said|with|write)\b",
    re.IGNORECASE,
)


class Vote(NamedTuple):
    yes: bool
    reason: str = ""  # for a NO that the councillor did not cast itself


def read(reply: str) -> Vote:
    """The last one counts. The looser spellings count only where there is no tag."""
    lines = [line[-MAX_LINE_CHARS:] for line in _own_lines(reply)]
    for spelling in (_TAG, _LOOSE):
        for line in reversed(lines):
            if mentions := list(spelling.finditer(line)):
                if not _is_cast(mentions[-1]):
                    return Vote(False, QUOTED)
                return Vote(mentions[-1][1].lower() == "yes")
    return Vote(False, QUOTED if _LOOSE.search(reply) else MISSING)


def without_votes(reply: str) -> str:
    """For passing a reply on to others, who might repeat it."""
    return _LOOSE.sub("", _TAG.sub("", reply)).strip()


def _own_lines(reply: str) -> Iterator[str]:
    """Those outside code blocks and block quotes."""
    opened = ""
    for line in reply.splitlines():
        if fence := _FENCE.match(line):
            opened = ("" if fence[1].startswith(opened) else opened) if opened else fence[1]
        elif not (opened or line.lstrip().startswith(">")):
            yield line


def _is_cast(mention: re.Match[str]) -> bool:
    """It ends its line, and is a sentence of its own or nearly so."""
    before, after = mention.string[: mention.start()], mention.string[mention.end() :]
    lead_in = _SENTENCE_END.split(before)[-1]
    trailing = mention[0][mention.end(1) - mention.start() :] + after
    return not (
        re.search(r"[^\W_]|[`\"'’”»?]", trailing)
        or len(re.findall(r"[^\W_]+", lead_in)) > MAX_LEAD_IN_WORDS
        or _HEDGE.search(lead_in)
        or _LOOSE.search(lead_in)
    )
