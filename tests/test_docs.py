"""The manual says what the code does."""

import argparse
import re

import pytest

from conductor.cli import conclave
from conductor.cli.usage import parser
from scripts import reference

ROOT = reference.DOCS.parent


def commands(command):
    yield command
    for action in command._actions:
        if isinstance(action, argparse._SubParsersAction):
            for sub in action.choices.values():
                yield from commands(sub)


def test_the_generated_tables_are_current():
    for path, text in reference.pages().items():
        assert path.read_text() == text, "Run `python -m scripts.reference`."


def test_every_command_and_flag_is_described():
    pages = ("commands.md", "conclave.md", "sessions.md", "crews.md", "sharing.md", "openai.md")
    pages += (
        "usage.md",
        "reviews.md",
        "councils.md",
        "commons.md",
        "deploying.md",
        "scratchpads.md",
    )
    manual = "".join((reference.DOCS / page).read_text() for page in pages)
    for command in (*commands(parser()), *commands(conclave.parser())):
        shown = [action for action in command._actions if action.help != argparse.SUPPRESS]
        flags = {flag for action in shown for flag in action.option_strings} - {"-h", "--help"}
        assert [word for word in (command.prog, *flags) if word not in manual] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(reference.DOCS.glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
