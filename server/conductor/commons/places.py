"""From a directory to its checkout, and to the repository whose commons that checkout shares."""

import asyncio
import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from conductor.commons.repositories import Repositories, Repository
from conductor.errors import ConductorError, Invalid, NotFound
from conductor.text import readable
from conductor.workspace.git import Git

MAX_REMEMBERED = 1000


class Place(NamedTuple):
    repo: str
    name: str  # the repository's
    checkout: str  # empty for a caller who names the repository, and so is in none of them
    root: str


class _Traits(NamedTuple):
    """What git says of a checkout."""

    id: str
    home: str  # the git directory that all its worktrees share
    head: str  # empty before the first commit
    refs: tuple[int, ...] | None


class _Known(NamedTuple):
    repo: str
    home: str
    stamp: tuple[int, ...]
    refs: tuple[int, ...] | None  # their stamp, until the first commit, which will change its id


def short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]


def bare_origin(url: str) -> str:
    """The same for each way of reaching one repository, such as ssh and https."""
    address, had_scheme = re.subn(r"^[a-z][a-z0-9+.-]*://", "", url.strip().lower())
    address = re.sub(r"^[^/]*@", "", address)
    address = re.sub(r"^([^/:]+):\d+/" if had_scheme else r"^([^/:]+):/?", r"\1/", address)
    return address.rstrip("/").removesuffix(".git")


def top_of(directory: str) -> str:
    """Blocks. Without running git, since every command asks."""
    with suppress(ValueError):
        real = Path(os.path.realpath(directory))
        for folder in (real, *real.parents):
            if os.path.lexists(folder / ".git"):
                return str(folder)
    raise _no_repository(directory)


class Places:
    def __init__(self, repositories: Repositories) -> None:
        self._repositories = repositories
        self._known: dict[str, _Known] = {}
        self._settling = asyncio.Lock()

    async def locate(self, directory: str | Path) -> Place:
        """Raises NotFound outside a repository."""
        root, known = await asyncio.to_thread(self._recall, str(directory))
        if not (known and (repository := self._repositories.find(known.repo))):
            repository = await self._learn(root)
        return Place(repository.id, repository.name, short_hash(root), root)

    def named(self, repo: str) -> Place:
        repository = self._repositories.get(repo)
        return Place(repository.id, repository.name, "", repository.root)

    def _recall(self, directory: str) -> tuple[str, _Known | None]:
        known = self._known.get(root := top_of(directory))
        if not known or known.stamp != _stamp(root, known.home):
            return root, None
        return root, known if known.refs is None or known.refs == _refs_stamp(known.home) else None

    async def _learn(self, root: str) -> Repository:
        if root != (shown := readable(root)):
            raise Invalid("bad_path", f"The name {shown} is not UTF-8. Rename it.")
        traits = await asyncio.to_thread(_traits, root)
        stamp = await asyncio.to_thread(_stamp, root, traits.home)
        async with self._settling:
            repository = await self._settle(root, traits)
        if len(self._known) >= MAX_REMEMBERED:
            self._known.clear()
        self._known[root] = _Known(repository.id, traits.home, stamp, traits.refs)
        return repository

    async def _settle(self, root: str, traits: _Traits) -> Repository:
        """A repository that gets a first commit or another origin keeps its commons."""
        repository = self._repositories.find(traits.id)
        for other in [] if repository else list(self._repositories):
            witness = other.homes.get(traits.home)
            if witness is not None and await asyncio.to_thread(_has_commit, root, witness):
                repository = other
                other.later_ids.append(traits.id)
                break
        if not repository:
            home = Path(traits.home)
            top = home.parent if home.name == ".git" else Path(root)
            repository = Repository(traits.id, top.name or "/", str(top))
        repository.homes[traits.home] = traits.head
        await self._repositories.put(repository)
        return repository


def _traits(root: str) -> _Traits:
    git = Git(Path(root))
    try:
        home = git.run("rev-parse", "--git-common-dir")
    except ConductorError as error:
        raise NotFound("no_repository", " ".join(error.message.split())) from None
    home = os.path.realpath(Path(root, home))
    refs, head = _refs_stamp(home), git.commit_of("HEAD")
    origin = git.attempt("config", "--get", "remote.origin.url")[1]
    if origin.startswith("."):  # two repositories may each have a ../upstream
        origin = os.path.normpath(Path(home).parent / origin)
    if origin:
        basis = bare_origin(origin)
    else:
        basis = git.run("rev-list", "--max-parents=0", "--first-parent", head) if head else home
    return _Traits(short_hash(basis), home, head, None if head else refs)


def _has_commit(root: str, commit: str) -> bool:
    return not commit or bool(Git(Path(root)).commit_of(commit))


def _stamp(root: str, home: str) -> tuple[int, ...]:
    """Differs once the origin may have changed, or another repository has taken the folder."""
    try:
        return Path(root, ".git").lstat().st_ino, Path(home, "config").stat().st_ctime_ns
    except OSError:
        return ()


def _refs_stamp(home: str) -> tuple[int, ...]:
    """Differs once a branch has been made or checked out, in either of git's formats."""
    stamps = []
    for name in ("HEAD", "refs/heads", "reftable"):
        with suppress(OSError):
            stamps.append(Path(home, name).stat().st_ctime_ns)
    return tuple(stamps)


def _no_repository(directory: str) -> NotFound:
    words = "is not in a git repository. Go to one, or run `git init`."
    return NotFound("no_repository", f"{directory} {words}")
