"""The state machine alone, on a clock of the test's own."""

import random

import pytest
from pydantic import TypeAdapter

from conductor.agents.agent import Agent
from conductor.session.attention.dialogs import Choice, Dialog
from conductor.session.attention.sight import Sight
from conductor.session.attention.tracker import ANSWER_WAIT_S, DRAW_WAIT_S, Memory, Tracker

AGENT = Agent.model_validate(
    {"id": "a", "command": ["a"], "adapter": "claude", "questions": [{"prompt": "Proceed"}]}
    | {"screen": {"input": "> (.*)"}}
)
MEMORY = TypeAdapter(Memory)


def dialog(subject):
    return Dialog("Run", subject, choices=(Choice("Yes", place=0), Choice("No", place=1)))


class Timeline:
    """Plays steps such as "osc working", "hook done", "see rm", "key enter" and "wait 2"."""

    def __init__(self):
        self.tracker = Tracker(AGENT, Memory())
        self.now, self.sight, self.drawn_at, self.news = 100.0, Sight(), 100.0, []

    @property
    def shown(self):
        return self.tracker.memory.shown

    def play(self, *steps):
        for step in steps:
            self.now += 0.01
            self.apply(*step.split(" ", 1))
            self.tracker.on_sight(self.sight, self.now - self.drawn_at, self.now)
            self.news += self.tracker.settle(self.now)
        return self

    def apply(self, verb, value=""):
        match verb:
            case "osc":
                self.tracker.on_status({"state": value}, self.now)
            case "hook":
                report = {"state": value, "hook": "claude", "modal": value == "needs_input"}
                self.tracker.on_report(report, self.now)
            case "say":
                self.tracker.on_report({"state": value}, self.now)
            case "bell":
                self.tracker.on_bell()
            case "key":
                self.tracker.on_key(value, self.now)
            case "see":
                plain = {"box": Sight(input=""), "busy": Sight(busy=True), "shreds": Sight()}
                self.sight, self.drawn_at = plain.get(value, Sight(dialog(value))), self.now
            case "wait":
                self.now += float(value)

    def restart(self):
        stored = MEMORY.dump_json(self.tracker.memory)
        self.tracker = Tracker(AGENT, MEMORY.validate_json(stored))


STORIES = {
    "a turn": ("osc idle, osc working, osc done, wait 1", "working done"),
    "turns back to back": ("osc working, osc done, osc working", "working done working"),
    "a refusal": (
        "osc working, osc blocked, see rm, key cancel, osc idle, see box",
        "working needs_input idle",
    ),
    "a signal that outlives its dialog": (
        "osc blocked, see rm, key enter, see box, wait 0.5, osc working",
        "needs_input working",
    ),
    "a dialog that outlives its signal": (
        "osc blocked, see rm, osc working, see rm, see box",
        "needs_input working",
    ),
    "two questions in a row": ("osc blocked, see rm, key enter, see mv", "needs_input needs_input"),
    "a redrawn dialog": ("see rm, see box, see rm", "needs_input"),
    "a late hook": ("osc working, osc done, wait 1, hook needs_input, wait 9", "working done"),
    "an interrupt that no hook tells": ("hook working, key cancel, wait 3", "working idle"),
    "an Esc that interrupted nothing": ("hook working, see busy, key cancel, wait 3", "working"),
    "a refusal that no hook tells": (
        "hook working, hook needs_input, see rm, key cancel, see box, wait 3",
        "working needs_input working idle",
    ),
    "the bell that ends a turn": ("hook done, bell, wait 1", "done"),
    "the bell of the next turn": ("hook done, key enter, bell", "done idle needs_input"),
    "work in the background": ("hook working, see busy, hook done, wait 20", "working"),
    "a question in words outlasts its turn": (
        "hook working, say needs_input, hook done, wait 1",
        "working needs_input",
    ),
    "a turn that only the screen shows": ("see busy, see box, wait 1, wait 1", "working done"),
    "such a turn, approved": (
        "see busy, see rm, key enter, see busy, see box, wait 1, wait 1",
        "working needs_input working done",
    ),
    "such a turn, refused": (
        "see busy, see rm, key enter, see box, wait 3",
        "working needs_input working idle",
    ),
    "such a turn, interrupted": ("see busy, key cancel, see box, wait 3", "working idle"),
    "a model that says done too soon": ("osc working, say done, say clear, wait 3", "working"),
    "a command that differs by a space": ("see rm a/b, see rm a/ b", "needs_input needs_input"),
    "clear": ("say needs_input, say clear", "needs_input idle"),
}


@pytest.mark.parametrize(("steps", "expected"), STORIES.values(), ids=STORIES)
def test_a_story_gives_these_events(steps, expected):
    timeline = Timeline().play(*steps.split(", "))
    assert [attention.state for attention in timeline.news] == expected.split()


def test_text_is_refused_from_the_signal_on_while_the_choices_are_awaited():
    timeline = Timeline().play("osc working", "osc blocked")
    assert (timeline.shown.state, timeline.tracker.blocked) == ("working", True)
    assert timeline.play(f"wait {DRAW_WAIT_S}").shown.state == "needs_input"


def test_a_signalled_dialog_that_becomes_unreadable_still_blocks():
    timeline = Timeline().play("hook working", "hook needs_input", "see rm", "see shreds", "wait 3")
    assert (timeline.shown.state, timeline.shown.dialog) == ("needs_input", True)
    assert timeline.play("hook working", "see box").shown.state == "working"


def test_a_dialog_that_ignores_its_answer_is_asked_anew():
    timeline = Timeline().play("see rm")
    first = timeline.shown.question_id
    assert timeline.play("key enter").shown.question_id is None
    assert timeline.play(f"wait {ANSWER_WAIT_S}").shown.question_id not in (None, first)


STEPS = [
    *(f"osc {state}" for state in ("idle", "working", "blocked", "done", "error", "clear")),
    *(f"{who} {s}" for who in ("hook", "say") for s in ("working", "needs_input", "done", "error")),
    *(f"see {what}" for what in ("box", "box", "busy", "rm", "mv")),
    *(f"key {key}" for key in ("enter", "cancel", "text")),
    *("bell", "wait 0.1", "wait 0.4", "wait 3"),
]


@pytest.mark.parametrize(("told", "subject"), [("make test", "make test"), ("dialog open", "")])
def test_a_signal_lends_its_subject_to_a_dialog_that_shows_none(told, subject):
    timeline = Timeline().play("see ")
    timeline.tracker.on_status({"state": "blocked", "message": told}, timeline.now)
    assert timeline.play("wait 1").shown.subject == subject


def random_steps(seed):
    return random.Random(seed).choices(STEPS, k=120)


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happens_a_dialog_blocks_and_an_id_means_one_question(seed):
    timeline, subjects, retired, last = Timeline(), {}, set(), None
    for step in random_steps(seed):
        shown = timeline.play(step).shown
        assert timeline.tracker.blocked or not timeline.sight.dialog
        assert shown.state == "needs_input" or not (shown.question_id or shown.choices)
        assert shown.question_id not in retired
        if shown.question_id:
            assert subjects.setdefault(shown.question_id, shown.subject) == shown.subject
        if last and last != shown.question_id:
            retired.add(last)
        last = shown.question_id


@pytest.mark.parametrize("seed", range(25))
def test_whatever_happened_a_standing_dialog_is_asked_and_rest_is_reached(seed):
    timeline = Timeline().play(*random_steps(seed), "see new", "wait 3")
    assert (timeline.shown.subject, timeline.shown.choices) == ("new", ("Yes", "No"))
    timeline.play("key enter", "see box", "osc working", "say working", "osc done", "wait 3")
    assert (timeline.shown.state, timeline.tracker.blocked) == ("done", False)


@pytest.mark.parametrize("seed", range(10))
def test_a_restart_at_any_point_changes_nothing(seed):
    steady, restarted = Timeline(), Timeline()
    for step in random_steps(seed):
        steady.play(step)
        restarted.play(step).restart()
    told = [[(a.state, a.message, a.choices) for a in each.news] for each in (steady, restarted)]
    assert told[0] == told[1] != []
