"""Whether what a keeper has said, or left in its folder, has the shape that we rely on.

A keeper may be another release's, and its files may be damaged. What is not known passes.
"""

from typing import get_type_hints

from conductor.protocol import MAX_CELLS, Message
from conductor.terminal.wire import Look

_ANSWERS = {"text": str, "typed": int, "report": bool}
_LOOK = get_type_hints(Look)
_END_OF_TIME = 2**36  # seconds since 1970


def is_message(message: Message) -> bool:
    match message:
        case {"t": "taken", "bytes": int(), "totals": dict(totals)}:
            return all(isinstance(total, int) for total in totals.values())
        case {"t": "size", "cols": cols, "rows": rows, "sizer": _}:
            return all(isinstance(side, int) and 1 <= side <= MAX_CELLS for side in (cols, rows))
        case {"t": "attached", "version": int(), "pid": int(pid)}:
            return 0 < pid < 2**31
        case {"t": "journal", "entries": list()} | {"t": "reply", "id": int(), "value": _}:
            return True
        case {"t": str(kind)}:
            return kind not in ("taken", "size", "attached", "journal", "reply")
    return False


def sizer_in(message: Message) -> Message | None:
    """A keeper repeats whatever note it was given, and its size counts even so."""
    match message["sizer"]:
        case {"name": str(), "viewer": str(), "taken": _} as sizer:
            return dict(sizer)
    return None


def is_answer(question: str, value: object) -> bool:
    if question != "look":
        return isinstance(value, _ANSWERS[question])
    return isinstance(value, dict) and all(isinstance(value.get(k), _LOOK[k]) for k in _LOOK)


def is_entry(entry: object) -> bool:
    """Of the journal."""
    match entry:
        case {"seq": int(seq), "at": float(at) | int(at), "type": str(kind), "fields": dict(told)}:
            return 0 < seq < 2**53 and 0 <= at < _END_OF_TIME and _are_fields(kind, told)
    return False


def _are_fields(kind: str, fields: Message) -> bool:
    match kind, fields:
        case "exit", {"status": "exited" | "stopped" | "lost", "exitCode": None | int() as code}:
            return 0 <= (code or 0) < 2**31 and isinstance(fields.get("error", ""), str)
        case ("status", {"state": _}) | ("notification", {"title": _, "body": _}):
            return all(isinstance(value, str) for value in fields.values())
        case "operation", {"id": str(), "outcome": str(), "screen": int()}:
            return True
    return kind not in ("exit", "status", "notification", "operation")
