"""One side of a diff: a file as a commit has it, or a link or a submodule as it is on disk."""

import os
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from conductor.errors import Invalid
from conductor.workspace.files import contents
from conductor.workspace.files.policy import MAX_PATH_BYTES, Policy, quoted
from conductor.workspace.repository.changes import Kind, kind_of
from conductor.workspace.repository.checkout import Checkout, head_of
from conductor.workspace.repository.history import commit_by_id
from conductor.workspace.repository.running import Command, GitFailed


class Blob(NamedTuple):
    kind: Kind
    data: bytes  # perhaps only the beginning
    size: int


def name_of(root: Path, path: str) -> str:
    """As git has it. No link is followed, since a commit's links are not those on disk."""
    name = PurePosixPath(path)
    name = name.relative_to(root) if name.is_relative_to(root) else name
    with suppress(UnicodeEncodeError):
        below = name.parts and not name.is_absolute() and ".." not in name.parts
        if below and "\0" not in path and len(os.fsencode(name)) <= MAX_PATH_BYTES:
            return str(name)
    raise Invalid("bad_path", f"{quoted(path[:200])} is not a path below the working directory.")


def at(policy: Policy, commit_id: str, path: str) -> Blob | None:
    """None if the commit has no such file."""
    with Checkout.around(policy.root).reading() as git:
        commit = commit_by_id(git, commit_id)
        entries = git.items("ls-tree", "-z", commit.id, "--", f":(literal){path}")
        heads = [head for head, _, name in (e.partition("\t") for e in entries) if name == path]
        match heads[0].split() if heads else []:
            case [_, "commit", pinned]:
                return _submodule(pinned)
            case [mode, "blob", blob_id]:
                data, size = _contents(git, blob_id, path)
                policy.require_contents(data)
                return Blob(kind_of(mode), data, size)
    return None


def on_disk(policy: Policy, path: str) -> Blob | None:
    """As git would store it. None unless it is a link or a submodule."""
    above, _, name = path.rpartition("/")
    with policy.open_folder(above, policy.survey()) as folder, suppress(OSError):
        target = os.readlink(os.fsencode(name), dir_fd=folder.fd)
        return Blob("link", target, len(target))
    inside = policy.root / policy.resolve(path)
    pinned = inside != policy.root and os.path.lexists(inside / ".git") and head_of(inside)
    return _submodule(pinned) if pinned else None


def _submodule(commit_id: str) -> Blob:
    """In the words of git's own diff."""
    text = f"Subproject commit {commit_id}\n".encode()
    return Blob("submodule", text, len(text))


def _contents(git: Command, blob_id: str, path: str) -> tuple[bytes, int]:
    try:
        size = int(git.run("cat-file", "-s", blob_id))
    except GitFailed as failure:
        words = "This version is not in the repository, and a partial clone's are not fetched."
        raise GitFailed(words, failure.said) from None
    data = git.run("cat-file", "blob", blob_id, first=contents.MAX_TEXT_BYTES)
    if len(data) < size <= contents.MAX_IMAGE_BYTES and contents.image_type(path, data):
        data = git.run("cat-file", "blob", blob_id)
    return data, size
