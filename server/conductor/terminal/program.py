"""The program in a keeper's PTY."""

import fcntl
import os
import sys
import termios
from contextlib import suppress

from ptyprocess import PtyProcess

from conductor.terminal.parenting import adopt_orphans, reset_signals
from conductor.terminal.tree import Tree
from conductor.terminal.wire import Launch

_TIOCGPTPEER = 0x5441  # Linux: open the program's end of a PTY
_IUTF8 = 0x4000  # the same on Linux and macOS; termios names it from Python 3.13


class Program(Tree):
    def __init__(self, launch: Launch) -> None:
        adopt_orphans()
        os.chdir(launch.cwd)
        self._pty = PtyProcess.spawn(
            launch.argv,
            env=launch.env,
            dimensions=(launch.rows, launch.cols),
            preexec_fn=lambda: _start_clean(launch.umask),
        )
        os.chdir("/")
        super().__init__(self._pty.pid)
        self.fd: int = self._pty.fd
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


def _start_clean(umask: int | None) -> None:
    reset_signals()
    if umask is not None:
        os.umask(umask)
    attributes = termios.tcgetattr(0)
    attributes[0] |= _IUTF8  # so that Backspace erases a whole character
    termios.tcsetattr(0, termios.TCSANOW, attributes)
