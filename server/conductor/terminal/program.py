"""The program in a keeper's PTY, and every process that descends from it."""

import ctypes
import fcntl
import os
import signal
import sys
import termios
from collections import defaultdict
from contextlib import suppress

import psutil
from ptyprocess import PtyProcess

from conductor.paths import STANDALONE_MARK
from conductor.terminal.wire import Launch

_PR_SET_CHILD_SUBREAPER = 36
_TIOCGPTPEER = 0x5441  # Linux: open the program's end of a PTY
_IUTF8 = 0x4000  # the same on Linux and macOS; termios names it from Python 3.13


class Program:
    def __init__(self, launch: Launch) -> None:
        if sys.platform == "linux":
            # Orphans fall to us instead of to init, so not even a daemon leaves the tree.
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        os.chdir(launch.cwd)
        self._pty = PtyProcess.spawn(
            launch.argv,
            env=launch.env,
            dimensions=(launch.rows, launch.cols),
            preexec_fn=_start_clean,
        )
        os.chdir("/")
        self.pid: int = self._pty.pid
        self.fd: int = self._pty.fd
        self.exit_code: int | None = None
        self._seen: set[psutil.Process] = set()
        os.set_blocking(self.fd, False)

    def resize(self, cols: int, rows: int) -> None:
        with suppress(OSError):
            self._pty.setwinsize(rows, cols)

    @property
    def line_mode(self) -> bool:
        with suppress(termios.error):
            return bool(termios.tcgetattr(self.fd)[3] & termios.ICANON)
        return False

    def has_unread_input(self) -> bool:
        """False where the system cannot tell."""
        if sys.platform == "linux":
            with suppress(OSError):
                peer = fcntl.ioctl(self.fd, _TIOCGPTPEER, os.O_RDONLY | os.O_NOCTTY)
                try:
                    return any(fcntl.ioctl(peer, termios.FIONREAD, bytes(4)))
                finally:
                    os.close(peer)
        return False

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


def _start_clean() -> None:
    """Between fork and exec: undo what the program would inherit from Python, nohup or `&`."""
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(number, signal.SIG_DFL)
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8  # so that Backspace erases a whole character
    termios.tcsetattr(0, termios.TCSANOW, attributes)
