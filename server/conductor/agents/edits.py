"""The ways in which our hooks enter an agent's configuration, and leave it again.

Each turns a file's text into the text with our part, or without it. None means no file. A file that
cannot be parsed, or that is someone else's, raises Untouchable.
"""

import json
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, Protocol

from conductor.agents.toml_values import toml

MARK = "Conductor writes this file"
REPORTING, COMMONS = ("notify", "--hook"), ("commons", "hook")  # how our hooks' commands begin
_BEGIN, _END = "# >>> conductor", "# <<< conductor"
# Line by line: an agent that edits its own config puts new things between the two marks.
_OUR_LINES = re.compile(rf'(?m)^(?:{_BEGIN}(?:\n\w+ = .*"notify", "--hook".*)?|{_END})(?:\n|\Z)')


class Untouchable(Exception):
    """Its message completes a sentence that begins with the file's name."""


class Edit(Protocol):
    @property
    def snippet(self) -> str: ...

    @property
    def blank(self) -> str | None:
        """The text of such a file with nothing in it. None if it has no use without our part."""

    def added_to(self, text: str | None) -> str: ...
    def removed_from(self, text: str) -> str | None: ...


def _is_our_command(value: object, binary: str, *verbs: tuple[str, str]) -> bool:
    """A `conductor-dev` or the like is left to whoever put it there."""
    try:
        words = shlex.split(value) if isinstance(value, str) else []
    except ValueError:
        return False
    program = words[0] if tuple(words[1:3]) in verbs else ""
    return program == binary or PurePath(program).name == "conductor"


def _commands(value: object) -> list[object]:
    """The commands anywhere in a piece of hook configuration."""
    if isinstance(value, dict):
        own = [value[key] for key in ("command", "bash") if key in value]
        return own or _commands(list(value.values()))
    return [c for item in value for c in _commands(item)] if isinstance(value, list) else []


def _parse_json(text: str) -> dict[str, Any]:
    try:
        document = json.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise Untouchable(f"is not valid JSON ({error})") from None
    if not isinstance(document, dict):
        raise Untouchable("does not hold a JSON object")
    return document


@dataclass
class OwnFile:
    """A file that is wholly ours: it bears our mark, or is JSON with no command but ours."""

    snippet: str
    binary: str
    blank = None

    def added_to(self, text: str | None) -> str:
        if text is not None and not self._is_ours(text):
            raise Untouchable("is your own")
        return self.snippet

    def removed_from(self, text: str) -> str | None:
        return None if self._is_ours(text) else text

    def _is_ours(self, text: str) -> bool:
        if MARK in text or text == self.snippet:
            return True
        try:
            commands = _commands(_parse_json(text))
        except Untouchable:
            return False
        return bool(commands) and all(_is_our_command(c, self.binary, REPORTING) for c in commands)


@dataclass
class MergedJson:
    """Our entries in the lists of a JSON file. Other values are set only where there is none."""

    document: dict[str, Any]
    binary: str
    verb: tuple[str, str] = REPORTING
    blank = "{}\n"

    @property
    def snippet(self) -> str:
        return json.dumps(self.document, indent=2) + "\n"

    def added_to(self, text: str | None) -> str:
        document = _parse_json(text or "")
        self._merge(document, self.document)
        return _written_like(text or "", document)

    def removed_from(self, text: str) -> str | None:
        document = _parse_json(text)
        self._strip(document)
        return _written_like(text, document)

    def _merge(self, theirs: dict[str, Any], ours: dict[str, Any]) -> None:
        for key, value in ours.items():
            present = theirs.setdefault(key, value)
            if isinstance(value, dict | list) and type(present) is not type(value):
                raise Untouchable(f'has a "{key}" of an unusual shape')
            if isinstance(value, dict):
                self._merge(present, value)
            elif isinstance(value, list):
                place = next((n for n, e in enumerate(present) if self._is_ours(e)), len(present))
                others = [entry for entry in present if not self._is_ours(entry)]
                theirs[key] = [*others[:place], *value, *others[place:]]

    def _strip(self, table: dict[str, Any]) -> None:
        """Take our entries out, and whatever that leaves empty."""
        for key, value in list(table.items()):
            if isinstance(value, dict) and value:
                self._strip(value)
            elif isinstance(value, list) and value:
                value[:] = [entry for entry in value if not self._is_ours(entry)]
            else:
                continue
            if not value:
                del table[key]

    def _is_ours(self, entry: object) -> bool:
        commands = _commands(entry)
        return bool(commands) and all(_is_our_command(c, self.binary, self.verb) for c in commands)


class SharedJson(MergedJson):
    """The same, and the file goes when nothing else is left in it."""

    def removed_from(self, text: str) -> str | None:
        rest = super().removed_from(text)
        return rest if rest == text or _parse_json(rest or "") else None


class OwnJson(SharedJson):
    """A file with no command but ours, though some may be the commons'."""

    def added_to(self, text: str | None) -> str:
        commands = _commands(_parse_json(text or ""))
        if not all(_is_our_command(c, self.binary, REPORTING, COMMONS) for c in commands):
            raise Untouchable("is your own")
        return super().added_to(text)


def _written_like(text: str, document: dict[str, Any]) -> str:
    if document == _parse_json(text):
        return text
    indent = re.search(r"(?m)^[ \t]+", text)
    return json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"


@dataclass
class TomlKey:
    """Our command, as a top-level key in a marked block.

    It goes first, since a table's keys never end.
    """

    key: str
    command: list[str]
    blank = ""

    @property
    def snippet(self) -> str:
        return f"{_BEGIN}\n{self._line(self.command)}{_END}\n"

    def added_to(self, text: str | None) -> str:
        text = text or ""
        if (theirs := self._theirs(text)) is None:
            current = f"{_BEGIN}\n{self._line(self.command)}" in text
            return text if current else self.snippet + _OUR_LINES.sub("", text)
        if isinstance(theirs, list) and theirs[: len(self.command)] == self.command:
            return text
        raise Untouchable(f"has a {self.key} of your own")

    def shared_with(self, text: str) -> str | None:
        """The line that runs the user's command after ours, if the file has one of theirs.

        It has no marks, so that neither an install nor an uninstall ever takes theirs away.
        """
        theirs = self._theirs(text)
        if not (isinstance(theirs, list) and all(isinstance(word, str) for word in theirs)):
            return None
        if tuple(theirs[1:3]) == REPORTING:  # ours already, though maybe an older one
            return self._line([*self.command, *theirs[len(self.command) :]])
        return self._line([*self.command, *(["--then", json.dumps(theirs)] if theirs else [])])

    def _theirs(self, text: str) -> object:
        try:
            return tomllib.loads(_OUR_LINES.sub("", text)).get(self.key)
        except tomllib.TOMLDecodeError as error:
            raise Untouchable(f"is not valid TOML ({error})") from None

    def _line(self, command: list[str]) -> str:
        return f"{self.key} = {toml(command)}\n"

    def removed_from(self, text: str) -> str | None:
        return _OUR_LINES.sub("", text) or (None if text else text)


@dataclass
class MarkedBlock:
    """Our paragraphs in a Markdown file: at its end, or wherever they have been moved to."""

    name: str
    text: str
    blank = ""

    @property
    def snippet(self) -> str:
        return f"<!-- {self.name}: begin -->\n{self.text}<!-- {self.name}: end -->\n"

    def added_to(self, text: str | None) -> str:
        before, after = self._around(text or "") or (f"{text}\n" if text else "", "")
        return before + self.snippet + after

    def removed_from(self, text: str) -> str | None:
        if not (parts := self._around(text)):
            return text
        before, after = parts
        return (before + after if after else before.removesuffix("\n")) or None

    def _around(self, text: str) -> tuple[str, str] | None:
        before, *marked = re.split(rf"<!-- {self.name}: (begin|end) -->\n?", text)
        if marked[::2] not in ([], ["begin", "end"]):
            raise Untouchable(f'has "{self.name}" marks that are not one pair')
        return (before, marked[-1]) if marked else None
