"""An agent's OSC 7501 records. It may keep several, each under an id; the main one has none."""

from typing import Literal, NamedTuple

from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS

MAX_RECORDS = 32

AttentionState = Literal["idle", "working", "needs_input", "done", "error"]
Statuses = dict[str, dict[str, str]]

# From the most urgent down.
_STATES: dict[str, AttentionState] = {
    "blocked": "needs_input",
    "working": "working",
    "error": "error",
    "done": "done",
    "idle": "idle",
}


class Status(NamedTuple):
    state: AttentionState = "idle"
    message: str = ""


def with_status(statuses: Statuses, status: dict[str, str]) -> Statuses:
    record, state = status.get("id", ""), status.get("state", "")
    if state == "clear":
        # Ids form a tree, as in "startup/trust", and clearing one clears what is below it.
        return {
            other: kept
            for other, kept in statuses.items()
            if record and not f"{other}/".startswith(f"{record}/")
        }
    if state not in _STATES:
        return statuses
    message = plain(status.get("message", ""), MAX_MESSAGE_CHARS)
    others = [item for item in statuses.items() if item[0] != record][1 - MAX_RECORDS :]
    return {**dict(others), record: {"state": state, "message": message}}


def most_urgent(statuses: Statuses) -> Status:
    for reported, state in _STATES.items():
        for _, status in sorted(statuses.items()):
            if status["state"] == reported:
                return Status(state, status["message"])
    return Status()
