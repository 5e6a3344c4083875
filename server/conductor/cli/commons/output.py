"""What a verb has to tell, and how it is printed."""

from __future__ import annotations

import json
import os
import re
import sys

from conductor.cli.printing import not_printed, require_open
from conductor.errors import ConductorError

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from conductor.protocol import Message

_COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_PAINT = r"\0(\d\d?m)"  # until it is printed, since a file's name can hold ESC but no NUL
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f]"


def painted(text: str, colour: str) -> str:
    return f"\0{_COLOURS[colour]}m{text}\x000m"


class Told:
    def __init__(self, answer: Message, text: str, status: int = 0) -> None:
        self.answer = answer
        self.status = status  # the exit code
        self._text = text

    @property
    def notices(self) -> list[str]:
        return list(self.answer.get("notices", ()))

    def text(self, *, colour: bool = False) -> str:
        """With no control characters but our colours: a file's name may hold any."""
        pieces = re.split(_PAINT, self._text)
        pieces[::2] = (p if p.isprintable() else re.sub(_CONTROL, "?", p) for p in pieces[::2])
        pieces[1::2] = (f"\x1b[{paint}" if colour else "" for paint in pieces[1::2])
        return "".join(pieces)


class Output:
    def __init__(self, *, as_json: bool) -> None:
        self.as_json = as_json
        self.colour: bool | None = None  # unless it is chosen, a terminal gets it

    def rendered(self, told: Told) -> str:
        if self.as_json:
            return json.dumps(told.answer)
        usual = os.isatty(1) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return told.text(colour=usual if self.colour is None else self.colour)

    def show(self, told: Told) -> int:
        """Returns the exit code."""
        for notice in () if self.as_json else told.notices:
            self.remark(Told({}, notice).text())
        if text := self.rendered(told):
            self.write(f"{text}\n", told.status)
        return told.status

    def fail(self, error: ConductorError, status: int) -> int:
        self.remark(f"conductor: {' '.join(error.message.split())}")
        if error.code == "not_printed":
            return status
        return self.show(Told({"error": error.as_json()}, "", status))

    def remark(self, line: str) -> None:
        print(line, file=sys.stderr)

    def write(self, text: str, status: int = 0) -> None:
        """As UTF-8 in any locale. If the reader goes, as `head` does, it exits with `status`."""
        require_open()
        try:
            sys.stdout.buffer.write(text.encode(errors="replace"))
            sys.stdout.flush()
        except BrokenPipeError:
            os._exit(status)
        except OSError as error:
            raise not_printed(error) from None
