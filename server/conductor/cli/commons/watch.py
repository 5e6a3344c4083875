"""The status, drawn again whenever it changes."""

import json
import os
import re
import shutil
import signal
import sys
import time
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate

from conductor.cli.client import NoServer
from conductor.cli.commons import lines
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Output, Told
from conductor.protocol import Message

RETRY_S = 1
TAKE_SCREEN, GIVE_BACK = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"


def watch(caller: Caller, output: Output, *, full: bool) -> int:
    caller.get("repository")  # a refusal comes before the screen is taken
    with suppress(KeyboardInterrupt):
        if os.isatty(1) and not output.as_json:
            _draw(_statuses(caller, full=full), output)
        else:
            _print_changes(_statuses(caller, full=full), output)
    return 0


def _statuses(caller: Caller, *, full: bool) -> Iterator[Told]:
    """It waits for a server that has stopped, and does not start one."""
    while True:
        with suppress(NoServer):
            for answer in caller.client.follow("GET", caller.path("watch", full=full)):
                yield Told(answer, lines.status(answer, full=full) or "Nobody is at work here.")
        yield Told({}, "Waiting for the server.")
        time.sleep(RETRY_S)


def _draw(statuses: Iterator[Told], output: Output) -> None:
    frame = ""

    def suspend(*_: object) -> None:
        """Unbuffered, since it may interrupt a write."""
        os.write(1, GIVE_BACK.encode())
        signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, suspend)
        os.write(1, (TAKE_SCREEN + frame).encode(errors="replace"))

    signal.signal(signal.SIGTSTP, suspend)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    output.write(TAKE_SCREEN)
    try:
        for told in statuses:
            rows = output.rendered(told).split("\n")
            size = shutil.get_terminal_size()
            room = max(1, size.lines - 2)
            more = f"{len(rows) - room} more lines. " if len(rows) > room else ""
            shown = [*rows[:room], "", f"{more}Ctrl+C leaves."]
            shown = [_fitted(row, size.columns - 1) for row in shown]  # the last cell gets erased
            output.write(frame := "\x1b[H" + "\x1b[K\n".join(shown) + "\x1b[J")
    finally:
        output.write(GIVE_BACK)


def _fitted(row: str, width: int) -> str:
    """Within that many cells. Its colours all stay, so that each is turned off again."""
    pieces = re.findall(r"\x1b\[\d+m|.", row.replace("\t", " "))
    ends = list(accumulate(map(_cells, pieces)))
    if not ends or ends[-1] <= width:
        return "".join(pieces)
    kept = sum(end < width for end in ends)
    return "".join([*pieces[:kept], "…", *(piece for piece in pieces[kept:] if len(piece) > 1)])


def _cells(piece: str) -> int:
    if len(piece) > 1 or unicodedata.category(piece) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(piece) in ("W", "F") else 1


def _print_changes(statuses: Iterator[Told], output: Output) -> None:
    last = None
    for told in statuses:
        if told.answer and last != (last := _ageless(told.answer)):
            output.write(output.rendered(told) + ("\n" if output.as_json else "\n\n"))


def _ageless(answer: Message) -> object:
    return json.loads(json.dumps(answer), object_hook=lambda part: part | {"ageSeconds": 0})
