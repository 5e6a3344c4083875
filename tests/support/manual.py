"""The README and docs/, as a Markdown parser reads them."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@dataclass(frozen=True)
class Block:
    page: str
    text: str

    def __str__(self):
        return f"{self.page}: {' '.join(self.text.split())[:40]}"


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text())


def _inline(page, *kinds):
    return [part for token in _tokens(page) for part in token.children or () if part.type in kinds]


@cache
def blocks():
    return [
        Block(page.name, token.content)
        for page in PAGES
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
    ]


@dataclass(frozen=True)
class Example:
    """The one block of a page that has these words. It is looked for only when it is used."""

    page: str
    words: str

    @property
    def block(self):
        found = [each for each in blocks() if each.page == self.page and self.words in each.text]
        assert len(found) == 1, f"{len(found)} blocks of {self.page} have {self.words!r}"
        return found[0]

    @property
    def text(self):
        return self.block.text

    def having(self, replacements):
        """Its text, with the test's own values in place of the example's."""
        text = self.text
        for old, new in replacements.items():
            assert old in text, f"{old!r} is no longer in {self.block}"
            text = text.replace(old, str(new))
        return text


def code(page):
    """Each span of code in its prose and tables, and each line of its blocks."""
    lines = [line for each in blocks() if each.page == page.name for line in each.text.splitlines()]
    return [span.content for span in _inline(page, "code_inline")] + lines


def links(page):
    return [
        part.attrs.get("href") or part.attrs["src"] for part in _inline(page, "link_open", "image")
    ]


def anchors(page):
    """Of its headings, as GitHub makes them."""
    tokens = _tokens(page)
    headings = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    words = ["".join(part.content for part in heading.children) for heading in headings]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in words}
