"""Telling agents of the commons in their own files, and undoing that. These calls block."""

import os
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from conductor.agents import adapters, hook_files
from conductor.agents.edits import COMMONS, Edit, MarkedBlock, OwnFile, SharedJson
from conductor.agents.installing import Result, change_file, holds, place, take_out
from conductor.paths import absolute, shipped


class Enlistment:
    """What the adapters want in one checkout, or in a home directory. Paths are relative to it."""

    def __init__(self, binary: str, top: Path, *, in_project: bool) -> None:
        self.in_project = in_project
        self._binary = binary
        self._top = top
        self._folders: dict[Path, list[Path]] = {}  # those that each file needs, innermost first
        self._blocks: dict[Path, Edit] = {}
        self._hooks: dict[Path, Edit] = {}
        for self._adapter in map(adapters.load, adapters.NAMES):
            self._adapter.enlist(self)

    # For the adapters

    def hook(self, moment: str) -> str:
        return hook_files.commons_hook(self._binary, moment)

    def instruct(self, path: str) -> None:
        text = (shipped("hooks") / "commons/instructions.md").read_text()
        self._blocks[self._place(path)] = MarkedBlock("conductor commons", text)

    def merge(self, path: str, document: dict[str, Any]) -> None:
        self._hooks[self._place(path)] = SharedJson(document, self._binary, COMMONS)

    def plugin(self, path: str, name: str) -> None:
        text = hook_files.filled(name, [self._binary])
        self._hooks[self._place(path)] = OwnFile(text, self._binary)

    def _place(self, path: str) -> Path:
        file = self._top / path if self.in_project else place(self._adapter, self._top, path)
        variable, _ = self._adapter.moved_by
        # An agent may refuse to start if the folder that its variable names is missing.
        given = {self._top, absolute(os.environ.get(variable) or str(self._top))}
        self._folders[file] = list(takewhile(lambda folder: folder not in given, file.parents))
        return file

    # For the command

    def add(self, *, hooks: bool) -> Result:
        result = Result()
        for path, edit in self._edits(hooks=hooks).items():
            if problem := change_file(path, edit.added_to, result):
                result.left.append((problem, edit.snippet))
        return result

    def remove(self, *, hooks: bool) -> Result:
        result = Result()
        for path, edit in self._edits(hooks=hooks).items():
            if problem := take_out(path, edit, result):
                result.left.append((problem, ""))
        for path in result.changed:
            with suppress(OSError):  # at the first that holds something else
                for folder in self._folders[path]:
                    folder.rmdir()
        return result

    def present(self) -> tuple[list[Path], list[Path]]:
        """The files that have the instructions, and those that have the hooks."""
        blocks, hooks = (
            [path for path, edit in edits.items() if holds(path, edit)]
            for edits in (self._blocks, self._hooks)
        )
        return blocks, hooks

    def _edits(self, *, hooks: bool) -> dict[Path, Edit]:
        return self._blocks | self._hooks if hooks else self._blocks
