"""What the entries of a keeper's journal mean for a session's state and activity."""

from datetime import UTC, datetime

from conductor.protocol import Message, plain
from conductor.session.attention import MAX_MESSAGE_CHARS, with_report
from conductor.session.state import Activity, State

_ATTENTION_WORDS = {"needs_input": "Needs input", "done": "Done", "error": "Error"}


def apply(state: State, entry: Message) -> Activity | None:
    """Bring the state up to this entry. Returns what people should read of it, if anything."""
    state.journal_read = entry["seq"]
    fields, at = entry["fields"], datetime.fromtimestamp(entry["at"], UTC)
    match entry["type"]:
        case "notification":
            return Activity("notification", _joined(fields["title"], fields["body"]), at)
        case "status":
            before, state.reports = state.attention, with_report(state.reports, fields)
            after = state.attention
            if after != before and (words := _ATTENTION_WORDS.get(after.state)):
                return Activity("attention", _joined(words, after.message), at)
        case "exit":
            state.status, state.exit_code, state.ended_at = fields["status"], fields["exitCode"], at
            return Activity("status", fields.get("error") or ending_words(state), at)
    return None


def ending_words(state: State) -> str:
    if state.status == "exited":
        return f"Exited with code {state.exit_code}"
    if state.status == "stopped":
        return "Stopped"
    return "Lost: the machine restarted, or the session's keeper was killed"


def _joined(*parts: str) -> str:
    return plain(": ".join(filter(None, parts)), MAX_MESSAGE_CHARS)
