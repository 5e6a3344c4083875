"""A pad's sections, each under its heading. These calls block."""

from dataclasses import dataclass

from conductor.commons.pads.headings import headings_of
from conductor.commons.pads.text import appended, lines_of
from conductor.errors import Invalid, NotFound
from conductor.protocol import plain
from conductor.wording import some_of

MAX_HEADING_CHARS = 200  # of a longer one, only these count
NAMED_IN_ERRORS = 8


@dataclass(slots=True)
class Section:
    """It runs from its heading to the next of the same or a higher rank. Lines count from 0."""

    heading: str
    level: int
    parents: tuple[str, ...]
    start: int
    content: int  # the line after the heading, which may be an underlined one
    end: int

    @property
    def path(self) -> str:
        return " > ".join((*self.parents, self.heading))

    def answers_to(self, name: str) -> bool:
        """Such as "Risks", "## Risks" or "Plan > Risks"."""
        names = [self.heading, f"{'#' * self.level} {self.heading}"]
        names += [" > ".join((*self.parents[n:], self.heading)) for n in range(len(self.parents))]
        return _folded(name) in map(_folded, names)


def sections_of(body: str) -> list[Section]:
    """A heading in code, a quotation or a list begins none."""
    sections: list[Section] = []
    unended: list[Section] = []
    length = len(lines_of(body))
    for start, content, level, words in headings_of(body):
        while unended and unended[-1].level >= level:
            unended.pop().end = start
        parents = (*unended[-1].parents, unended[-1].heading) if unended else ()
        heading = plain(words, MAX_HEADING_CHARS)
        sections.append(Section(heading, level, parents, start, content, length))
        unended.append(sections[-1])
    return sections


def find(sections: list[Section], name: str) -> Section:
    match [section for section in sections if section.answers_to(name)]:
        case [section]:
            return section
        case []:
            known = some_of([f'"{each.heading}"' for each in sections], NAMED_IN_ERRORS) or "none"
            raise NotFound("no_section", f'No heading is "{name}". The pad has {known}.')
        case several:
            paths = [f'"{each.path}" (line {each.start + 1})' for each in several]
            places = some_of(paths, NAMED_IN_ERRORS)
            message = f'"{name}" could be {places}. Name it with its parent, or rename one.'
            raise Invalid("ambiguous_section", message)


def with_section(body: str, name: str, text: str) -> str:
    """The heading stays, whether or not `text` repeats it, and so does every other section."""
    sections, lines = sections_of(body), lines_of(body)
    section = find(sections, name)
    new = "".join(lines[section.start : section.content])
    if content := _without_heading(text, section).strip("\n"):
        new = appended(new, f"\n{content}\n")
    if following := next((each for each in sections if each.start == section.end), None):
        new += "\n"
        joined = sections_of("".join([new, *lines[following.start : following.content]]))
        if joined[-1].start != len(lines_of(new)):
            message = f'The text would swallow "{following.heading}". Close its code fence.'
            raise Invalid("open_section", message)
    return "".join([*lines[: section.start], new, *lines[section.end :]])


def _without_heading(text: str, section: Section) -> str:
    lines = lines_of(text.lstrip("\n"))
    for first in sections_of("".join(lines))[:1]:
        if first.start == 0 and first.level == section.level and first.answers_to(section.heading):
            del lines[: first.content]
    return "".join(lines)


def _folded(words: str) -> str:
    return " ".join(words.casefold().split())
