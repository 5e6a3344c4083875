"""A viewer's Neovim, written from docs/file-protocol.md."""

import secrets
from pathlib import Path

import psutil

from tests.support.server import alive

CURRENT = Path(__file__).parents[2] / ".cache/neovim/env/bin"  # `make test-full` installs it


def neovims(parent):
    """The Neovims that a process has running."""
    children = psutil.Process(parent).children()
    return [child for child in children if alive(child.pid) and child.name() == "nvim"]


class Neovim:
    """Over a Files. `view` and `lines` are what the news so far adds up to."""

    def __init__(self, files, path):
        self.files, self.id = files, secrets.token_hex(4)
        self.view, self.lines, self.sent = {}, [], 0
        self.writes, self.ended = 0, None
        files.ask("neovim.open", id=self.id, path=path)

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def said(self):
        return "\n".join(message["text"] for message in self.view.get("messages", []))

    @property
    def screen(self):
        return "\n".join("".join(run["text"] for run in row) for row in self.view["screen"] or [])

    def send(self, *steps):
        """A string stands for keys."""
        steps = [["keys", step] if isinstance(step, str) else step for step in steps]
        self.sent = self.ask("steps", after=self.sent, steps=steps)["taken"]
        return self

    def do(self, *steps):
        return self.send(*steps).until(lambda: self.view.get("handled") == self.sent)

    def ready(self):
        return self.until(lambda: "mode" in self.view)

    def ask(self, op, **fields):
        return self.files.ask(f"neovim.{op}", id=self.id, **fields)

    def question(self):
        """Waits for one, and returns its text and the keys by their labels."""
        question = self.until(lambda: self.view.get("question")).view["question"]
        return question["text"], {one["label"]: one["keys"] for one in question["choices"]}

    def end(self):
        return self.until(lambda: self.ended is not None).ended

    def until(self, condition):
        while not condition():
            try:
                self._hear(self.files.hears(lambda news: news.get("id") == self.id))
            except TimeoutError:
                raise AssertionError(f"{self.view}\n{self.text[:500]}\n{self.ended}") from None
        return self

    def _hear(self, news):
        view = news.get("view", {})
        self.lines = view.pop("lines", self.lines)
        for first, end, lines in view.pop("edits", []):
            self.lines[first:end] = lines
        self.view |= view
        self.writes += "written" in news
        self.ended = news.get("ended")
