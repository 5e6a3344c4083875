"""The vendored xterm.js in Chromium, as a second opinion on what a `Screen` sends to viewers."""

import json
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from conductor.terminal.screen import Screen

ROOT = Path(__file__).parents[2]
RECORDINGS = sorted((ROOT / "tests/recordings").glob("*.cast"))

# What a viewer has on it before its snapshot comes: another screen, other modes, half a sequence.
STALE = (
    "old\r\n" * 50 + "\x1b[?1049h\x1b[2;3r\x1b[?1;6;66;1003;1006;2004h\x1b[?7;25l\x1b[4;20h"
    "\x1b[1;41mbox\x1b7\x1b(0\x1b[3g\x1b[4 q\x1b]0;unfinished"
)


class Stream(NamedTuple):
    size: tuple[int, int]
    events: list[bytes | tuple[int, int]]  # output, and resizes


class Difference(NamedTuple):
    cut: int
    kind: str  # of snapshot: "full" or "screen"
    moment: str
    aspect: str
    detail: str


def read_recording(path):
    """Read an asciicast (version 2)."""
    header, *lines = map(json.loads, path.read_bytes().splitlines())
    events = [
        data.encode() if kind == "o" else tuple(map(int, data.split("x")))
        for _, kind, data in lines
        if kind in "or"
    ]
    return Stream((header["width"], header["height"]), events)


class Witness(Screen):
    """A screen that keeps a list of its replies and one of its events."""

    def __init__(self, cols=80, rows=24, scrollback_bytes=6_000_000):
        self.replies, self.events = [], []
        super().__init__(
            cols,
            rows,
            scrollback_bytes=scrollback_bytes,
            on_reply=self.replies.append,
            on_event=lambda *event: self.events.append(event),
        )


class Xterm:
    def __init__(self, page):
        self._page = page

    @classmethod
    @contextmanager
    def open(cls, browser):
        with browser.new_context() as context:
            context.route("**", _serve)  # nothing reaches the network
            page = context.new_page()
            page.goto("http://127.0.0.1/")
            yield cls(page)

    def compare(self, stream, cuts, *, damage=lambda snapshot: snapshot, repaint_on_resize=True):
        """How viewers who join at these byte offsets differ from xterm.js given the whole stream.

        Two join at each offset, one with the scrollback and one without.
        """
        steps = list(_steps(stream, sorted(cuts), damage, repaint_on_resize))
        found = self._call("compare", {"size": stream.size, "steps": steps, "stale": STALE})
        return [Difference(**difference) for difference in found]

    def replies(self, output):
        return self._call("replies", _text(output))

    def _call(self, function, argument):
        script = f"async json => (await import('/xterm.js')).{function}(JSON.parse(json))"
        return self._page.evaluate(script, json.dumps(argument))


def _steps(stream, cuts, damage, repaint_on_resize):
    screen, offset = Witness(*stream.size), 0

    def play(output):
        return {"original": _text(output), "forwarded": _text(screen.feed(output))}

    def snapshots():
        return {
            kind: _text(damage(screen.snapshot(scrollback=kind == "full")))
            for kind in ("full", "screen")
        }

    for event in stream.events:
        if isinstance(event, tuple):
            screen.resize(*event)
            yield {"resize": event, "snapshots": snapshots() if repaint_on_resize else None}
            continue
        rest = event
        while cuts and cuts[0] <= offset + len(rest):
            cut = cuts.pop(0)
            yield play(rest[: cut - offset])
            rest, offset = rest[cut - offset :], cut
            yield {"cut": cut, "snapshots": snapshots()}
        yield play(rest)
        offset += len(rest)
    assert not cuts, f"the stream has only {offset} bytes"


def _serve(route):
    path = urlsplit(route.request.url).path
    if path.endswith("js"):
        file = Path(__file__).with_suffix(".js") if path == "/xterm.js" else ROOT / f"web{path}"
        route.fulfill(path=file, content_type="text/javascript")
    else:
        route.fulfill(body="<!doctype html><body>", content_type="text/html")


def _text(data):
    return b64encode(data).decode()
