"""docs/limits.md, the code's constants and the trials agree."""

import pkgutil
import re
from importlib import import_module

import pytest

from tests.support.limits import ROOT, rows, value_of

RELAY_RATES = "tests/switchyard/test_limits.py::test_past_its_burst_a_relay_is_slowed"
BOUNDS = "tests/conclave/test_bounds.py::test_depth_and_numbers_have_limits"
# Rows that a test elsewhere tries on both sides: the constant, and how that test's name begins.
ELSEWHERE = {
    "One escape sequence": (
        "terminal.sequences.MAX_SEQUENCE_BYTES",
        "tests/terminal/test_queries.py::test_a_sequence_over_the_limit",
    ),
    "A hyperlink's address": (
        "terminal.ghostty.MAX_LINK_BYTES",
        "tests/terminal/test_screen.py::test_a_link_is_kept_up_to_the_limit",
    ),
    "Headless sessions": ("", BOUNDS),
    "Turns that run at once": ("", BOUNDS),
    "Children of one agent at work": ("", BOUNDS),
    "The depth of children": ("", BOUNDS),
    "Unread messages in an inbox": (
        "hub.inbox.MAX_MESSAGES",
        "tests/hub/test_inbox.py::test_a_full_inbox_tells",
    ),
    "Pushes that wait for one browser": (
        "hub.push.pusher.MAX_PENDING",
        "tests/hub/test_push.py::test_old_turns_are_no_news",
    ),
    "Neovims in a session": (
        "session.files.holds.MAX_NEOVIMS",
        "tests/session/files/test_neovim.py::test_neovims_are_capped",
    ),
    "An open host's live links": ("", "tests/switchyard/test_links.py::test_a_guest_learns_why"),
    "What one host relays": ("", RELAY_RATES),
    "What one address's open hosts relay": ("", RELAY_RATES),
    "What one address's viewers send": ("", RELAY_RATES),
    "One from the reply bar, as JSON writes it": (
        "terminal/reply.js:MAX_TEXT_BYTES",
        "e2e/test_limits.py::test_the_reply_bar",
    ),
    "A paste into Neovim, as JSON writes it": (
        "files/neovim/caret.js:MAX_PASTE_BYTES",
        "e2e/test_limits.py::test_the_reply_bar_and_a_paste_into_neovim",
    ),
}
TRIALS = [
    trial
    for module in pkgutil.iter_modules([str(ROOT / "tests/limits")])
    if module.name not in ("conftest", "test_page")
    for trial in import_module(f"tests.limits.{module.name}").trial
]
CONSTANTS = {trial.what: trial.constant for trial in TRIALS}
CONSTANTS |= {what: constant for what, (constant, _) in ELSEWHERE.items()}


def test_each_row_has_one_trial_and_each_trial_a_row():
    tried = [*ELSEWHERE, *(trial.what for trial in TRIALS)]
    assert sorted(what for what, _ in rows()) == sorted(tried)
    assert len(tried) == len(set(tried))


def test_each_figure_is_the_codes():
    """Where the code has no constant, the trial shows it, and so must not be left for later."""
    figures = {what: limit for what, limit in rows() if not isinstance(limit, str)}
    named = {what: value_of(CONSTANTS[what]) for what in figures if CONSTANTS[what]}
    assert named == pytest.approx({what: figures[what] for what in named})
    at_once = {trial.what for trial in TRIALS if not (trial.is_long or trial.at)}
    assert figures.keys() - named.keys() - at_once == set()


def test_each_setting_exists():
    table = (ROOT / "docs/configuration.md").read_text()
    settings = [limit for _, limit in rows() if isinstance(limit, str)]
    assert [key for key in settings if f"| `{key}` |" not in table] == []


def test_the_tests_elsewhere_exist():
    for _, test in ELSEWHERE.values():
        path, _, name = test.partition("::")
        assert re.search(f"(?m)^def {name}", (ROOT / path).read_text()), test
