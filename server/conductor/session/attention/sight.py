"""What one look at the screen says about an agent."""

from dataclasses import replace
from typing import NamedTuple

from conductor import patterns
from conductor.agents.agent import Agent
from conductor.session.attention.dialogs import Dialog, DialogReader
from conductor.terminal.wire import Look

QUIET_S = 0.5  # what only looks like a question must have stood this long
USUAL_BUSY_ROWS = 3
BUSY_ROWS = 10

# For an agent whose screen the catalog does not describe.
USUAL_BUSY = r"(?i)esc (to )?interrupt|\d+ background (agent|task)s?"


class Hints(NamedTuple):
    """What is known from elsewhere."""

    signalled: bool = False  # the agent says that a dialog is open
    at_rest: bool = False  # it has ended its turn, or asked in words
    started: bool = False  # it has had a prompt, so start-up dialogs are over
    dismissed: tuple[str, int] | None = None  # a dialog without a footer, as it was answered
    steady_s: float = 0  # how long the screen has not changed
    dialog: Dialog | None = None  # as it was last seen


class Sight(NamedTuple):
    dialog: Dialog | None = None
    menu: bool = False  # one that asks nothing, such as a list of models, but that takes keys
    input: str | None = None  # the text in the agent's input box, if the cursor is in that
    busy: bool = False
    waiting: str = ""  # the last line, if it matches the agent's signal pattern


def see(agent: Agent, look: Look, hints: Hints) -> Sight:
    rules, box = agent.screen, None
    if rules.input and (look.cursor_shown or not rules.cursor):
        box = patterns.captured(rules.input, look.before_cursor)
    sight = (
        Sight(*_dialog(agent, look, hints)) if box is None else Sight(input=patterns.squeezed(box))
    )

    depth = BUSY_ROWS if rules.busy else USUAL_BUSY_ROWS
    last_rows = [row for row in look.text.split("\n") if row.strip()][-depth:]
    busy = agent.screen.busy or ("" if agent.screen.input or agent.is_plain else USUAL_BUSY)
    if busy and patterns.search(busy, "\n".join(last_rows)):
        sight = sight._replace(busy=True)
    if agent.signal and agent.signal.pattern and hints.steady_s >= QUIET_S:
        lines = (look.before_cursor.rpartition("\n")[2], *last_rows[-1:])
        hits = (line for line in lines if patterns.search(agent.signal.pattern, line))
        sight = sight._replace(waiting=next(hits, ""))
    return sight


def _dialog(agent: Agent, look: Look, hints: Hints) -> tuple[Dialog | None, bool]:
    reader = DialogReader(look)
    for rule in agent.dialogs:
        if (rule.anytime or not hints.started) and (dialog := reader.by_rule(rule)):
            if dialog.previews and (last := hints.dialog) and last.anchor == dialog.anchor:
                dialog = replace(dialog, subject=last.subject, context=last.context)
            anchor, trail = hints.dismissed or ("", 0)
            if dialog.trail is None or dialog.anchor != anchor or dialog.trail <= trail:
                return dialog, False
    if agent.is_plain and not hints.signalled:
        return None, False

    quiet = hints.steady_s >= QUIET_S
    if found := reader.by_menu():
        dialog, hinted = found
        if hints.signalled:
            return dialog, False
        if agent.screen.input:  # the catalog lists this agent's questions, and this is none
            return None, hinted
        marked = dialog.selected is not None
        if (marked and (hinted or dialog.words)) or (dialog.words and quiet and not hints.at_rest):
            return dialog, False
    waits = quiet or hints.signalled or hints.at_rest
    return (reader.by_line() if waits else None), False
