"""What the keeper of a program on pipes does while that runs.

Peers are sent a byte when there is more to read, and are hung up on at the end. Anything that a
peer sends means "stop".
"""

import os
import select
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

from conductor.paths import write_private
from conductor.terminal import wire
from conductor.terminal.journal import Journal
from conductor.terminal.piped import Piped
from conductor.terminal.tree import STOP_GRACE_S, STOP_POLL_S, Tree

READ_BYTES = 256 * 1024
LAST_READS = 16  # bounds the last read, since a child that lives on may never stop writing


class Watch:
    def __init__(self, listener: socket.socket, program: Piped) -> None:
        self._listener = listener
        self._signals, self._output, self._stream = program.signals, program.output, program.stream
        self._peers: list[socket.socket] = []
        self._watched = [self._signals, self._output]
        self._tree = Tree(program.process.pid)

    def run(self) -> dict[str, object]:
        """Returns how the program ended."""
        try:
            status = self._until_the_end()
        except OSError as error:  # such as a full disk
            self._stop()
            return {"status": "lost", "exitCode": None, "error": f"Its output was lost: {error}"}
        if status != "exited":
            self._stop()
        with suppress(OSError):
            for _ in range(LAST_READS):
                self._copy()
        return {"status": status, "exitCode": self._tree.exit_code}

    def _until_the_end(self) -> str:
        while self._tree.exit_code is None:
            sockets = {sock.fileno(): sock for sock in (self._listener, *self._peers)}
            for fd in select.select([*self._watched, *sockets], [], [])[0]:
                if fd == self._output:
                    self._copy()
                elif fd == self._signals:
                    if signal.SIGTERM in os.read(fd, 1024):  # the machine is going down
                        return "lost"
                    self._tree.reap()
                elif self._is_told_to_stop(sockets[fd]):
                    return "stopped"
        return "exited"

    def _is_told_to_stop(self, sock: socket.socket) -> bool:
        with suppress(OSError):
            if sock is self._listener:
                self._peers.append(sock.accept()[0])
                self._announce()  # it may have read before what came meanwhile
            elif sock.recv(1):
                return True
        if sock is not self._listener:
            self._peers.remove(sock)
            sock.close()
        return False

    def _copy(self) -> None:
        if not (data := os.read(self._output, READ_BYTES)):
            self._watched = [self._signals]
        self._stream.write(data)
        self._stream.flush()
        self._announce()

    def _announce(self) -> None:
        for peer in self._peers:
            with suppress(OSError):
                peer.send(b".", socket.MSG_DONTWAIT)

    def _stop(self) -> None:
        kill_at = time.monotonic() + STOP_GRACE_S
        alive = self._tree.signal_tree(signal.SIGTERM, signal.SIGCONT)
        while alive:
            time.sleep(STOP_POLL_S)
            alive = self._tree.signal_tree(*[signal.SIGKILL] * (time.monotonic() >= kill_at))
        self._tree.reap()


def keep(folder: str, listener_fd: int, program: Piped | Exception) -> None:
    """Until the program has ended, or with the reason why it never began."""
    listener, journal = socket.socket(fileno=listener_fd), Journal()
    listener.setblocking(False)
    if isinstance(program, Exception):
        journal.add("exit", {"status": "exited", "exitCode": 127, "error": str(program)})
    else:
        watch = Watch(listener, program)  # it keeps the peers waiting until the ending is written
        journal.add("exit", watch.run())
    write_private(Path(folder, wire.ENDING_FILE), journal.ending(""))
    Path(folder, wire.SOCKET_FILE).unlink(missing_ok=True)
    os._exit(0)
