"""The frames between a viewer and a session, the same on every transport (docs/protocol.md)."""

import json
import re
from typing import Any, Literal, NamedTuple

from conductor.errors import ConductorError, Invalid, TooLarge

VERSION = 1

OUTPUT = b"\x01"
INPUT = b"\x02"
CONTROL = b"\x03"
UPLOAD = b"\x04"
PIECE = b"\x06"

HELLO_TIMEOUT_S = 5
MAX_INPUT_BYTES = 32 * 1024
MAX_OUTPUT_BYTES = 64 * 1024
MAX_CONTROL_BYTES = 8 * 1024
ACK_EVERY_BYTES = 32 * 1024
MAX_NAME_CHARS = 60
MAX_CELLS = 500  # columns, and rows

# After these a viewer must not come back.
FINAL_CLOSE_CODES = frozenset({4401, 4403, 4404})

# Every snapshot begins by cancelling an open sequence (CAN) and resetting the terminal (RIS).
SNAPSHOT_PREFIX = b"\x18\x1bc"

# What is raised by reading JSON that has another shape than was expected.
MISREADINGS = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)

Message = dict[str, Any]
Role = Literal["view", "control"]

# Control characters, halves of surrogate pairs, and marks that reorder the text around them.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]+")


class Size(NamedTuple):
    cols: int
    rows: int


class Hello(NamedTuple):
    token: str
    key: str  # a signed-in page's, in place of a token
    name: str
    size: Size | None  # None follows the session
    scrollback: bool
    resume: str
    transcript: bool = False  # it draws a headless session's entries itself
    chat: bool = False
    dial: bool = False  # it wants a direct path, and on this connection only to agree on one
    path: str = ""  # what it wants, where no URL says so
    lossless: bool = False  # a host's own terminal, which never skips ahead. No frame can say this

    def passed_on(self) -> bytes:
        """For a host whose server has checked it already."""
        told = ("name", "scrollback", "resume", "chat", "dial")
        size = (self.size or Size(0, 0))._asdict()
        return control("hello", protocol=VERSION, **size, **{k: getattr(self, k) for k in told})


def plain(words: str, limit: int = MAX_NAME_CHARS) -> str:
    """Someone else's words as one line that is safe in a page, a log and a terminal."""
    return _NOT_TEXT.sub(" ", words).strip()[:limit]


def control(kind: str, /, **fields: object) -> bytes:
    return CONTROL + json.dumps({"t": kind, **fields}, separators=(",", ":")).encode()


def error_frame(error: ConductorError) -> bytes:
    return control("error", code=error.code, message=error.message)


def close_code(error: ConductorError) -> int:
    return 4000 + error.status


def error_fields(error: ConductorError | None) -> Message:
    return (
        {"code": error.code, "message": error.message, "close": close_code(error)} if error else {}
    )


def farewell(error: ConductorError) -> bytes:
    """The last frame. It names the close code, since only a WebSocket has one of its own."""
    return control("error", **error_fields(error))


def error_in(message: Message) -> ConductorError:
    """What a peer has put into `error_fields`."""
    error = ConductorError(plain(text(message, "code")), plain(text(message, "message"), 1000))
    status = whole_number(message, "close") - 4000
    error.status = status if 400 <= status < 600 else 503
    return error


def check_length(frame: bytes, limit: int, what: str) -> None:
    if len(frame) - 1 > limit:
        raise TooLarge(
            "frame_too_large",
            f"{what} of {len(frame) - 1} bytes is over the limit of {limit}. Send smaller frames.",
        )


def parse_control(frame: bytes, limit: int = MAX_CONTROL_BYTES) -> Message:
    """A viewer's control frame as a message."""
    check_length(frame, limit, "A control frame")
    try:
        message = json.loads(frame[1:].decode())
    except (ValueError, RecursionError) as error:
        raise Invalid("bad_frame", f"A control frame must be UTF-8 JSON: {error}.") from None
    if not isinstance(message, dict) or not isinstance(message.get("t"), str):
        raise Invalid("bad_frame", 'A control frame must be a JSON object with a string "t".')
    return message


def parse_hello(frame: bytes) -> Hello:
    message = parse_control(frame) if frame[:1] == CONTROL else {}
    if message.get("t") != "hello":
        raise Invalid("hello_expected", 'The first frame must be the control message "hello".')
    if message.get("protocol") != VERSION:
        raise Invalid("bad_protocol", f'This server speaks protocol {VERSION}. Set "protocol".')
    return Hello(
        token=text(message, "token"),
        key=text(message, "key"),
        name=plain(text(message, "name")),
        size=parse_size(message),
        scrollback=message.get("scrollback") is not False,
        resume=text(message, "resume"),
        transcript=message.get("transcript") is True,
        chat=message.get("chat") is True,
        dial=message.get("dial") is True,
        path=text(message, "path"),
    )


def parse_size(message: Message) -> Size | None:
    size = Size(whole_number(message, "cols"), whole_number(message, "rows"))
    if size == (0, 0):
        return None
    if min(size) < 1 or max(size) > MAX_CELLS:
        raise Invalid(
            "bad_size",
            f'"cols" and "rows" must be 1 to {MAX_CELLS}, or both 0 to follow the session.',
        )
    return size


def whole_number(message: Message, key: str) -> int:
    value = message.get(key, 0)
    if type(value) is not int or value < 0:
        raise Invalid("bad_frame", f'"{key}" must be a whole number, 0 or more.')
    return value


def text(message: Message, key: str) -> str:
    value = message.get(key) or ""
    if not isinstance(value, str):
        raise Invalid("bad_frame", f'"{key}" must be a string.')
    return value
