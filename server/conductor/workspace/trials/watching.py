"""Being told by the system when something changes in a set of folders."""

import os
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path

# Unlike `watchfiles.watch`, this documented class is watching by the time that it has been made.
from watchfiles import Change
from watchfiles._rust_notify import RustNotify, WatchfilesRustInternalError

from conductor.text import readable

QUIET_MS = 200  # changes are passed on after a pause of this length...
GATHER_MS = 1000  # ...or after this long without one

_WHOLE_TREES = sys.platform == "darwin"  # where a tree costs one watch, however large it is
_LIMITS = {
    "watch limit": "the system has run out of watches. Raise fs.inotify.max_user_watches",
    "Too many open files": "the system has run out of watchers. "
    "Raise fs.inotify.max_user_instances",
}


def folders_in(top: Path, ignored: Collection[str] = ()) -> Iterator[str]:
    """With `top`, but without what is ignored or is a checkout of its own."""
    waiting = [str(top)]
    while waiting:
        folder = waiting.pop()
        with suppress(OSError), os.scandir(folder) as listing:
            entries = list(listing)
            if folder == str(top) or all(entry.name != ".git" for entry in entries):
                yield folder
                inner = (e for e in entries if e.is_dir(follow_symlinks=False) and e.name != ".git")
                waiting += (entry.path for entry in inner if entry.path not in ignored)


class Watch:
    """One watch for each folder and none below it, so that an ignored tree costs nothing."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        """`on_change` is called from any thread."""
        self._on_change = on_change
        self._folders: frozenset[str] = frozenset()
        self._matters: Callable[[str], bool] = bool
        self._threads: list[threading.Thread] = []  # all but the last are ending
        self._stop = threading.Event()
        self._intact = False
        self.failure = ""  # why changes go unnoticed

    def cover(self, folders: Collection[str], matters: Callable[[str], bool]) -> None:
        """Beginning anew counts as a change, since one may have been missed just before."""
        self._matters = matters
        wanted = frozenset(name for name in folders if readable(name) == name)  # it takes no other
        if self._intact and wanted == self._folders:
            return
        self.stop()
        self._folders, self.failure = wanted, ""
        paths = [f for f in wanted if not (_WHOLE_TREES and _above(f) in wanted)]
        try:
            notify = RustNotify(paths, False, False, 0, _WHOLE_TREES, False)
        except FileNotFoundError:
            pass  # one has gone since it was listed, so the next look will find others
        except (OSError, WatchfilesRustInternalError) as error:
            reasons = (reason for sign, reason in _LIMITS.items() if sign in str(error))
            self.failure = next(reasons, str(error))
            return
        else:
            self._intact, self._stop = True, threading.Event()
            thread = threading.Thread(target=self._listen, args=(notify, self._stop), daemon=True)
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
            thread.start()
        self._on_change()

    def stop(self) -> None:
        self._intact = False
        self._stop.set()

    def close(self) -> None:
        self.stop()
        for thread in self._threads:
            thread.join()

    def _listen(self, notify: RustNotify, stop: threading.Event) -> None:
        try:
            with notify:
                while isinstance(changes := notify.watch(GATHER_MS, QUIET_MS, 0, stop), set):
                    self._hear(changes)
        except WatchfilesRustInternalError:  # as for a file whose name is not UTF-8
            self._intact = False
            self._on_change()

    def _hear(self, changes: set[tuple[int, str]]) -> None:
        if any(how == Change.deleted and path in self._folders for how, path in changes):
            self._intact = False  # a new folder of the same name would have no watch
            self._on_change()
        elif any(_above(path) in self._folders and self._matters(path) for _, path in changes):
            self._on_change()


def close_all(watches: Collection[Watch]) -> None:
    """Side by side, since each takes a moment to end."""
    for watch in watches:
        watch.stop()
    for watch in watches:
        watch.close()


def _above(path: str) -> str:
    return path.rpartition("/")[0]
