"""Faults that users of terminal workbenches have met. `pytest -m fault` runs the tests of them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
MARK_ON_A_TEST = re.compile(
    r"^@pytest\.mark\.fault\((\d+)\)\n(?=(?:[@ )].*\n)*def test_)", re.MULTILINE
)

FAULTS = {
    1: "output is lost when a read ends inside a character",
    2: "the end of a large paste never arrives",
    3: "a program that does not read its input blocks the server",
    4: "endless output overwhelms a viewer",
    5: "a reload answers old terminal queries again, into the program",
    6: "a program waits for ever for the answer to a query",
    7: "a late viewer lacks the modes that were set long ago",
    8: "a reconnection draws the screen twice",
    9: "the next program inherits the last one's modes",
    10: "a phone's visit leaves the terminal small",
    11: "Shift+Enter sends the prompt",
    12: "composed text arrives twice, or not at all",
    13: "of many tiles, some stop painting",
    14: "a few open tabs take all of a browser's connections",
    15: "over plain HTTP, copying does nothing and says nothing",
    16: "a phone's keyboard covers the cursor",
    17: "nothing works beneath a proxy's path prefix",
    18: "restarting the service ends the sessions",
    19: "an agent is not found on a service's PATH",
    20: "an agent inherits the identity of the one that started the server",
    21: "a first prompt stays in the agent's input box",
    22: "a prompt that is sent again stands there twice",
    23: "an agent counts as done while its background work goes on",
    24: "the state is kept current only while a browser is open",
    25: "after a reboot, sessions that were idle cannot be resumed",
    26: "/v1 gives the agent only a conversation's last message",
    27: "a new worktree lacks the ignored files that it needs",
    28: "clearing worktrees away destroys work",
}


def test_every_fault_has_a_test():
    modules = [path for folder in ("tests", "e2e") for path in (ROOT / folder).rglob("test_*.py")]
    marked = {int(n) for module in modules for n in MARK_ON_A_TEST.findall(module.read_text())}
    assert [fault for number, fault in FAULTS.items() if number not in marked] == []
    assert marked <= FAULTS.keys()
