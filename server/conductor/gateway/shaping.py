"""What a request asks of an answer's text: that it end at a stop sequence, or be JSON."""

import json
import re

from conductor.gateway.errors import Final
from conductor.protocol import plain

ONLY_JSON = "Answer with one JSON object and nothing else."

_FENCED = re.compile(r"```(?:json)?\s*\n(.*)\n```", re.DOTALL)


class Cutter:
    """Passes a text on, in whatever pieces it comes, up to the first stop that it completes."""

    def __init__(self, stops: list[str]) -> None:
        self._stops = [stop for stop in stops if stop]
        self._beginnings = {stop[:n] for stop in self._stops for n in range(1, len(stop))}
        self.held = ""  # it may turn out to begin a stop
        self.stopped = False

    def feed(self, piece: str) -> str:
        text = self.held + piece
        found = [(at + len(stop), at) for stop in self._stops if (at := text.find(stop)) >= 0]
        if found:
            self.held, self.stopped = "", True
            return text[: min(found)[1]]
        self.held = max(filter(text.endswith, self._beginnings), key=len, default="")
        return text.removesuffix(self.held)


def as_json(answer: str) -> str:
    """Without the code fence that models like to put around it."""
    text = answer.strip()
    if fenced := _FENCED.fullmatch(text):
        text = fenced[1]
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        words = f'The agent was asked for JSON, and answered "{plain(text[:400], 200)}".'
        raise Final("answer_not_json", words) from None
    return text
