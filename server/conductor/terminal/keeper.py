"""The keeper: a detached process that owns one PTY and its screen, and outlives any server.

Started as `python -m conductor.terminal.keeper FOLDER LISTENING_FD` with a Launch on standard
input. Any number of peers may connect; the one that attached last follows the output.

Everything is imported up front, because the package may be upgraded under a running keeper.
"""

import gc
import os
import select
import shutil
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from conductor.protocol import MISREADINGS, Message
from conductor.terminal import wire
from conductor.terminal.intake import Intake
from conductor.terminal.journal import Journal
from conductor.terminal.keyboard import Keyboard
from conductor.terminal.operations import Operations
from conductor.terminal.parenting import catch
from conductor.terminal.program import Program
from conductor.terminal.remains import ROOM_POLL_S, Remains
from conductor.terminal.screen import Screen
from conductor.terminal.tree import STOP_GRACE_S, STOP_POLL_S

READ_BYTES = 4096  # all that a PTY gives at once
BATCH_READS = 32
BATCH_BYTES = 60 * 1024
BATCH_S = 0.004  # output is forwarded at most this often, unless it fills a batch or echoes a key
SHORT_READ_BYTES = 256  # after a read this short the PTY is taken to be empty
RECEIPT_S = 0.05
RECEIPT_BYTES = 16 * 1024
UNSENT_BYTES = 256 * 1024  # with this much unsent, the program waits for the server...
STALL_S = 1.0  # ...but no longer than this: then the server misses output, and is told so
COMPACT_BYTES = 64 * 1024  # after this much output...
QUIET_S = 0.5  # ...and this long a pause, the scrollback is packed
OPERATION_POLL_S = 0.025
FAREWELL_S = 5.0
TIED_WAIT_S = 30.0
LAST_BATCHES = 16  # bounds the last read, since a child that lives on may never stop writing

_READ, _WRITE = select.POLLIN, select.POLLOUT


class Peer:
    """One connection, never blocked on."""

    def __init__(self, sock: socket.socket) -> None:
        sock.setblocking(False)
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, UNSENT_BYTES)
        self.sock = sock
        self.decoder = wire.Decoder()
        self.unsent = bytearray()

    def send(self, data: bytes = b"") -> None:
        self.unsent += data
        try:
            del self.unsent[: self.sock.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:  # it has gone, which the next read finds out
            self.unsent.clear()


class Keeper:
    def __init__(self, folder: Path, listener: socket.socket, launch: wire.Launch) -> None:
        self._folder = folder
        self._remains = Remains(folder)
        self._listener = listener
        self._signals = catch(signal.SIGCHLD, signal.SIGTERM)
        self._program = Program(launch)
        self._keyboard = Keyboard(self._program.fd)
        self._journal = Journal()
        self._intake = Intake(self._journal)
        self._screen = Screen(
            launch.cols,
            launch.rows,
            scrollback_bytes=launch.scrollback_bytes,
            on_reply=self._keyboard.reply,
            on_event=self._intake.signal,
        )
        self._operations = Operations(self._program, self._keyboard, self._screen, self._journal)
        self._sizer: object = None  # the server's own note of who chose the size

        self._peers: dict[int, Peer] = {}
        self._follower: Peer | None = None
        self._journal_sent = 0
        self._skipping = False

        self._tied = self._held = launch.tied
        self._pty_open = True
        self._batch = bytearray()
        self._next_batch_at = 0.0
        self._uncompacted = 0
        self._timers: dict[Callable[[], None], float] = {}

        self._kill_at: float | None = None  # set once a stop has begun
        self._ended = False
        self._ending_known = False  # on disk, or told to a server
        self._given_up = False
        if self._tied:
            self._later(TIED_WAIT_S, self._stop_if_alone)

    def run(self) -> None:
        while not self._finished():
            self._wait()
        if self._tied and not self._follower:  # nobody else will
            shutil.rmtree(self._folder, ignore_errors=True)
        self._remains.sign_off()

    def _stop_if_alone(self) -> None:
        if not self._follower:
            self._stop()

    def _finished(self) -> bool:
        if self._leave_ending in self._timers:
            return False
        if not self._ending_known:
            return self._given_up
        if self._tied:  # a write to a keeper that has gone would cost the host its unread output
            return self._given_up or not self._follower
        return self._given_up or not (self._follower and self._follower.unsent)

    # The loop

    def _wait(self) -> None:
        poll = select.poll()
        if not self._held:
            poll.register(self._signals, _READ)
        poll.register(self._listener, _READ)
        for fd, peer in self._peers.items():
            poll.register(fd, _READ | _WRITE if peer.unsent else _READ)
        if events := self._pty_events():
            poll.register(self._program.fd, events)

        timeout = None
        if self._timers:
            timeout = max(0, min(self._timers.values()) - time.monotonic()) * 1000
        for fd, events in poll.poll(timeout):
            if fd == self._program.fd:
                self._on_pty(events)
            elif fd in self._peers:
                self._on_peer(self._peers[fd], events)
            elif fd == self._signals:
                self._on_signals()
            elif fd == self._listener.fileno():
                self._accept()
        self._run_timers()
        if self._skipping and self._follower and not self._follower.unsent:
            self._stop_skipping()

    def _later(self, delay: float, action: Callable[[], None]) -> None:
        self._timers.setdefault(action, time.monotonic() + delay)

    def _run_timers(self) -> None:
        now = time.monotonic()
        for action in [action for action, due in self._timers.items() if due <= now]:
            if self._timers.pop(action, None):
                action()

    # Output

    def _pty_events(self) -> int:
        if self._held or not self._pty_open:
            return 0
        events = _WRITE if self._keyboard.backlog else 0
        if self._follower and len(self._follower.unsent) > UNSENT_BYTES and not self._skipping:
            if not self._tied:  # whose follower is a terminal, and may hold it back for good
                self._later(STALL_S, self._start_skipping)
            return events
        self._timers.pop(self._start_skipping, None)
        return events | _READ

    def _start_skipping(self) -> None:
        self._skipping = True

    def _stop_skipping(self) -> None:
        self._skipping = False
        self._tell(wire.control("gap"))
        self._forward()

    def _on_pty(self, events: int) -> None:
        if events & _WRITE:
            self._keyboard.flush()
            self._plan_receipt()
        if events & ~_WRITE:
            self._read()
            wait = self._next_batch_at - time.monotonic()
            if wait <= 0 or len(self._batch) >= BATCH_BYTES:
                self._forward()
            else:
                self._later(wait, self._forward)

    def _read(self, enough: int = SHORT_READ_BYTES) -> None:
        """Emulate each read as it comes: a PTY holds little, and is refilled meanwhile."""
        try:
            for _ in range(BATCH_READS):
                data = os.read(self._program.fd, READ_BYTES)
                self._batch += self._screen.feed(data)
                self._pty_open = bool(data)
                if len(data) < enough or len(self._batch) >= BATCH_BYTES:
                    return
        except BlockingIOError:
            pass
        except OSError:  # how Linux says that the other side is closed
            self._pty_open = False

    def _forward(self) -> None:
        if self._batch:
            if not self._skipping:
                self._tell(wire.frame(wire.OUTPUT, self._batch))
            self._uncompacted += len(self._batch)
            if self._uncompacted > COMPACT_BYTES:
                self._timers[self._compact] = time.monotonic() + QUIET_S
            self._batch.clear()
            self._next_batch_at = time.monotonic() + BATCH_S
        self._timers.pop(self._forward, None)
        if self._journal.last > self._journal_sent and not self._skipping:
            self._send_journal()

    def _compact(self) -> None:
        self._uncompacted = 0
        self._screen.compact()

    def _send_journal(self) -> None:
        if self._follower:
            self._tell(wire.control("journal", entries=self._journal.after(self._journal_sent)))
            self._journal_sent = self._journal.last

    def _tell(self, frame: bytes) -> None:
        if self._follower:
            self._follower.send(frame)

    def _snapshot(self, *, full: bool) -> wire.Snapshot:
        screen = self._screen
        return wire.Snapshot(full, screen.cols, screen.rows, screen.snapshot(scrollback=full))

    # Peers

    def _accept(self) -> None:
        with suppress(OSError):
            peer = Peer(self._listener.accept()[0])
            self._peers[peer.sock.fileno()] = peer

    def _drop(self, peer: Peer) -> None:
        del self._peers[peer.sock.fileno()]
        peer.sock.close()
        if peer is self._follower:
            self._follower = None
            if self._tied:
                self._stop()

    def _on_peer(self, peer: Peer, events: int) -> None:
        if events & _WRITE:
            peer.send()
        if events & ~_WRITE:
            try:
                data = peer.sock.recv(BATCH_BYTES)
                for kind, payload in peer.decoder.feed(data):
                    self._on_frame(peer, kind, payload)
            except BlockingIOError:
                return
            except (OSError, struct.error, *MISREADINGS):
                data = b""  # whatever a peer gets wrong ends that peer, never the program
            if not data:
                self._drop(peer)

    def _on_frame(self, peer: Peer, kind: int, payload: bytes) -> None:
        if kind == wire.INPUT:
            typist, offset = wire.INPUT_HEAD.unpack_from(payload)
            self._keyboard.take(typist, offset, payload[wire.INPUT_HEAD.size :])
            self._next_batch_at = 0
            self._plan_receipt()
        elif kind == wire.CONTROL:
            if self._pty_events() & _READ:
                self._read()
            self._forward()  # so that every answer reflects all that was written
            self._on_control(peer, wire.parse_control(payload))

    def _on_control(self, peer: Peer, message: Message) -> None:
        match message["t"]:
            case "attach":
                self._attach(peer, int(message["after"]))
            case "resize":
                self._resize(message["cols"], message["rows"], message["sizer"])
            case "snapshot":
                peer.send(wire.frame(wire.SNAPSHOT, self._snapshot(full=message["full"]).pack()))
            case "text" | "typed" | "look" | "report":
                peer.send(wire.control("reply", id=message["id"], value=self._answer(message)))
            case "operate":
                self._operations.start(wire.Operation.parse(message))
                self._next_batch_at = 0
                self._operate()
            case "forget":
                self._journal.forget(message["seq"])
            case "begin":
                self._begin(int(message["row"]))
            case "stop":
                self._stop()

    def _begin(self, row: int) -> None:
        """The program's output starts on the row where the follower's own terminal is."""
        if self._held:
            self._screen.feed(b"\n" * row)
            self._held = False

    def _answer(self, message: Message) -> object:
        match message["t"]:
            case "text":
                return self._screen.text()
            case "typed":
                return self._keyboard.total(bytes.fromhex(message["typist"]))
            case "look":
                return self._screen.look(styled=message["styled"])._asdict() | {
                    "line_mode": self._program.line_mode,
                    "seq": self._journal.last,
                    "strokes": self._keyboard.strokes,
                }
        taken = not self._ended and self._intake.take(dict(message["report"]))
        self._forward()
        return taken

    def _operate(self) -> None:
        self._operations.advance()
        self._forward()
        self._plan_receipt()
        if self._operations.busy:
            self._later(OPERATION_POLL_S, self._operate)

    def _attach(self, peer: Peer, after: int) -> None:
        self._follower, self._journal_sent, self._skipping = peer, after, False
        self._keyboard.receipt()  # what is owed was owed to the last follower
        self._tell(wire.control("attached", version=wire.VERSION, pid=self._program.pid))
        self._tell_size()
        if self._ended:
            self._tell_ending()
        else:
            self._forward()

    def _resize(self, cols: int, rows: int, sizer: object) -> None:
        if (cols, rows) != (self._screen.cols, self._screen.rows):
            self._screen.resize(cols, rows)
            self._program.resize(cols, rows)
        self._sizer = sizer
        self._tell_size()

    def _tell_size(self) -> None:
        screen = self._screen
        self._tell(wire.control("size", cols=screen.cols, rows=screen.rows, sizer=self._sizer))

    def _plan_receipt(self) -> None:
        if self._keyboard.owed_bytes >= RECEIPT_BYTES:
            self._send_receipt()
        elif self._keyboard.owes_receipt:
            self._later(RECEIPT_S, self._send_receipt)

    def _send_receipt(self) -> None:
        if self._keyboard.owes_receipt:
            self._tell(wire.control("taken", **self._keyboard.receipt()))

    # The end

    def _on_signals(self) -> None:
        caught = os.read(self._signals, 1024)
        self._program.reap()
        if signal.SIGTERM in caught:  # the machine is going down: nobody chose to end this
            self._end("lost")
            self._timers.pop(self._leave_ending, None)
            self._give_up()
        elif self._program.exit_code is not None and self._kill_at is None:
            self._end("exited")
        elif self._kill_at is not None:
            self._watch_stop()

    def _stop(self) -> None:
        self._held = False
        if self._kill_at is None and not self._ended:
            self._kill_at = time.monotonic() + STOP_GRACE_S
            self._program.signal_tree(signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)
            self._later(STOP_POLL_S, self._watch_stop)

    def _watch_stop(self) -> None:
        assert self._kill_at is not None
        signals = [signal.SIGKILL] if time.monotonic() >= self._kill_at else []
        if self._program.signal_tree(*signals):
            self._later(STOP_POLL_S, self._watch_stop)
        else:
            self._program.reap()
            self._end("stopped")

    def _end(self, status: str) -> None:
        if self._ended:
            return
        self._ended = True
        self._operations.paused = None
        for _ in range(LAST_BATCHES):
            self._read(enough=1)
            self._forward()
        self._pty_open = False
        exit_code = None if status == "lost" else self._program.exit_code
        self._journal.add("exit", {"status": status, "exitCode": exit_code})
        self._leave_ending()
        if self._follower:
            self._tell_ending()

    def _leave_ending(self) -> None:
        """On a full disk, stay: a server that has heard the ending cannot store it either."""
        files = {
            wire.SCREEN_FILE: self._snapshot(full=False).pack(),
            wire.ENDING_FILE: self._journal.ending(self._screen.text()),
        }
        if not (self._remains.leave(files) or self._tied):
            self._later(ROOM_POLL_S, self._leave_ending)
        self._ending_known |= self._remains.left

    def _tell_ending(self) -> None:
        if self._skipping:
            self._stop_skipping()
        self._send_receipt()
        self._tell(wire.frame(wire.LAST_SNAPSHOT, self._snapshot(full=True).pack()))
        self._send_journal()
        self._ending_known = True
        if not self._tied:  # whose follower gets every byte, however slowly, or goes
            self._later(FAREWELL_S, self._give_up)

    def _give_up(self) -> None:
        self._given_up = True


def main() -> None:
    folder, listener = Path(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    launch = wire.Launch(**wire.read_order(sys.stdin.buffer))
    if os.fork():  # leave the server's process tree
        os._exit(0)
    gc.collect()  # what parsing the emulator's declarations left behind
    listener.setblocking(False)
    try:
        keeper = Keeper(folder, listener, launch)
    except OSError as error:
        journal = Journal()
        journal.add("exit", {"status": "exited", "exitCode": 127, "error": str(error)})
        remains = Remains(folder)
        remains.leave({wire.ENDING_FILE: journal.ending("")})
        remains.sign_off()
    else:
        keeper.run()
    os._exit(0)  # closing the PTY hangs up on whatever still uses it


if __name__ == "__main__":
    main()
