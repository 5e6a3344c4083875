"""Whether an agent needs a person, going by its own status reports (OSC 7501)."""

from typing import Literal, NamedTuple

from conductor.protocol import plain

MAX_REPORTS = 32
MAX_MESSAGE_CHARS = 300

AttentionState = Literal["idle", "working", "needs_input", "done", "error"]

# An agent may keep several records, each under an id. The main one has none.
Reports = dict[str, dict[str, str]]

# From the most urgent down.
_STATES: dict[str, AttentionState] = {
    "blocked": "needs_input",
    "working": "working",
    "error": "error",
    "done": "done",
    "idle": "idle",
}


class Attention(NamedTuple):
    state: AttentionState = "idle"
    message: str = ""


def with_report(reports: Reports, report: dict[str, str]) -> Reports:
    record, state = report.get("id", ""), report.get("state", "")
    if state == "clear":
        # Ids form a tree, as in "startup/trust", and clearing one clears what is below it.
        return {
            other: kept
            for other, kept in reports.items()
            if record and not f"{other}/".startswith(f"{record}/")
        }
    if state not in _STATES:
        return reports
    message = plain(report.get("message", ""), MAX_MESSAGE_CHARS)
    others = [item for item in reports.items() if item[0] != record][1 - MAX_REPORTS :]
    return {**dict(others), record: {"state": state, "message": message}}


def attention_of(reports: Reports) -> Attention:
    for reported, state in _STATES.items():
        for report in reports.values():
            if report["state"] == reported:
                return Attention(state, report["message"])
    return Attention()
