"""The one policy that decides what may be read, listed and written.

A path is resolved, and then opened one folder at a time without following any link. What is
judged is what was opened, so a link that appears in between leads nowhere.
"""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from conductor.errors import ConductorError, Conflict, Forbidden, Invalid, NotFound
from conductor.workspace.files import names
from conductor.workspace.files.fence import IN_DOUBT, Fence
from conductor.workspace.files.survey import Spot, Survey, identity, secret_file

MAX_PATH_BYTES = 4096
MAX_DEPTH = 200
KEY_SEARCH_BYTES = 16 * 1024  # of a file's start
ATTEMPTS = 5  # to open a file that is being replaced

_PASS = getattr(os, "O_PATH", os.O_RDONLY) | os.O_DIRECTORY | os.O_NOFOLLOW
_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY
_NOT_FILES = {
    stat.S_IFDIR: "a folder",
    stat.S_IFIFO: "a named pipe",
    stat.S_IFSOCK: "a socket",
    stat.S_IFLNK: "a link that leads in a circle",
}
_GIT_IS_READ_ONLY = "git's own files are not edited here."
_HARD_LINKED = "This file has other names (hard links), which a save would part it from."


class Opened(NamedTuple):
    fd: int
    stat: os.stat_result
    path: str
    read_only: str  # why it may not be written, or ""


class Folder(NamedTuple):
    fd: int
    path: str
    spot: Spot


@dataclass(frozen=True)
class Policy:
    """A path is relative to `root`, or absolute, or begins with `~/`."""

    root: Path
    fence: Fence
    view_only: bool

    def survey(self) -> Survey:
        """The methods that take one make their own otherwise. Many calls are quicker with one."""
        try:
            return Survey(self.root, self.fence.places(), self.view_only)
        except Forbidden as doubt:  # its details are paths on the owner's machine
            raise Forbidden(doubt.code, IN_DOUBT if self.view_only else doubt.message) from None

    # By name

    def resolve(self, path: str, *, writing: bool = False, survey: Survey | None = None) -> str:
        """Relative to the root, and through every link. It need not exist."""
        survey = survey or self.survey()
        real = self._judged(survey, path, writing=writing)
        with suppress(OSError):
            facts = os.lstat(real)
            if stat.S_ISREG(facts.st_mode) and facts.st_nlink > 1:
                survey.require_other_names(facts)
                if writing:
                    raise Forbidden("read_only", _HARD_LINKED)
        return _relative(survey, real)

    def shown(self, paths: Iterable[str]) -> set[str]:
        """Those that may be named, and shown as a commit has them. None need exist."""
        survey = self.survey()

        @cache
        def folder(path: str) -> Spot | None:
            above, _, name = path.rpartition("/")
            whole = os.path.join(survey.root, path)
            if name in ("", ".", "..") or os.path.islink(whole):
                with suppress(ConductorError):
                    return _spot_by_name(survey, self._real(survey, whole))
            elif spot := folder(above):
                return survey.folder(spot, name, whole)
            return None

        def is_shown(path: str) -> bool:
            above, _, name = path.rpartition("/")
            if path.startswith("/") or "\0" in path or path.count("/") > MAX_DEPTH:
                return False
            spot = folder(path if name in ("", ".", "..") else above)
            return bool(spot and not survey.refusal(survey.file(spot, name)))

        return set(filter(is_shown, paths))

    def require_name(self, path: str) -> None:
        """Raises the reason why `shown` leaves it out."""
        if not self.shown([path]):
            self.resolve(path)
            raise _outside(path)

    def require_contents(self, data: bytes) -> None:
        """A private key is one under any name."""
        if self.view_only and names.holds_private_key(data[:KEY_SEARCH_BYTES]):
            raise secret_file()

    # By opening

    @contextmanager
    def open(self, path: str, survey: Survey | None = None) -> Iterator[Opened]:
        """A regular file, for reading."""
        survey = survey or self.survey()
        with (
            self.beside(path, survey) as (folder, name),
            self.open_in(folder, name, survey) as opened,
        ):
            yield opened

    @contextmanager
    def open_folder(self, path: str, survey: Survey) -> Iterator[Folder]:
        """For listing. Its entries are still to be judged."""
        real = self._judged(survey, path)
        with ExitStack() as stack:
            with explained(path):
                if os.path.lexists(real) and not os.path.isdir(real):
                    raise Invalid("not_a_folder", f"{quoted(path)} is not a folder.")
                folder = _walk(survey, real, stack)
                survey.require(folder.spot)
                stack.callback(os.close, fd := os.open(".", os.O_RDONLY, dir_fd=folder.fd))
            yield folder._replace(fd=fd)

    @contextmanager
    def beside(
        self, path: str, survey: Survey, *, making: bool = False
    ) -> Iterator[tuple[Folder, str]]:
        """The folder that a file is in, or would be, and its name there."""
        real = self._judged(survey, path, writing=making)
        if real == survey.root:
            raise Invalid("not_a_file", "That is the working directory itself, not a file.")
        above, name = os.path.split(real)
        with ExitStack() as stack:
            with explained(path):
                folder = _walk(survey, above, stack, making=making)
            self._require(survey, survey.file(folder.spot, name), writing=making)
            yield folder, name

    @contextmanager
    def open_in(self, folder: Folder, name: str, survey: Survey) -> Iterator[Opened]:
        path = os.path.join(folder.path, name)
        with ExitStack() as stack:
            with explained(path):
                fd, facts = _open_regular(folder.fd, name, path, stack)
                spot = survey.file(folder.spot, name, facts)
                survey.require(spot)
                if facts.st_nlink > 1:
                    survey.require_other_names(facts)
                if self.view_only:
                    self.require_contents(os.pread(fd, KEY_SEARCH_BYTES, 0))
            words = self._why_not_to_write(spot) or _why_not_to_replace(folder.fd, name, facts)
            yield Opened(fd, facts, path, words)

    def _judged(self, survey: Survey, path: str, *, writing: bool = False) -> str:
        """By its name, so that a refusal does not tell whether it exists."""
        real = self._real(survey, path)
        self._require(survey, _spot_by_name(survey, real), writing=writing)
        return real

    def _require(self, survey: Survey, spot: Spot, *, writing: bool) -> None:
        survey.require(spot)
        if writing and (words := self._why_not_to_write(spot)):
            raise Forbidden("read_only", words)

    def _real(self, survey: Survey, path: str) -> str:
        _check(path)
        asked = os.path.join(survey.root, path)
        if path.startswith("~/") and not os.path.lexists(f"{survey.root}/~"):
            asked = os.path.expanduser(path)
        if not (real := _through_links(asked)):
            raise Invalid("bad_path", f"The links in {quoted(path)} cannot be followed.")
        if os.path.commonpath([survey.root, real]) != survey.root:
            raise _outside(path)
        if self.view_only and ".." not in asked.split("/"):  # a .env that is a link is a .env
            survey.require(_spot_by_name(survey, os.path.normpath(asked)))
        return real

    def _why_not_to_write(self, spot: Spot) -> str:
        if self.view_only:
            return "A view link cannot edit. Ask for a control link."
        return _GIT_IS_READ_ONLY if spot.repository else ""


def quoted(path: str) -> str:
    """A name as a message may hold it."""
    return '"' + "".join(char if char.isprintable() else "\ufffd" for char in path) + '"'


@contextmanager
def explained(path: str) -> Iterator[None]:
    """Puts the system's refusals into words."""
    name = quoted(path) if path else "The working directory"
    try:
        yield
    except (FileNotFoundError, NotADirectoryError):
        raise NotFound("file_not_found", f"{name} does not exist.") from None
    except OSError as error:
        kind = Forbidden if error.errno in (errno.EACCES, errno.EPERM) else Invalid
        raise kind("file_unusable", f"{name}: {error.strerror}.") from None


def _check(path: str) -> None:
    try:
        length = len(os.fsencode(path))
    except UnicodeEncodeError:
        length = None
    if length is None or "\0" in path:
        raise Invalid("bad_path", f"No file can be called {quoted(path[:200])}.")
    if length > MAX_PATH_BYTES or path.count("/") > MAX_DEPTH:
        words = f"A path may have {MAX_PATH_BYTES} bytes and {MAX_DEPTH} folders."
        raise Invalid("bad_path", words)


def _through_links(path: str) -> str | None:
    """After a circle of links, realpath leaves the rest unresolved. Hence the second look."""
    with suppress(OSError, RecursionError):
        real = os.path.realpath(path)
        return real if real == os.path.realpath(real) else None
    return None


def _outside(path: str) -> Forbidden:
    return Forbidden("file_outside", f"{quoted(path)} leads out of the working directory.")


def _relative(survey: Survey, real: str) -> str:
    return real[len(survey.root) :].lstrip("/")


def _spot_by_name(survey: Survey, whole: str) -> Spot:
    spot, path = Spot(), ""
    for name in filter(None, whole.split("/")):
        path += f"/{name}"
        if path != whole or os.path.isdir(path):
            spot = survey.folder(spot, name, path)
        else:
            spot = survey.file(spot, name)
    return spot


def _walk(survey: Survey, real: str, stack: ExitStack, *, making: bool = False) -> Folder:
    spot, path = Spot(), ""
    stack.callback(os.close, fd := os.open("/", _PASS))
    for name in filter(None, real.split("/")):
        path += f"/{name}"
        if making and len(path) > len(survey.root) and not (spot.own or spot.repository):
            with suppress(FileExistsError):
                os.mkdir(name, dir_fd=fd)
        os.dup2(below := os.open(name, _PASS, dir_fd=fd), fd, inheritable=False)
        os.close(below)
        spot = survey.folder(spot, name, ".", fd)
    return Folder(fd, _relative(survey, real), spot)


def _open_regular(
    folder: int, name: str, path: str, stack: ExitStack
) -> tuple[int, os.stat_result]:
    """It looks first, since merely opening a device can do something. It looks again after,
    since the count of a file's names says nothing once this is no longer one of them."""
    for _ in range(ATTEMPTS):
        if not stat.S_ISREG(mode := os.lstat(name, dir_fd=folder).st_mode):
            what = _NOT_FILES.get(stat.S_IFMT(mode), "a device")
            raise Invalid("not_a_file", f"{quoted(path)} is {what}, not a file.")
        stack.callback(os.close, fd := os.open(name, _READ, dir_fd=folder))
        facts = os.lstat(name, dir_fd=folder)
        if stat.S_ISREG(facts.st_mode) and identity(facts) == identity(os.fstat(fd)):
            return fd, facts
    raise Conflict("file_busy", f"{quoted(path)} keeps being replaced. Try again.")


def _why_not_to_replace(folder: int, name: str, facts: os.stat_result) -> str:
    if facts.st_nlink > 1:
        return _HARD_LINKED
    if not facts.st_mode & 0o222 or not os.access(name, os.W_OK, dir_fd=folder):
        return "This file is write-protected."
    if not os.access(".", os.W_OK, dir_fd=folder):
        return "This file's folder is write-protected, so it cannot be saved in one step."
    return ""
