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

from conductor.errors import is_disk_full
from conductor.terminal import wire
from conductor.terminal.journal import Journal
from conductor.terminal.piped import STDERR_FILE, Piped
from conductor.terminal.remains import ROOM_POLL_S, Remains
from conductor.terminal.tree import STOP_GRACE_S, STOP_POLL_S, Tree

READ_BYTES = 256 * 1024
LAST_READS = 16  # bounds the last read, since a child that lives on may never stop writing
MAX_UNWRITTEN_BYTES = 16 * 1024 * 1024  # held while the disk is full; then the program waits
KEPT_ERROR_BYTES = 1024 * 1024  # the last, which is where the cause is


class Watch:
    def __init__(self, listener: socket.socket, program: Piped) -> None:
        self._listener = listener
        self._program = program
        self._peers: list[socket.socket] = []
        self._unwritten, self._errors = bytearray(), bytearray()
        self._pipes = {program.output: self._unwritten, program.errors: self._errors}  # while open
        self._tree = Tree(program.process.pid)

    def run(self, remains: Remains) -> None:
        """On a full disk it waits for room, since the output is nowhere else."""
        ending = self._until_the_end()
        files = {STDERR_FILE: bytes(self._errors)} | _ending_file(ending)
        with suppress(OSError):
            while not (self._write() and remains.leave(files)):
                if ending["status"] != "exited" or self._attend(ROOM_POLL_S):
                    break

    def _until_the_end(self) -> dict[str, object]:
        status = None
        try:
            while not status and self._tree.exit_code is None:
                status = self._attend(ROOM_POLL_S if self._unwritten else None)
                self._write()
        except OSError as error:
            self._stop()
            self._unwritten.clear()
            return {"status": "lost", "exitCode": None, "error": f"Its output was lost: {error}"}
        if status:
            self._stop()
        for fd in [*self._pipes] * LAST_READS:
            with suppress(OSError, KeyError):
                self._read(fd)
        self._pipes.clear()
        return {"status": status or "exited", "exitCode": self._tree.exit_code}

    def _attend(self, timeout: float | None) -> str | None:
        """Wait for whatever comes next. Returns a status if that is a reason to break off."""
        sockets = {sock.fileno(): sock for sock in (self._listener, *self._peers)}
        pipes = [fd for fd, held in self._pipes.items() if len(held) < MAX_UNWRITTEN_BYTES]
        for fd in select.select([self._program.signals, *pipes, *sockets], [], [], timeout)[0]:
            if fd in pipes:
                self._read(fd)
            elif fd == self._program.signals:
                if signal.SIGTERM in os.read(fd, 1024):  # the machine is going down
                    return "lost"
                self._tree.reap()
            elif self._is_told_to_stop(sockets[fd]):
                return "stopped"
        return None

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

    def _read(self, fd: int) -> None:
        if data := os.read(fd, READ_BYTES):
            self._pipes[fd] += data
            del self._errors[:-KEPT_ERROR_BYTES]
        else:
            del self._pipes[fd]

    def _write(self) -> bool:
        """Returns whether there was room for all the output so far."""
        try:
            while self._unwritten:
                del self._unwritten[: self._program.stream.write(self._unwritten)]
                self._announce()
        except OSError as error:
            if not is_disk_full(error):
                raise
        return not self._unwritten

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
    listener, remains = socket.socket(fileno=listener_fd), Remains(Path(folder))
    listener.setblocking(False)
    if isinstance(program, Exception):
        remains.leave(_ending_file({"status": "exited", "exitCode": 127, "error": str(program)}))
    else:
        Watch(listener, program).run(remains)
    remains.sign_off()
    os._exit(0)


def _ending_file(ending: dict[str, object]) -> dict[str, bytes]:
    journal = Journal()
    journal.add("exit", ending)
    return {wire.ENDING_FILE: journal.ending("")}
