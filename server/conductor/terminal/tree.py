"""A keeper's program with every process that descends from it, and signalling them all."""

import os
import signal
from collections import defaultdict
from contextlib import suppress

import psutil

from conductor.paths import STANDALONE_MARK

STOP_GRACE_S = 3.0
STOP_POLL_S = 0.05


class Tree:
    def __init__(self, pid: int) -> None:
        """`pid` is our child, and leads a session of its own."""
        self.pid = pid
        self.exit_code: int | None = None
        self._seen: set[psutil.Process] = set()

    def reap(self) -> None:
        """Collect ended children. Death by a signal counts as 128 plus its number."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self.pid:
                    code = os.waitstatus_to_exitcode(ended[1])
                    self.exit_code = code if code >= 0 else 128 - code

    def signal_tree(self, *signals: signal.Signals) -> bool:
        """Signal the whole tree. Returns whether any of it was there to be signalled."""
        reached = False
        for process in self._tree():
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE:
                    process.send_signal(0)  # raises for what is not ours to end, such as sudo
                    reached = True
                    for number in signals:
                        process.send_signal(number)
        return reached

    def _tree(self) -> set[psutil.Process]:
        """Our descendants, the program's terminal session, and those found by an earlier call."""
        children = defaultdict(list)
        found = [process for process in self._seen if process.is_running()]
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                children[process.ppid()].append(process)
                if os.getsid(process.pid) == self.pid:
                    found.append(process)
        found += children[os.getpid()]
        self._seen = set()
        while found:
            process = found.pop()
            if process not in self._seen and not _stands_alone(process):
                self._seen.add(process)
                found += children[process.pid]
        return self._seen


def _stands_alone(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return STANDALONE_MARK in process.environ()
    return False
