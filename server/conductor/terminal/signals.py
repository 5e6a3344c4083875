"""What a program says about itself in an OSC: its title, a notification, or its status."""

import binascii
import re

MAX_TITLE_CHARACTERS = 256
MAX_MESSAGE_CHARACTERS = 2048
MAX_NAME_CHARACTERS = 128

STATES = frozenset({"idle", "working", "blocked", "done", "error", "clear"})

Event = tuple[str, dict[str, str]]

# ConEmu numbers its commands where a notification has its text; 9;4 is progress.
_CONEMU_COMMAND = re.compile(rb"(?:[1-9]|1[0-2])(?:;|\Z)")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def read(number: bytes, body: bytes) -> Event | None:
    """The event that an OSC stands for, given what is before and after its first semicolon."""
    if number in (b"0", b"2"):
        return "title", {"text": _text(body, MAX_TITLE_CHARACTERS)}
    if number == b"9" and body and not _CONEMU_COMMAND.match(body):
        return _notification(b"", body)
    if number == b"777" and body.startswith(b"notify;"):
        title, _, message = body.removeprefix(b"notify;").partition(b";")
        return _notification(title, message)
    if number == b"7501":
        return _status(body)
    return None


def _notification(title: bytes, body: bytes) -> Event:
    return "notification", {
        "title": _text(title, MAX_TITLE_CHARACTERS),
        "body": _text(body, MAX_MESSAGE_CHARACTERS),
    }


def _status(report: bytes) -> Event | None:
    """Read `state=blocked:kind=permission:msg=<base64>`. Unknown keys are left out."""
    fields = {}
    for pair in filter(None, report.split(b":")):
        key, equals, value = pair.partition(b"=")
        if not equals:
            return None
        try:
            if key in (b"state", b"kind", b"id", b"app"):
                fields[key.decode()] = _text(value, MAX_NAME_CHARACTERS)
            elif key == b"title":
                fields["title"] = _text(_from_base64(value), MAX_TITLE_CHARACTERS)
            elif key == b"msg":
                fields["message"] = _text(_from_base64(value), MAX_MESSAGE_CHARACTERS)
        except binascii.Error:
            return None
    return ("status", fields) if fields.get("state") in STATES else None


def _from_base64(value: bytes) -> bytes:
    unpadded = value.rstrip(b"=")
    return binascii.a2b_base64(unpadded + b"=" * (-len(unpadded) % 4), strict_mode=True)


def _text(raw: bytes, limit: int) -> str:
    return _CONTROLS.sub(" ", raw.decode(errors="replace")[:limit])
