"""Messages on their way in and out of a command: whole, whatever they hold, in any locale."""

import json
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from typing import Any

from conductor.cli.printing import require_open
from conductor.errors import Invalid
from conductor.json_files import parse_json, read_json
from conductor.text import as_saved

_SHIELD = "\0"  # which no argument can hold


def shielded(word: str) -> str:
    """The word in a form that argparse cannot take for a flag."""
    return _SHIELD + word


def parse_with_prose(parser: ArgumentParser, words: list[str]) -> Namespace:
    """As parse_args, but a word such as "-hello there" or "--- a/file" is text."""
    is_prose = re.compile(r"-(?!-[a-z-]+=).*\s|---", re.DOTALL).match
    try:
        with redirect_stderr(complaint := StringIO()):
            options = parser.parse_args([shielded(w) if is_prose(w) else w for w in words])
    except SystemExit:
        print(re.sub(r"\0|(?<=['\"])\\x00", "", complaint.getvalue()), end="", file=sys.stderr)
        raise
    for name, value in vars(options).items():
        if isinstance(value, str):
            setattr(options, name, value.removeprefix(_SHIELD))
        elif isinstance(value, list):
            setattr(options, name, [word.removeprefix(_SHIELD) for word in value])
    return options


def read_message(argument: str | None) -> str:
    """The argument, or without one standard input, as an editor may have saved it."""
    if argument is not None:
        data = os.fsencode(argument)
    else:
        data = sys.stdin.buffer.read() if sys.stdin and not sys.stdin.isatty() else b""
    try:
        text = as_saved(data)
    except UnicodeError as error:
        raise Invalid("bad_message", f"The message is not UTF-8: {error}.") from None
    if not text.strip():
        raise Invalid("empty_message", "No message: give it as an argument or on standard input.")
    return text


def read_text(argument: str | None) -> str:
    """As `read_message`, for a command on which "-" names standard input."""
    return read_message(None if argument == "-" else argument)


def read_object(file: str) -> dict[str, Any]:
    """JSON from a file, or for "-" from standard input."""
    if file == "-":
        return parse_json(sys.stdin.buffer.read(), "Standard input")
    return read_json(Path(file))


def harmless(text: str) -> str:
    """What an agent wrote, without whatever a terminal would obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def write(text: str, end: str = "\n") -> None:
    """When this returns, all of it has left the process. Only a pipe or a file gets it whole."""
    require_open()
    if sys.stdout.isatty():
        text = harmless(text)
    data = memoryview((text + end).encode(errors="replace"))
    try:
        while data:
            data = data[os.write(sys.stdout.fileno(), data) :]
    except BlockingIOError:  # the caller shares a pipe that it has made non-blocking
        os.set_blocking(sys.stdout.fileno(), True)
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    except OSError as error:
        raise Invalid("not_printed", f"Cannot print: {error.strerror}.") from None


def write_json(value: object) -> None:
    """JSON itself escapes only the first 32 control characters."""
    text = json.dumps(value, ensure_ascii=False)
    write(re.sub(r"[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", text))
