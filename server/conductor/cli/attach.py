"""`conductor attach`: this terminal as one more viewer of a session."""

import asyncio
import json
import os
import re
import signal
import sys
from argparse import Namespace
from contextlib import suppress
from time import monotonic
from typing import Any

from websockets.asyncio.client import ClientConnection, unix_connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake

from conductor import protocol
from conductor.cli.client import Client
from conductor.cli.local_terminal import LocalTerminal
from conductor.errors import ConductorError, Forbidden, Invalid, NotFound
from conductor.paths import connect_unix
from conductor.protocol import Message

RETRY_S = 0.25
KEEP_KEYS_S = 15  # keys older than this were typed at a screen that may have changed

# Ctrl-], also as it is sent once a program has asked for modifyOtherKeys or kitty's keys.
DETACH_KEY = re.compile(rb"\x1d|\x1b\[27;5;93~|\x1b\[93;5u")


def run(options: Namespace) -> int:
    client = Client(options.data_dir)
    client.ensure_server()
    session = _choose(client.request("GET", "/api/sessions")["sessions"], options.session)
    if not (os.isatty(0) and os.isatty(1)):
        raise Invalid("no_terminal", "attach needs a terminal as its input and its output.")
    print(f"Attaching to {session['name']}. Ctrl-] detaches.", file=sys.stderr)
    with (terminal := LocalTerminal()).raw():
        ending = asyncio.run(Attachment(client, session["id"], terminal).run())
    print()
    if ending is None:
        print(f"Detached. {session['name']} keeps running.", file=sys.stderr)
        return 0
    code = ending["exitCode"]
    how = f"exited with code {code}" if ending["status"] == "exited" else f"was {ending['status']}"
    print(f"{session['name']} {how}.", file=sys.stderr)
    return 1 if code is None else int(code)


def _choose(sessions: list[dict[str, Any]], wanted: str | None) -> dict[str, Any]:
    running = [session for session in sessions if session["status"] == "running"]
    matches = [
        session
        for session in sessions
        if wanted and (session["id"].startswith(wanted) or session["name"] == wanted)
    ]
    matches = [session for session in matches if session in running] or matches
    if not wanted and len(running) == 1:
        return running[0]
    if len(matches) == 1:
        return matches[0]
    if matches:
        problem = f'Several sessions match "{wanted}". Give one of these ids:'
    else:
        problem = f'No session matches "{wanted}".' if wanted else "Name a session."
        problem += " These are running:" if running else " None is running."
    lines = [f"  {s['id']}  {s['name']} ({s['agentName']})" for s in matches or running]
    raise NotFound("session_not_found", "\n".join([problem, *lines]))


class Attachment:
    def __init__(self, client: Client, session_id: str, terminal: LocalTerminal) -> None:
        self._client = client
        self._session_id = session_id
        self._terminal = terminal
        self._resume = ""
        self._size = terminal.size
        self._untaken = bytearray()
        self._taken = 0
        self._outgoing: asyncio.Queue[bytes] | None = None  # while welcomed
        self._away_since: float | None = None
        self._in_snapshot = False

    async def run(self) -> Message | None:
        """The session's exit message, or None after detaching."""
        loop = asyncio.get_running_loop()
        staying = asyncio.create_task(self._stay_connected())
        loop.add_reader(0, self._on_keys, staying)
        loop.add_signal_handler(signal.SIGWINCH, self._take_size)
        for number in (signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, staying.cancel)
        with suppress(asyncio.CancelledError):
            return await staying
        return None

    def _on_keys(self, staying: asyncio.Task[Message]) -> None:
        data = self._terminal.read()
        if not data or DETACH_KEY.search(data):
            asyncio.get_running_loop().remove_reader(0)
            staying.cancel()
            return
        # A terminal cannot scale, so typing here asks for this one's size.
        if self._size != self._terminal.size:
            self._take_size()
        self._untaken += data
        self._send_input(data)

    def _take_size(self) -> None:
        self._size = self._terminal.size
        self._send(protocol.control("resize", **self._size._asdict(), take=True))

    def _send_input(self, data: bytes) -> None:
        for start in range(0, len(data), protocol.MAX_INPUT_BYTES):
            self._send(protocol.INPUT + data[start : start + protocol.MAX_INPUT_BYTES])

    def _send(self, frame: bytes) -> None:
        if self._outgoing:
            self._outgoing.put_nowait(frame)

    async def _stay_connected(self) -> Message:
        while True:
            try:
                async with unix_connect(
                    sock=connect_unix(self._client.data.socket),
                    uri=f"ws://localhost/ws/sessions/{self._session_id}",
                    compression=None,
                    max_queue=4,
                    close_timeout=RETRY_S,
                ) as socket:
                    return await self._converse(socket)
            except ConnectionClosed as closed:
                if closed.rcvd and closed.rcvd.code in protocol.FINAL_CLOSE_CODES:
                    raise Forbidden("disconnected", closed.rcvd.reason) from None
            except (OSError, InvalidHandshake):
                pass
            if self._away_since is None:
                self._away_since = monotonic()
                self._terminal.announce("The server is away. Waiting for it; Ctrl-] detaches.")
            await asyncio.sleep(RETRY_S)

    async def _converse(self, socket: ClientConnection) -> Message:
        hello = {"protocol": protocol.VERSION, "token": self._client.token, "resume": self._resume}
        await socket.send(protocol.control("hello", **hello, **self._terminal.size._asdict()))
        outgoing: asyncio.Queue[bytes] = asyncio.Queue()
        sending = asyncio.create_task(_send_all(outgoing, socket))
        drawn = acknowledged = 0
        try:
            while True:
                frame = await socket.recv(decode=False)
                if frame.startswith(protocol.OUTPUT):
                    self._terminal.draw(frame[1:], repaint=self._in_snapshot)
                    self._in_snapshot = False
                    drawn += len(frame) - 1
                    if drawn - acknowledged >= protocol.ACK_EVERY_BYTES:
                        self._send(protocol.control("ack", bytes=(acknowledged := drawn)))
                elif frame.startswith(protocol.CONTROL):
                    message = json.loads(frame[1:])
                    if message["t"] == "exit":
                        return dict(message)
                    self._on_control(message, outgoing)
        finally:
            self._outgoing = None
            sending.cancel()

    def _on_control(self, message: Message, outgoing: asyncio.Queue[bytes]) -> None:
        match message["t"]:
            case "welcome":
                self._outgoing, self._resume = outgoing, message["resume"]
                self._on_taken(message["inputBytes"])
                if self._away_since and monotonic() - self._away_since > KEEP_KEYS_S:
                    self._untaken.clear()
                self._away_since = None
                self._take_size()
                self._send_input(bytes(self._untaken))
            case "inputAck":
                self._on_taken(message["bytes"])
            case "snapshot":
                self._in_snapshot = True
            case "size":
                self._size = protocol.Size(message["cols"], message["rows"])
            case "error" if not self._resume:
                raise ConductorError(message["code"], message["message"])

    def _on_taken(self, total: int) -> None:
        del self._untaken[: max(0, total - self._taken)]
        self._taken = total


async def _send_all(outgoing: asyncio.Queue[bytes], socket: ClientConnection) -> None:
    with suppress(ConnectionClosed):
        while True:
            await socket.send(await outgoing.get())
