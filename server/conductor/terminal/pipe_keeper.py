"""The keepers of programs that run on pipes, with no terminal and no emulator.

This process forks one for each order on its standard input, so that no turn waits for Python to
start, and ends when its server does. A program reads one file and its output goes to others, so a
server that comes late misses nothing.
"""

import os
import signal
import socket
from contextlib import suppress

from conductor.terminal.pipe_watch import keep
from conductor.terminal.piped import Piped
from conductor.terminal.wire import read_order


def main() -> None:
    if os.fork():  # leave the server's process tree
        os._exit(0)
    line, listener, log = _await_order()
    os.setsid()
    _redirect(os.open(os.devnull, os.O_RDONLY), 0)
    _redirect(log, 1, 2)
    with socket.socket(fileno=line) as server, server.makefile("rb") as order:
        folder, launch = read_order(order)
        with suppress(OSError):  # the order is whole, so it stands even if its server has gone
            server.send(b".")
    program: Piped | Exception
    try:
        program = Piped(folder, **launch)
    except (OSError, ValueError) as error:
        program = error
    keep(folder, listener, program)


def _await_order() -> list[int]:
    """Returns only in a new keeper, with the descriptors that came for it."""
    _redirect(os.open(os.devnull, os.O_WRONLY), 1, 2)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with socket.socket(fileno=os.dup(0)) as orders:
        while fds := socket.recv_fds(orders, 1, 3)[1]:
            if not os.fork():
                return fds
            for fd in fds:
                os.close(fd)
    os._exit(0)


def _redirect(fd: int, *streams: int) -> None:
    for stream in streams:
        os.dup2(fd, stream)
    os.close(fd)


if __name__ == "__main__":
    main()
