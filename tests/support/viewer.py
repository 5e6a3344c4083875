"""A viewer written from docs/protocol.md, sharing no code with the server."""

import json
import socket
import time
from contextlib import suppress

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from conductor.terminal.screen import Screen
from tests.support.waiting import PATIENCE_S


class Viewer:
    def __init__(self, url, **options):
        options = {"proxy": None, "max_size": None, "close_timeout": 1} | options
        self.socket = connect(url, **options).__enter__()
        self.output = bytearray()
        self.messages = []
        self.acknowledges = True
        self._acknowledged = 0
        self._size = None
        self._snapshot_at = 0

    def hello(self, token, **fields):
        self.control("hello", **{"protocol": 1, "token": token, "cols": 0, "rows": 0} | fields)
        return self

    def control(self, kind, **fields):
        self.socket.send(b"\x03" + json.dumps({"t": kind, **fields}).encode())

    def type(self, data):
        data = data.encode() if isinstance(data, str) else data
        for start in range(0, len(data), 32768):
            self.socket.send(b"\x02" + data[start : start + 32768])

    def acknowledge(self):
        self._acknowledged = len(self.output)
        with suppress(ConnectionClosed):  # frames may be left to read even so
            self.control("ack", bytes=self._acknowledged)

    def read(self, timeout=PATIENCE_S):
        """Take one frame. Returns it if it is a control message."""
        frame = self.socket.recv(timeout)
        if frame[0] == 1:
            self.output += frame[1:]
            if self.acknowledges and len(self.output) - self._acknowledged >= 32768:
                self.acknowledge()
            return None
        if frame[0] == 6:
            return self.on_piece(frame)
        message = json.loads(frame[1:])
        self.messages.append(message)
        if message["t"] == "snapshot":
            self._size, self._snapshot_at = (message["cols"], message["rows"]), len(self.output)
        return message

    def expect(self, kind, /, **fields):
        """Read on to the next message of this kind that has these fields."""
        deadline = time.monotonic() + PATIENCE_S
        while True:
            message = self.read(deadline - time.monotonic())
            if message and message.items() >= {"t": kind, **fields}.items():
                return message

    def sees(self, text):
        deadline, start = time.monotonic() + PATIENCE_S, 0
        while self.output.find(text.encode(), start) < 0:
            start = max(0, len(self.output) - 4 * len(text))
            self.read(deadline - time.monotonic())

    def sync(self):
        """Returns once the session has handled all that was sent before."""
        self.control("ping")
        self.expect("pong")

    def all(self, kind):
        return [message for message in self.messages if message["t"] == kind]

    def text(self):
        """The screen of a terminal that was sent everything since the last snapshot."""
        screen = Screen(*self._size, scrollback_bytes=0, on_reply=len, on_event=lambda *_: None)
        screen.feed(bytes(self.output[self._snapshot_at :]))
        return screen.text()

    def closed(self):
        """Read to the end: the close code, and the code of the last error."""
        with pytest.raises(ConnectionClosed) as ending:
            self.expect("nothing")
        errors = self.all("error")
        return ending.value.rcvd and ending.value.rcvd.code, errors[-1]["code"] if errors else None

    def drop(self):
        """As a broken network would, without a closing handshake."""
        with suppress(OSError):
            self.socket.socket.shutdown(socket.SHUT_RDWR)
        with suppress(ConnectionClosed):
            while True:  # lets the library's own thread run to its end
                self.socket.recv(PATIENCE_S)
        self.socket.close()
