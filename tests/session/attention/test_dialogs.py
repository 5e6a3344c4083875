"""Reading dialogs off the real agents' recorded screens, and off screens that nobody described."""

import random
from functools import cache
from pathlib import Path

import pytest

from conductor import patterns
from conductor.agents import adapters
from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog
from conductor.session.attention.sight import Hints, see
from conductor.settings import Settings
from tests.support.xterm import Witness, read_recording

RECORDINGS = Path(__file__).parents[2] / "recordings"
CATALOG = Catalog(Settings.model_validate({"dataDir": "/nonexistent"}))
STRANGER = Agent(id="stranger", command=["stranger"])
QUIET = Hints(steady_s=1)

TOUCH = "touch notes.txt"
RECORDED = {
    "claude-stream": [],
    "codex-stream": [],
    "claude-trust-permission": [
        ("Trust this folder?", "/srv/project", ["Yes, I trust", "No, exit"]),
        ("Permission to run", TOUCH, ["Yes", "Yes, and always", "Yes, and switch to auto", "No"]),
    ],
    "codex-trust-hooks-permission": [
        ("Trust this folder?", "/srv/project", ["Trust and continue", "Back to"]),
        ("Hooks need review", "", ["Trust all and continue", "Continue without trusting"]),
        ("Permission to run", TOUCH, ["Yes, proceed", "Yes, and don't ask", "No, and tell"]),
    ],
    "opencode1-permission-stream": [
        ("Permission required:", TOUCH, ["Allow once", "Allow always", "Reject"])
    ],
    "opencode2-permission": [
        ("Permission required:", TOUCH, ["Allow once", "Always allow", "Reject"])
    ],
}


def looks(name):
    recording = read_recording(RECORDINGS / f"{name}.cast")
    screen = Witness(*recording.size)
    for output in recording.events:
        screen.feed(output)
        if not (look := screen.look(styled=True)).mid_frame:
            yield look


def look_at(text, cols=80):
    screen = Witness(cols, 24)
    screen.feed(text.replace("\n", "\r\n").encode())
    return screen.look(styled=True)


@pytest.mark.parametrize("name", RECORDED)
def test_a_recording_holds_these_dialogs_and_no_others(name):
    agent = CATALOG.get(name.partition("-")[0].rstrip("12"))
    dialogs = [see(agent, look, QUIET).dialog for look in looks(name)]
    distinct = {dialog.identity: dialog for dialog in dialogs if dialog}.values()
    for dialog, (words, subject, labels) in zip(distinct, RECORDED[name], strict=True):
        assert (dialog.words, dialog.subject) == (words, subject)
        assert all(c.label.startswith(s) for c, s in zip(dialog.choices, labels, strict=True))


@pytest.mark.parametrize("name", ["opencode1-permission-stream", "opencode2-permission"])
def test_opencode_shows_when_it_is_ready(name):
    sign = CATALOG.get("opencode").screen.ready
    ready = next(look.text for look in looks(name) if patterns.search(sign, look.text))
    assert "Ask anything" in ready


LONG = "touch nearly-fills-a-row-of-the-narrowest-screen"
BUTTONS, KEY_HINTS = "   Allow once   Allow always   Reject", "  ctrl+f fullscreen  ⇆ select  enter"
# The rows under the command, as OpenCode 1.19.5 draws them at each width.
FEET = {
    62: ["", BUTTONS, "", f"{KEY_HINTS} confirm"],
    80: ["", f"{BUTTONS}{KEY_HINTS} con"],
    100: ["", f"{BUTTONS:48}{KEY_HINTS} confirm"],
    121: [f"{'':78}~/project:master", f"{BUTTONS}{KEY_HINTS} co"],
}


@pytest.mark.parametrize("cols", FEET)
def test_opencodes_question_is_the_same_at_every_width(cols):
    def dialog_at(cols):
        rows = ["", "  △ Permission required", "", f"  $ {LONG}", "", *FEET[cols], ""]
        look = look_at("\n".join(f"  ┃{row}" for row in rows) + "\x1b[?25l", cols)
        return see(CATALOG.get("opencode"), look, QUIET).dialog

    dialog = dialog_at(cols)
    assert (dialog.subject, dialog.identity) == (LONG, dialog_at(100).identity)
    assert [choice.label for choice in dialog.choices] == ["Allow once", "Allow always", "Reject"]


IN_A_WORKTREE = {
    "claude": f"""{"─" * 80}
 Trust this repository?

 /srv/shop

 Files here can run code without asking.

 ❯ No, exit
   Yes, I trust this repository

 enter to confirm · esc to cancel""",
    "codex": """  Folder access
  /srv/shop/.conductor/worktrees/team-8e3fbf04/core

  Note: You are in a subdirectory of a Git project. Trusting will apply to the
  repository root:
  /srv/shop

  Trust this folder? Codex can read, edit, and run files here.

› 1. Trust and continue
  2. Back to Agent Command Center

  enter continue · esc back""",
}


@pytest.mark.parametrize("name", IN_A_WORKTREE)
def test_in_a_worktree_trust_is_asked_for_the_repository_and_comes_first(name):
    dialog = see(CATALOG.get(name), look_at(f"{IN_A_WORKTREE[name]}\x1b[H\x1b[?25l"), QUIET).dialog
    assert (dialog.words, dialog.subject) == ("Trust this folder?", "/srv/shop")
    assert "trust" in dialog.choices[0].label.lower()


def test_codexs_question_about_its_daemon_offers_what_the_catalog_allows():
    text = "Background server has incompatible feature settings\n\n› 1. Restart it\n"
    text += "  2. Run without the daemon this time\n  3. Cancel\n\nenter continue"
    dialog = see(CATALOG.get("codex"), look_at(text), QUIET).dialog
    assert [(choice.label[:6], choice.place) for choice in dialog.choices] == [
        ("Run wi", 1),
        ("Cancel", 2),
    ]


@pytest.mark.parametrize("name", ["claude-trust-permission", "codex-trust-hooks-permission"])
def test_a_real_dialog_is_none_when_quoted_above_the_input_box(name):
    agent = CATALOG.get(name.partition("-")[0])
    *_, real = (look for look in looks(name) if see(agent, look, QUIET).dialog)
    box = {"claude": f"{'─' * 40}\n❯ ", "codex": "\n› "}[agent.id]
    assert see(agent, look_at(f"{real.text}\n{box}", 100), QUIET)[:3] == (None, False, "")


@pytest.mark.parametrize(
    ("text", "words", "labels"),
    [
        ("Delete it?\n> 1. Yes\n  2. No\n", "Delete it?", ["Yes", "No"]),
        ("│ Apply?  │\n│ ● 1. Once │\n│   2. Never │\n╰───────────╯", "Apply?", ["Once", "Never"]),
        ("Which?\n❯ red\n  green\nEnter to select", "Which?", ["red", "green"]),
        ("Go on? (yes/no): ", "Go on?", ["Yes", "No"]),
        ("x" * 75 + " Go on? [Y/n] ", "x" * 75 + " Go on?", ["Yes", "No"]),
    ],
)
def test_a_question_is_known_by_its_shape(text, words, labels):
    dialog = see(STRANGER, look_at(text), QUIET).dialog
    assert (dialog.words, [choice.label for choice in dialog.choices]) == (words, labels)


@pytest.mark.parametrize(
    "text",
    [
        "The plan:\n1. Read\n2. Write\n",
        "Go on? [y/N] y\nDone.\n",
        "Delete it?\n> 1. Yes\n  2. No\n" + "later output\n" * 5,
        "> a quotation\n  that wraps\n",
    ],
)
def test_ordinary_output_is_no_question(text):
    assert see(STRANGER, look_at(text), QUIET).dialog is None


def test_the_paragraph_that_runs_into_a_question_is_its_subject():
    text = "Tokens: 2k\n\nmake\nmake test\nRun shell commands? (Y)es/(N)o [Yes]: "
    assert see(STRANGER, look_at(text), QUIET).dialog.subject == "make\nmake test"


def test_a_label_that_is_cut_shows_it():
    text = f"Allow?\n> 1. Yes, for all of /{'deep/' * 40}\n  2. No\n"
    yes, _ = see(STRANGER, look_at(text, 300), QUIET).dialog.choices
    assert (len(yes.label), yes.label[-1]) == (160, "…")


def test_nothing_in_a_shell_is_a_question():
    assert see(CATALOG.get("shell"), look_at("rm it? [y/N] "), QUIET).dialog is None


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_screens_are_read_without_a_fault(seed):
    chance = random.Random(seed)
    rows = {row for name in RECORDED if "permission" in name for row in screen_rows(name)}
    pool, found = sorted(rows), 0
    for _ in range(150):
        start = chance.randrange(len(pool))
        picked = pool[start : start + 3] + chance.sample(pool, chance.randrange(8))
        text = "\n".join([*picked, *chance.choice([[], ["› 1. a", "  2. b", "Esc to cancel"]])])
        look = look_at(text, chance.choice([20, 100]))
        for agent in (STRANGER, *map(CATALOG.get, ("claude", "codex", "opencode"))):
            if dialog := see(agent, look, Hints(signalled=True)).dialog:
                found += 1
                assert all(c.label and (c.keys or c.place is not None) for c in dialog.choices)
    assert found > 100


@cache
def screen_rows(name):
    agent = CATALOG.get(name.partition("-")[0].rstrip("12"))
    dialogs = (look for look in looks(name) if see(agent, look, QUIET).dialog)
    return {row for look in dialogs for row in look.text.split("\n")}


@pytest.mark.parametrize("name", ["opencode1-permission-stream", "opencode2-permission"])
def test_how_a_turn_ended_is_not_read_off_the_turn_before(name):
    adapter = adapters.load("opencode")
    earlier_turn = "  ┃  hello\n\n     Build · Model · 252ms · interrupted\n\n"
    screens = [earlier_turn + look.text for look in looks(name) if TOUCH in look.text]
    asked = next(n for n, screen in enumerate(screens) if "Permission required" in screen)
    assert adapter.read_ending(screens[asked])["state"] == "idle"
    ended = filter(adapter.shows_ending, screens[asked:])
    assert {adapter.read_ending(screen)["state"] for screen in ended} == {"done"}
