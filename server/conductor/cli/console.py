"""The terminal that `conductor host` runs in, as a viewer that misses nothing."""

import asyncio
import json
import os
import signal
import sys
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

from conductor import protocol
from conductor.cli.local_terminal import LocalTerminal
from conductor.host.local import LocalSession
from conductor.protocol import Hello, Size
from conductor.session.grant import Grant
from conductor.session.suspension import SUSPEND_KEY
from conductor.transport.channel import Mailbox

HEADLESS_SIZE = Size(120, 32)
HANG_UP_S = 5  # a program that outlasts its terminal for this long is stopped
SUSPEND_POLL_S, SUSPEND_POLLS = 0.1, 10


class Console:
    """Also the channel of that viewer."""

    def __init__(self, *, attached: bool) -> None:
        self.attached = attached
        self._terminal = LocalTerminal() if attached else None
        self._keys = Mailbox()
        self._size = self.size  # the session's
        self._live = asyncio.Event()  # the first snapshot, which is blank and not drawn, is over
        self._finished = asyncio.Event()
        self._repainting = self._raw = False
        self._suspending: asyncio.Task[None] | None = None

    @property
    def size(self) -> Size:
        return self._terminal.size if self._terminal else HEADLESS_SIZE

    def say(self, words: str) -> None:
        line = f"conductor: {words}"
        with suppress(OSError):
            print(f"\r\n{line}\r" if self._raw else line, file=sys.stderr, flush=True)

    def remark(self, words: str) -> None:
        """What is not worth disturbing the program's screen for."""
        if not self._raw:
            self.say(words)

    @asynccontextmanager
    async def attached_to(
        self, session: LocalSession, before: Awaitable[None]
    ) -> AsyncIterator[None]:
        """`before` may still print. The program's output begins where that leaves the cursor."""
        if not (terminal := self._terminal):
            await before
            session.begin(0)
            yield
            return
        hello = Hello("", "", "", terminal.size, True, "", lossless=True)
        serving = asyncio.create_task(
            session.serve(self, Grant("local", "control", owner=True), hello)
        )
        loop = asyncio.get_running_loop()
        try:
            self._take_size()
            await self._live.wait()
            await before
            with terminal.raw():
                self._raw = True
                row, typed_ahead = terminal.cursor_row()
                session.begin(row)
                self._type(typed_ahead)
                loop.add_reader(0, self._on_keys, session, terminal)
                os.set_blocking(0, True)  # uvloop has undone that, and so for the output too
                loop.add_signal_handler(signal.SIGWINCH, self._take_size)
                loop.add_signal_handler(signal.SIGTSTP, self._suspend, terminal, os.getpid())
                if self._size != self.size:
                    self._take_size()
                yield
                await self._finished.wait()
        finally:
            self._raw = False
            loop.remove_reader(0)
            loop.remove_signal_handler(signal.SIGTSTP)
            serving.cancel()
            await asyncio.gather(serving, return_exceptions=True)

    # To the session

    async def receive(self) -> bytes:
        return await self._keys.get()

    def _on_keys(self, session: LocalSession, terminal: LocalTerminal) -> None:
        if not (data := terminal.read()):  # the terminal has gone, but not the program's own
            (loop := asyncio.get_running_loop()).remove_reader(0)
            if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
                loop.call_later(HANG_UP_S, session.abandon)
                session.signal(signal.SIGHUP)
        elif self._size != self.size:  # a terminal cannot scale, so typing takes the size back
            self._take_size()
        self._type(data)
        if SUSPEND_KEY.fullmatch(data) and not session.agent.is_plain:  # a shell has its own jobs
            if self._suspending:
                self._suspending.cancel()
            self._suspending = asyncio.create_task(self._suspend_with(session, terminal))

    def _type(self, data: bytes) -> None:
        if data:
            self._keys.put(protocol.INPUT + data)

    def _take_size(self) -> None:
        self._size = self.size
        self._keys.put(protocol.control("resize", **self._size._asdict(), take=True))

    async def _suspend_with(self, session: LocalSession, terminal: LocalTerminal) -> None:
        """No shell is above the program, so the kernel discards its SIGTSTP, and it may wait for
        a SIGCONT for ever. One that has left its terminal in line mode means to be suspended.
        """
        for _ in range(SUSPEND_POLLS):
            await asyncio.sleep(SUSPEND_POLL_S)
            if await session.in_line_mode():
                break
        else:
            return
        await asyncio.sleep(SUSPEND_POLL_S)  # for its last words
        if self._raw:
            if os.getpgrp() != os.getsid(0):  # or no shell could bring us back either
                session.signal(signal.SIGSTOP)
                self._suspend(terminal, 0)
            session.signal(signal.SIGCONT)

    def _suspend(self, terminal: LocalTerminal, pid: int) -> None:
        """0 is the whole job."""
        with terminal.as_it_was():
            os.kill(pid, signal.SIGSTOP)
        self._take_size()
        self._keys.put(protocol.control("history"))

    # From the session

    async def send(self, frame: bytes) -> None:
        """It blocks while the terminal is slow, and so holds the program back as that would."""
        assert self._terminal
        if frame.startswith(protocol.OUTPUT):
            if self._live.is_set():
                self._terminal.draw(frame[1:], repaint=self._repainting)
            self._repainting = False
            return
        match (message := json.loads(frame[1:]))["t"]:
            case "snapshot":
                self._repainting = True
            case "ready":
                self._live.set()
            case "size":
                self._size = Size(message["cols"], message["rows"])
            case "exit":
                self._finished.set()
