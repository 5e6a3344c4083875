"""The keeper of a program that runs on pipes, with no terminal and no emulator.

Started like the other keeper, with a PipeLaunch on standard input. The program reads one file and
its output goes to others, so a server that comes late misses nothing. Peers are sent a byte when
there is more to read, and are hung up on at the end. Anything that a peer sends means "stop".
"""

import json
import os
import select
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from conductor.paths import open_private, write_private
from conductor.terminal import wire
from conductor.terminal.journal import Journal
from conductor.terminal.tree import (
    STOP_GRACE_S,
    STOP_POLL_S,
    Tree,
    adopt_orphans,
    catch,
    reset_signals,
)

READ_BYTES = 256 * 1024
LAST_READS = 16  # bounds the last read, since a child that lives on may never stop writing


class PipeKeeper:
    def __init__(self, folder: Path, listener: socket.socket, launch: wire.PipeLaunch) -> None:
        self._listener = listener
        self._signals = catch(signal.SIGCHLD, signal.SIGTERM)
        self._peers: list[socket.socket] = []
        adopt_orphans()
        self._stream = open(folder / wire.STDOUT_FILE, "xb", opener=open_private)  # noqa: SIM115
        with (
            (folder / wire.STDIN_FILE).open("rb") as stdin,
            open(folder / wire.STDERR_FILE, "wb", opener=open_private) as stderr,
        ):
            self._output, write_end = os.pipe()
            self._process = subprocess.Popen(
                launch.argv,
                stdin=stdin,
                stdout=write_end,
                stderr=stderr,
                cwd=launch.cwd,
                env=launch.env,
                umask=-1 if launch.umask is None else launch.umask,
                start_new_session=True,
                preexec_fn=reset_signals,
            )
        os.close(write_end)
        os.set_blocking(self._output, False)
        self._watched = [self._signals, self._output]
        self._tree = Tree(self._process.pid)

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


def main() -> None:
    folder, listener = Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    launch = wire.PipeLaunch(**json.load(sys.stdin))
    if os.fork():  # leave the server's process tree
        os._exit(0)
    listener.setblocking(False)
    journal = Journal()
    try:
        keeper = PipeKeeper(folder, listener, launch)
    except (OSError, ValueError) as error:
        journal.add("exit", {"status": "exited", "exitCode": 127, "error": str(error)})
    else:
        journal.add("exit", keeper.run())
    write_private(folder / wire.ENDING_FILE, journal.ending(""))
    (folder / wire.SOCKET_FILE).unlink(missing_ok=True)
    os._exit(0)


if __name__ == "__main__":
    main()
