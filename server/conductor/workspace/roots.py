"""Where sessions may start, and completing the path of such a directory. These calls block."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from conductor.errors import Forbidden, Invalid
from conductor.paths import abbreviate, absolute
from conductor.settings import Settings
from conductor.text import readable
from conductor.workspace import git

MAX_COMPLETIONS = 50
MAX_ENTRIES_READ = 20_000


class Completion(NamedTuple):
    path: str
    git: git.Kind | None


class Roots:
    def __init__(self, settings: Settings) -> None:
        home, here = absolute("~").resolve(), Path.cwd()
        # A service starts in /, and that is no decision to open the whole machine.
        defaults = [home] if here == here.parent else [home, here]
        self.roots = list(dict.fromkeys(settings.allowed_roots or defaults))
        self.default = settings.default_cwd or (here if self.allows(here) else self.roots[0])
        self.configured = bool(settings.allowed_roots)
        self._browse_anywhere = settings.paths.browse == "any"
        if not self.allows(self.default):
            raise Invalid("bad_setting", f'"defaultCwd": {self._outside(self.default).message}')

    def allows(self, resolved: Path) -> bool:
        return any(resolved.is_relative_to(root) for root in self.roots)

    def require_inside(self, resolved: Path) -> None:
        if not self.allows(resolved):
            raise self._outside(resolved)

    def directory(self, text: str, *, anywhere: bool = False) -> Path:
        """The directory that `text` names, with links followed. Empty means the default."""
        path = self.resolved(text)
        if not anywhere:
            self.require_inside(path)
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for some names)
            raise Invalid("cwd_missing", f"{path} is not a directory. Create it, or pick another.")
        if str(path) != (shown := readable(str(path))):
            raise Invalid("cwd_missing", f"The name {shown} is not UTF-8. Rename the directory.")
        if not os.access(path, os.X_OK):
            raise Invalid("cwd_missing", f"The server's user may not enter {path}.")
        return path

    def complete(self, text: str) -> list[Completion]:
        """The directories whose path begins with `text`. Hidden ones come once the dot is typed."""
        if not text:
            return [_completion(root) for root in self.roots]
        head, slash, start = ("~/" if text == "~" else text).rpartition("/")
        parent = self.resolved(head + slash)
        if self._browse_anywhere or self.allows(parent):
            found = [path for path in _subdirectories(parent, start) if self._may_show(path)]
        else:
            typed = f"{parent}/{start}".replace("//", "/")
            found = [root for root in self.roots if str(root).startswith(typed)]
            if not found:
                raise self._outside(parent / start)
        return [_completion(path) for path in found[:MAX_COMPLETIONS]]

    def _may_show(self, path: Path) -> bool:
        return self._browse_anywhere or not path.is_symlink() or self.allows(path.resolve())

    def resolved(self, text: str) -> Path:
        try:
            return Path(os.path.realpath(self.default / os.path.expanduser(text)))  # noqa: PTH111
        except ValueError:
            raise Invalid("cwd_missing", "That path has a character that no path can.") from None

    def _outside(self, path: Path) -> Forbidden:
        return Forbidden(
            "cwd_not_allowed",
            f"{path} is outside the allowed roots ({', '.join(map(str, self.roots))}). "
            "Pick a directory inside them, or add it to allowedRoots.",
        )


def _subdirectories(parent: Path, start: str) -> list[Path]:
    names = []
    with suppress(OSError), os.scandir(parent) as entries:
        for entry in islice(entries, MAX_ENTRIES_READ):
            hidden = entry.name.startswith(".") and not start
            if not hidden and entry.name.isprintable() and entry.name.startswith(start):
                with suppress(OSError):
                    names += [entry.name] if entry.is_dir() else []
    return [parent / name for name in sorted(names, key=str.casefold)]


def _completion(path: Path) -> Completion:
    return Completion(abbreviate(path), git.kind(path))
