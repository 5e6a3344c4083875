"""The part of a pad that a reader gets, so that a long one does not fill an agent's context."""

from typing import Literal, NamedTuple

from conductor.commons.pads.sections import Section, find, sections_of
from conductor.commons.pads.text import lines_of
from conductor.errors import Invalid

MAX_WHOLE_BYTES = 50_000
MAX_WHOLE_LINES = 500
MAX_SECTION_LINES = 300
MAX_TAIL_LINES = 500
MAX_OUTLINE_HEADINGS = 500

Form = Literal["whole", "outline", "headings", "section", "tail"]


class Excerpt(NamedTuple):
    form: Form
    text: str | None = None
    headings: list[Section] | None = None
    left_out: int = 0  # lines of a section, or headings of an outline


def excerpt(
    body: str, *, headings: bool, section: str | None, tail: int | None, full: bool
) -> Excerpt:
    """`full` lifts the limits."""
    if headings + (section is not None) + (tail is not None) > 1:
        raise Invalid("bad_request", "Ask for one of the headings, a section and the tail.")
    lines = lines_of(body)
    if section is not None:
        found = find(sections_of(body), section)
        end = found.end if full else min(found.end, found.start + MAX_SECTION_LINES)
        return Excerpt("section", "".join(lines[found.start : end]), left_out=found.end - end)
    if tail is not None:
        return Excerpt("tail", "".join(lines[-tail:]))
    is_short = len(lines) <= MAX_WHOLE_LINES and len(body.encode()) <= MAX_WHOLE_BYTES
    if (is_short or full) and not headings:
        return Excerpt("whole", body)
    every = sections_of(body)
    shown = every if full else every[:MAX_OUTLINE_HEADINGS]
    return Excerpt("headings" if headings else "outline", None, shown, len(every) - len(shown))
