"""Saving in one step: a draft is written beside the file, and then takes its name."""

import os
import secrets
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from conductor.errors import Forbidden, NotFound, TooLarge
from conductor.workspace.files.contents import MAX_TEXT_BYTES, Contents
from conductor.workspace.files.names import DRAFT_SUFFIX
from conductor.workspace.files.policy import Folder, Opened, Policy, explained
from conductor.workspace.files.reading import Version, load
from conductor.workspace.files.survey import Survey

_replacing = threading.Lock()  # of two savers, the second must see what the first wrote


class Saved(NamedTuple):
    path: str
    version: str
    size: int


class Changed(NamedTuple):
    """Nothing was saved, since the file is not as it was read."""

    path: str
    at: float
    gone: bool = False


def save(
    policy: Policy, path: str, text: str, version: str, *, force: bool = False
) -> Saved | Changed:
    survey, known = policy.survey(), Version.parse(version)
    path = policy.resolve(path, writing=True, survey=survey)
    with ExitStack() as stack:
        try:
            old = stack.enter_context(policy.open(f"./{path}", survey))
        except NotFound:
            if not force:
                return _gone(survey, path)
            old = None
        if old:
            contents, found = load(old)
            stale = found.digest != known.digest
            if stale and not force:
                return _overtaken(old, found, known, text)
            flaw = "" if stale and _is_whole_text(contents) else contents.flaw
            if words := old.read_only or flaw:
                raise Forbidden("read_only", words)
            if stale and not contents.flaw:
                known = found
        data = _encoded(text, known)

        folder, name = stack.enter_context(policy.beside(f"./{path}", survey, making=True))
        with explained(path), _draft(folder, private=known.mode is not None) as (fd, draft):
            _fill(fd, data, old, known.mode)
            with _replacing:
                if not force and (changed := _meanwhile(policy, survey, folder, name, known)):
                    return changed
                os.rename(draft, name, src_dir_fd=folder.fd, dst_dir_fd=folder.fd)
            return Saved(path, str(Version.of(data, known.form, os.fstat(fd))), len(data))


def _encoded(text: str, known: Version) -> bytes:
    if len(data := known.form.encode(text)) > MAX_TEXT_BYTES:
        words = f"Files of up to {MAX_TEXT_BYTES >> 10} KiB are edited here, and this is more."
        raise TooLarge("file_too_large", f"{words} Nothing was saved.")
    return data


def _overtaken(old: Opened, found: Version, known: Version, text: str) -> Saved | Changed:
    """What overtook it may be this very save, whose answer was lost with a connection."""
    data = _encoded(text, known)
    wanted = Version.of(data, known.form, old.stat)
    if len(data) == old.stat.st_size and wanted.is_like(found):
        return Saved(old.path, str(wanted), len(data))
    return Changed(old.path, old.stat.st_ctime)


def _is_whole_text(contents: Contents) -> bool:
    """Another's change to such a file can be overwritten, even if it cannot be edited."""
    return contents.fields["kind"] == "text" and not contents.fields["truncated"]


def _meanwhile(
    policy: Policy, survey: Survey, folder: Folder, name: str, known: Version
) -> Changed | None:
    """What has happened to the file while its draft was written."""
    try:
        with policy.open_in(folder, name, survey) as file:
            same = load(file)[1].digest == known.digest
            return None if same else Changed(file.path, file.stat.st_ctime)
    except NotFound:
        return _gone(survey, os.path.join(folder.path, name))


def _gone(survey: Survey, path: str) -> Changed:
    """When it went, only its folder can tell."""
    folder = os.path.dirname(f"{survey.root}/{path}")
    while not os.path.exists(folder):
        folder = os.path.dirname(folder)
    return Changed(path, os.path.getmtime(folder), gone=True)


@contextmanager
def _draft(folder: Folder, *, private: bool) -> Iterator[tuple[int, str]]:
    name = f".{secrets.token_hex(6)}{DRAFT_SUFFIX}"
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    fd = os.open(name, flags, 0o600 if private else 0o666, dir_fd=folder.fd)
    try:
        yield fd, name
    finally:
        os.close(fd)
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=folder.fd)


def _fill(fd: int, data: bytes, old: Opened | None, mode: int | None) -> None:
    with open(fd, "wb", closefd=False) as stream:
        stream.write(data)
    if old:
        for owner in ((-1, old.stat.st_gid), (old.stat.st_uid, -1)):
            with suppress(OSError):
                os.fchown(fd, *owner)
        _copy_attributes(old.fd, fd)
        mode = stat.S_IMODE(old.stat.st_mode)
    if mode is not None:
        with suppress(PermissionError):  # some file systems have no modes
            os.fchmod(fd, mode)
    os.fsync(fd)


def _copy_attributes(source: int, target: int) -> None:
    """Access control lists are among them."""
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source):
                with suppress(OSError):
                    os.setxattr(target, name, os.getxattr(source, name))
