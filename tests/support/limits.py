"""Trials of the rows of docs/limits.md. Each takes its figure from the page.

A trial is a function of fixtures and of `n`, the size or the count to try. Its kind says what it
returns, and what must hold of that at the limit and one over.
"""

import inspect
import pkgutil
import re
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest

from conductor.errors import ConductorError

ROOT = Path(__file__).parents[2]
REFUSAL_CPU_S = 2  # of the server's, which a busy machine does not add to

# Fixtures that start a session or git for each trial, which `make test` has no time for.
_STARTING = {"session", "viewer", "files", "report", "as_agent", "shell", "member", "repository"}

_UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_UNITS |= {"ms": 0.001, "minutes": 60, "hours": 3600, "days": 86400}


def rows():
    """What each row of the page limits, and its figure or else the name of its setting."""
    cells = re.findall(r"(?m)^\| (.+?) \| (.+?) \| .+ \|$", (ROOT / "docs/limits.md").read_text())
    return [(what, _figure(limit)) for what, limit in cells if what != "What"]


def _figure(cell):
    if cell.startswith("`"):
        return cell.strip("`")
    number, _, unit = cell.partition(" ")
    return int(number.replace(",", "")) * _UNITS.get(unit, 1) if number[0].isdigit() else None


def value_of(constant):
    """Such as "protocol.MAX_CELLS", or a script's "terminal/reply.js:MAX_TEXT_BYTES"."""
    if ".js:" in constant:
        script, _, name = constant.partition(":")
        source = (ROOT / "web/static/js" / script).read_text()
        factors = re.search(rf"const {name} = ([\d *]+);", source)[1].split("*")
        return int(factors[0]) * (int(factors[1]) if factors[1:] else 1)
    value = pkgutil.resolve_name(f"conductor.{constant}")
    if isinstance(value, timedelta):
        return value.total_seconds()
    return value / 1000 if constant.endswith("_MS") else value


def complaint(answer):
    """Of an HTTP answer: nothing if it is a success."""
    assert answer.status_code != 500, answer.text
    return "" if answer.is_success else answer.json()["error"]["message"]


def raised(function, *arguments, **options):
    """Of a call: nothing if it returns."""
    try:
        function(*arguments, **options)
    except ConductorError as error:
        return error.message
    return ""


def text_of(size):
    """That many bytes in fewer characters, so that the two cannot be mistaken."""
    return "é" * (size // 2) + "x" * (size % 2)


def _holdings(server):
    listings = ("sessions", "crews", "runs", "councils", "plans", "keys")
    held = {name: server.api.get(f"/api/{name}").json()[name] for name in listings}
    return {name: [(each["id"], each.get("name")) for each in held[name]] for name in held}


class Trying(NamedTuple):
    attempt: Callable
    most: int
    names: set[str]  # each of which names the limit
    server: object  # the real one, if it is tried through that

    def is_named(self, words):
        return any(re.search(rf"(?<![\d,]){re.escape(name)}(?!\d)", words) for name in self.names)

    def one_over_is_refused(self):
        if self.server:
            process, held = psutil.Process(self.server.process.pid), _holdings(self.server)
            spent = sum(process.cpu_times()[:2])
        words = self.attempt(self.most + 1)
        assert self.is_named(words), words or "It was accepted"
        if self.server:
            assert sum(process.cpu_times()[:2]) - spent < REFUSAL_CPU_S
            assert _holdings(self.server) == held


def refused(trying):
    """It returns the complaint about something of size `n`."""
    trying.one_over_is_refused()
    assert trying.attempt(trying.most) == ""


def counted(trying):
    """It adds the `n`th, and returns the complaint."""
    assert [trying.attempt(n) for n in range(1, trying.most + 1)] == [""] * trying.most
    trying.one_over_is_refused()


def capped(trying):
    """It offers `n`, and returns how many of them are there."""
    assert [trying.attempt(n) for n in (trying.most, trying.most + 1)] == [trying.most] * 2


def newest(trying):
    """It offers the numbers below `n` in order, and returns those that are there."""
    for n in (trying.most, trying.most + 1):
        assert [*trying.attempt(n)] == [*range(n - trying.most, n)]


def within(trying):
    """It returns whether `n` is treated as within the limit."""
    assert [trying.attempt(n) for n in (trying.most, trying.most + 1)] == [True, False]


def waited(trying):
    """It keeps the product waiting, and returns once that has given up."""
    began = time.monotonic()
    trying.attempt(trying.most)
    assert time.monotonic() - began > 0.95 * trying.most


class Trial(NamedTuple):
    kind: Callable
    what: str
    constant: str  # empty where the code has the figure in place
    function: Callable
    full: bool
    at: int | None  # a setting's value; or a smaller one for the constant, in this process

    @property
    def fixtures(self):
        return [name for name in inspect.signature(self.function).parameters if name != "n"]

    @property
    def is_long(self):
        return self.full or not _STARTING.isdisjoint(self.fixtures)

    def run(self, request):
        limit = dict(rows())[self.what]
        if self.at and self.constant:
            request.getfixturevalue("monkeypatch").setattr(f"conductor.{self.constant}", self.at)
        most = self.at or limit
        names = {str(most), f"{most:,}", *(f"{most / size:g} {u}" for u, size in _UNITS.items())}
        names |= {str(most * 1000)} if self.constant.endswith("_MS") else set()
        fixtures = {name: request.getfixturevalue(name) for name in self.fixtures}
        server = next((getattr(f, "server", f) for f in fixtures.values() if _serves(f)), None)
        names = {limit} if isinstance(limit, str) else names
        self.kind(Trying(lambda n: self.function(n=n, **fixtures), most, names, server))


def _serves(fixture):
    return getattr(getattr(fixture, "server", fixture), "api", None) is not None


class Trials(list):
    def __call__(self, kind, what, constant="", function=None, *, full=False, at=None):
        """Adds one. Without a `function` it is a decorator."""

        def add(function):
            self.append(Trial(kind, what, constant, function, full, at))
            return function

        return add(function) if function else add

    def as_test(self):
        cases = [pytest.param(t, id=t.what, marks=[pytest.mark.full] * t.is_long) for t in self]

        @pytest.mark.parametrize("trial", cases)
        def test(trial, request):
            trial.run(request)

        return test
