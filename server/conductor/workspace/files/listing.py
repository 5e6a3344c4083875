"""What is in a folder, and where a file is. What may not be read is not named either."""

import os
import stat
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from conductor.errors import ConductorError
from conductor.protocol import Message
from conductor.workspace.files.names import caseless
from conductor.workspace.files.policy import Folder, Policy, explained
from conductor.workspace.files.survey import Identity, Survey, identity

MAX_ENTRIES = 2000
MAX_SORTED_ENTRIES = 200_000
MAX_FOUND = 200
MAX_MATCHES = 20_000
NOT_SEARCHED = (".git", "node_modules")


def entries(policy: Policy, path: str) -> Message:
    survey = policy.survey()
    with policy.open_folder(path, survey) as folder, explained(path), os.scandir(folder.fd) as scan:
        ranked = sorted(
            (not _is_folder(entry), entry.name.casefold(), entry.name)
            for entry in islice(scan, MAX_SORTED_ENTRIES)
        )
        shown = filter(None, (_entry(policy, survey, folder, name) for *_, name in ranked))
        listed = list(islice(shown, MAX_ENTRIES))
        more = bool(next(shown, None) or next(scan, None))
    listed.sort(key=lambda entry: entry["kind"] != "folder")  # a refused link is no folder
    return {"entries": listed, "more": more}


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:
        return False


def _entry(policy: Policy, survey: Survey, folder: Folder, name: str) -> Message | None:
    try:
        facts = os.lstat(name, dir_fd=folder.fd)
    except OSError:
        return None
    if stat.S_ISDIR(facts.st_mode):
        spot = survey.folder(folder.spot, name, name, folder.fd)
    else:
        spot = survey.file(folder.spot, name, facts)
    if survey.refusal(spot):
        return None
    if link := stat.S_ISLNK(facts.st_mode):
        with suppress(ConductorError, OSError):
            target = policy.resolve(f"./{folder.path}/{name}", survey=survey)
            facts = os.lstat(f"{survey.root}/{target}")
    kind = {stat.S_IFDIR: "folder", stat.S_IFREG: "file"}.get(stat.S_IFMT(facts.st_mode), "other")
    size = facts.st_size if kind == "file" else 0
    return {"name": name, "kind": kind, "size": size, "link": link}


def find(policy: Policy, query: str, deadline: float) -> Message:
    """Files whose path has every word. `deadline` is on the monotonic clock."""
    if not (words := caseless(query).split()):
        return {"paths": [], "more": False}
    survey, more = policy.survey(), False
    matches: list[tuple[tuple[int, ...], str]] = []
    for folder, entry in _everything(policy, survey):
        if more := time.monotonic() > deadline or len(matches) >= MAX_MATCHES:
            break
        path = f"{folder.path}/{entry.name}" if folder.path else entry.name
        folded = caseless(path)
        if all(word in folded for word in words) and _is_file(policy, survey, folder, entry):
            matches.append((_rank(folded, words), path))
    paths = [path for _, path in sorted(matches)[:MAX_FOUND]]
    return {"paths": paths, "more": more or len(matches) > MAX_FOUND}


def _is_file(policy: Policy, survey: Survey, folder: Folder, entry: os.DirEntry[str]) -> bool:
    shown = None if _is_folder(entry) else _entry(policy, survey, folder, entry.name)
    return bool(shown and shown["kind"] == "file")


def _rank(path: str, words: list[str]) -> tuple[int, ...]:
    name, ends = path.rpartition("/")[2], [word.rpartition("/")[2] for word in words]
    return (
        sum(end not in name for end in ends),
        not {name, name.partition(".")[0]}.intersection(ends),
        not name.startswith(tuple(ends)),
        path.count("/"),
        len(path),
    )


def _everything(policy: Policy, survey: Survey) -> Iterator[tuple[Folder, os.DirEntry[str]]]:
    """The shallowest first, and through no link."""
    with policy.open_folder("", survey) as root:
        waiting = deque([(root.path, root.spot, identity(os.fstat(root.fd)))])
        while waiting:
            path, spot, expected = waiting.popleft()
            with suppress(OSError), _reopened(root, path, expected) as fd, os.scandir(fd) as scan:
                folder = Folder(fd, path, spot)
                for entry in scan:
                    if (name := entry.name) in NOT_SEARCHED:
                        continue
                    yield folder, entry
                    if entry.is_dir(follow_symlinks=False):
                        with suppress(OSError):
                            which = identity(entry.stat(follow_symlinks=False))
                            if not survey.refusal(below := survey.folder(spot, name, name, fd)):
                                waiting.append((os.path.join(path, name), below, which))


@contextmanager
def _reopened(root: Folder, path: str, expected: Identity) -> Iterator[int]:
    """A folder that has been judged, unless its path has come to lead to another."""
    fd = os.open(path or ".", os.O_RDONLY | os.O_DIRECTORY, dir_fd=root.fd)
    try:
        if identity(os.fstat(fd)) != expected:
            raise FileNotFoundError(path)
        yield fd
    finally:
        os.close(fd)


def locate(policy: Policy, paths: list[str]) -> list[str | None]:
    survey = policy.survey()

    def file_at(path: str) -> str | None:
        with suppress(ConductorError):
            found = policy.resolve(path, survey=survey)
            return found if os.path.isfile(f"{survey.root}/{found}") else None
        return None

    def in_a_diff(path: str) -> str | None:
        return file_at(path[2:]) if path.startswith(("a/", "b/")) else None

    return [file_at(path) or in_a_diff(path) for path in paths]
