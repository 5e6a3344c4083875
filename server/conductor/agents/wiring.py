"""One launch's command line and environment, while an adapter works on them. These calls block."""

import json
import shlex
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from conductor.agents.hook_files import HookFiles, commons_hook, hook_argv
from conductor.errors import Invalid
from conductor.json_files import read_json
from conductor.paths import absolute
from conductor.workspace import git


@dataclass
class Wiring:
    """A method that reads the user's configuration raises Invalid if it cannot be parsed."""

    adapter: str
    hooks: HookFiles
    folder: Path  # the session's own
    cwd: Path
    version: str  # of the agent's program, if known
    yolo: bool
    mcp: bool
    env: dict[str, str]
    command: list[str]  # the catalog's
    args: list[str]  # the user's
    tool_events: bool = False
    ours: list[str] = field(default_factory=list)  # what goes between the two
    files: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the session's activity

    @property
    def binary(self) -> str:
        return self.hooks.binary

    @property
    def home(self) -> Path:
        return absolute(self.env.get("HOME", "~"))

    @cached_property
    def repository(self) -> str:
        """The main checkout that the directory belongs to, or the directory itself."""
        return str(git.main_checkout(self.cwd) or self.cwd)

    def config_folder(self, variable: str, usual: str) -> str:
        """Where the agent keeps its configuration, given its adapter's `moved_by`."""
        return self.env.get(variable) or str(self.home / usual)

    # What we add

    def hook_argv(self, event: str = "", *, then: list[str] | None = None) -> list[str]:
        """`then` is the user's own command, which gets the same payload."""
        argv = hook_argv(self.binary, self.adapter, event, unless_wired=False)
        return [*argv, "--then", json.dumps(then)] if then else argv

    def hook(self, event: str = "", *, then: str = "") -> str:
        """The same, for a shell."""
        return shlex.join(self.hook_argv(event, then=["/bin/sh", "-c", then] if then else None))

    def commons_hook(self, moment: str) -> str:
        return commons_hook(self.binary, moment)

    def shipped(self, name: str) -> Path:
        return self.hooks.folder / name

    def file(self, name: str, text: str) -> str:
        """A private file that goes with the session. Returns its path."""
        self.files[name] = text
        return str(self.folder / name)

    # What the user gave

    def has(self, flag: str) -> bool:
        return flag in (*self.command, *self.args)

    def last_value(self, *flags: str, beginning: str = "", default: str = "") -> str:
        found = [v for w in (self.command, self.args) for _, v in _options(w, flags, beginning)]
        return found[-1] if found else default

    def drop(self, *flags: str, beginning: str = "") -> None:
        for words in (self.command, self.args):
            for place, _ in reversed(list(_options(words, flags, beginning))):
                del words[place]

    def read_json(self, source: str, what: str) -> dict[str, Any]:
        """An object given as JSON, or as the name of a file."""
        if not source.lstrip().startswith("{"):
            return read_json(self.cwd / source)
        try:
            return dict(json.loads(source))
        except ValueError as error:
            raise Invalid("bad_setting", f"{what} is not valid JSON: {error}.") from None

    def read_json_if_sound(self, path: str) -> dict[str, Any]:
        """For a file that the agent itself ignores unless it can parse it."""
        try:
            return read_json(self.cwd / path)
        except Invalid:
            return {}

    def read_toml(self, path: str) -> dict[str, Any]:
        try:
            return self.parse_toml(Path(path).read_text("utf-8-sig"), path)
        except FileNotFoundError:
            return {}
        except (OSError, UnicodeError) as error:
            raise Invalid("bad_setting", f"Cannot read {path}: {error}.") from None

    def parse_toml(self, text: str, what: str) -> dict[str, Any]:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise Invalid("bad_setting", f"{what} is not valid TOML: {error}.") from None


def _options(
    words: list[str], flags: tuple[str, ...], beginning: str
) -> Iterator[tuple[slice, str]]:
    """Each `--flag value` and `--flag=value` whose value has this beginning, and its place."""
    for index, word in enumerate(words):
        if word == "--":
            return
        flag, equals, value = word.partition("=")
        if flag in flags and (equals or index + 1 < len(words)):
            value = value if equals else words[index + 1]
            if value.replace(" ", "").startswith(beginning):
                yield slice(index, index + (1 if equals else 2)), value
