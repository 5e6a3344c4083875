"""Whose a file is: Conductor's, git's, a secret, or anyone's. One survey serves one request."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from conductor.errors import Forbidden
from conductor.paths import absolute
from conductor.workspace.files import names
from conductor.workspace.files.fence import Place
from conductor.workspace.worktrees import FOLDER

MAX_SEARCHED_FOR_LINKS = 50_000  # of Conductor's own files, for another name of one

_WORKTREES = f"/{FOLDER}/worktrees"  # work, even where that folder is a data directory too

Identity = tuple[int, int]


def identity(facts: os.stat_result) -> Identity:
    return facts.st_dev, facts.st_ino


class Spot(NamedTuple):
    """What is known of one path. Whatever is below it inherits that."""

    folded: str = ""  # the absolute path
    own: bool = False
    repository: bool = False  # part of a .git, whatever that is called
    git_setting: bool = False
    secret: bool = False


class Survey:
    def __init__(self, root: Path, places: set[Place], view_only: bool) -> None:
        self.root = os.path.realpath(root)
        self._view_only = view_only
        self._places = places
        self._aliases: dict[Identity, str] = {}  # for mounts and hard links
        self._own_files: dict[int, set[Identity] | None] = {}
        self._own = {self._mark(place.path) for place in places}
        self._copied = [
            (self._mark(place.path.parent), names.fold(place.path.name))
            for place in places
            if place.with_copies
        ]
        tops = [top for top in (root, *root.parents) if os.path.lexists(top / ".git")]
        self._repositories = self._behind_links(tops, (".git", ".git/config"))
        self._git_settings: set[str] = set()
        self._secrets: set[str] = set()
        if view_only:
            home = absolute("~")
            self._git_settings = self._behind_links([home], names.GIT_SETTINGS)
            if config_home := os.environ.get("XDG_CONFIG_HOME"):
                self._git_settings |= self._behind_links([absolute(config_home)], ["git"])
            self._secrets = self._behind_links([home], names.SECRETS)
            self._secrets |= self._behind_links([root], [".env"])

    def folder(self, above: Spot, name: str, path: str, fd: int | None = None) -> Spot:
        """The folder `name`, which is at `path`, from `fd` if there is one. It need not exist."""
        facts = _stat(path, fd)
        spot = self._below(above, name, facts)
        if spot.folded.endswith(_WORKTREES):
            spot = spot._replace(own=spot.folded in self._own)
        if _is_repository(path, fd) if facts else spot.folded.endswith(".git"):
            return spot._replace(repository=True)
        if above.repository and "/.git/" not in f"{spot.folded}/" and _stat(f"{path}/.git", fd):
            return spot._replace(repository=False)  # a worktree inside its bare repository
        return spot

    def file(self, above: Spot, name: str, facts: os.stat_result | None = None) -> Spot:
        spot = self._below(above, name, facts)
        if names.is_backup(names.fold(name)):
            return spot._replace(own=True)
        for folder, original in self._copied:
            if folder == above.folded and original in names.fold(name):
                return spot._replace(own=True)
        return spot

    def refusal(self, spot: Spot) -> Forbidden | None:
        if spot.own:
            return _own_file()
        if self._view_only and (spot.repository or spot.git_setting):
            return Forbidden("file_denied", "git's files are for controllers.")
        if self._view_only and spot.secret:
            return secret_file()
        return None

    def require(self, spot: Spot) -> None:
        if refusal := self.refusal(spot):
            raise refusal

    def require_other_names(self, facts: os.stat_result) -> None:
        """Of a file with hard links. Those cannot be listed, only looked for."""
        if self._view_only:
            words = "This file has other names (hard links), so it is for controllers."
            raise Forbidden("file_denied", words)
        if facts.st_dev not in self._own_files:
            self._own_files[facts.st_dev] = self._search(facts.st_dev)
        if (found := self._own_files[facts.st_dev]) is None:
            words = "This file has other names (hard links), and one may be Conductor's own."
            raise Forbidden("file_denied", words)
        if identity(facts) in found:
            raise _own_file()

    def _search(self, device: int) -> set[Identity] | None:
        """Conductor's own files on a device, or None if they are too many."""
        waiting = [str(place.path) for place in self._places]
        for folder in {place.path.parent for place in self._places if place.with_copies}:
            above = Spot(self._mark(folder))
            waiting += [path for path in _inside(str(folder)) if self._is_copy(above, path)]
        found: set[Identity] = set()
        for _ in range(MAX_SEARCHED_FOR_LINKS):
            if not waiting:
                return found
            facts = _stat(path := waiting.pop())
            if facts and facts.st_dev == device and not path.endswith(_WORKTREES):
                found.add(identity(facts))
                waiting += _inside(path) if stat.S_ISDIR(facts.st_mode) else []
        return None if waiting else found

    def _is_copy(self, above: Spot, path: str) -> bool:
        return self.file(above, os.path.basename(path)).own and os.path.isfile(path)

    def _below(self, above: Spot, name: str, facts: os.stat_result | None) -> Spot:
        name = names.fold(name)
        path = f"{above.folded}/{name}"
        alias = self._aliases.get(identity(facts), path) if facts else path
        git_setting, secret = above.git_setting, above.secret
        if self._view_only:
            original = names.original(name)
            git_setting |= alias in self._git_settings
            git_setting |= names.is_git_setting(above.folded, original)
            secret |= alias in self._secrets or names.is_secret(above.folded, original)
        own = above.own or alias in self._own or path in self._own
        repository = above.repository or name == ".git" or alias in self._repositories
        return Spot(alias, own, repository, git_setting, secret)

    def _behind_links(self, folders: Iterable[Path], ends: Iterable[str]) -> set[str]:
        paths = (f"{folder}/{end}" for folder in folders for end in ends)
        return {self._mark(os.path.realpath(path)) for path in paths if os.path.exists(path)}

    def _mark(self, path: str | Path) -> str:
        """The folded path by which it is known from now on, however it is reached."""
        folded = "/".join(map(names.fold, str(path).rstrip("/").split("/")))
        facts = _stat(str(path))
        return self._aliases.setdefault(identity(facts), folded) if facts else folded


def secret_file() -> Forbidden:
    return Forbidden("file_denied", "Files that usually hold secrets are for controllers.")


def _own_file() -> Forbidden:
    return Forbidden("file_denied", "Conductor never serves its own data and settings.")


def _is_repository(path: str, fd: int | None) -> bool:
    """By what it holds, as git itself decides."""
    marks = ("objects", "commondir")
    return bool(_stat(f"{path}/HEAD", fd)) and any(_stat(f"{path}/{mark}", fd) for mark in marks)


def _stat(path: str, fd: int | None = None) -> os.stat_result | None:
    try:
        return os.stat(path, dir_fd=fd, follow_symlinks=False)
    except (OSError, ValueError):
        return None


def _inside(path: str) -> list[str]:
    try:
        return [os.path.join(path, name) for name in os.listdir(path)]
    except OSError:
        return []
