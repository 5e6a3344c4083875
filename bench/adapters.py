"""One class for each server under test. An instance is one terminal on it."""

import asyncio
import contextlib
import json
import os
import socket
import sys
import urllib.request
from abc import ABC, abstractmethod
from pathlib import Path

import ptyprocess
from websockets.asyncio.client import connect

COLS, ROWS = 120, 40


class Adapter(ABC):
    skips = 0  # how often the server skipped this viewer ahead

    @classmethod
    def command(cls, port: int, home: Path) -> list[str] | None:
        """The server's command line, or None if there is no server."""
        return None

    @abstractmethod
    async def open(self, port: int, slow: bool = False) -> None: ...

    @abstractmethod
    async def send(self, data: bytes) -> None: ...

    @abstractmethod
    async def recv(self) -> bytes:
        """Return the next piece of terminal output."""

    async def consumed(self, count: int) -> None:  # noqa: B027
        """The viewer has drawn `count` more bytes: the place for flow-control acks."""

    @abstractmethod
    def close(self) -> None: ...


class BarePty(Adapter):
    """No server: the client reads the PTY itself."""

    async def open(self, port, slow=False):
        self.child = ptyprocess.PtyProcess.spawn(["sh"], dimensions=(ROWS, COLS))
        os.set_blocking(self.child.fd, False)

    async def send(self, data):
        os.write(self.child.fd, data)

    async def recv(self):
        loop, fd = asyncio.get_running_loop(), self.child.fd
        while True:
            with contextlib.suppress(BlockingIOError):
                return os.read(fd, 65536)
            ready = asyncio.Event()
            loop.add_reader(fd, ready.set)
            try:
                await ready.wait()
            finally:
                loop.remove_reader(fd)

    def close(self):
        self.child.close(force=True)


class WebSocketAdapter(Adapter):
    path = "/"
    subprotocols: tuple[str, ...] | None = None

    async def open(self, port, slow=False):
        sock = socket.socket()
        if slow:  # keep the client's own buffers from holding seconds of output
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)
        sock.connect(("127.0.0.1", port))
        self.ws = await connect(
            f"ws://127.0.0.1:{port}{self.path}",
            sock=sock,
            subprotocols=self.subprotocols,
            compression=None,
            max_size=None,
            max_queue=1 if slow else 16,
            ping_interval=None,
        )
        await self.hello()

    async def hello(self) -> None:
        """Send whatever the protocol wants first."""

    def close(self):
        self.ws.transport.abort()


class Ttyd(WebSocketAdapter):
    """Binary frames with a one-byte command; "0" is input or output."""

    path = "/ws"
    subprotocols = ("tty",)

    @classmethod
    def command(cls, port, home):
        return [os.environ.get("TTYD", "ttyd"), "-W", "-i", "127.0.0.1", "-p", str(port), "sh"]

    async def hello(self):
        await self.ws.send(json.dumps({"AuthToken": "", "columns": COLS, "rows": ROWS}).encode())

    async def send(self, data):
        await self.ws.send(b"0" + data)

    async def recv(self):
        while (frame := await self.ws.recv())[:1] != b"0":
            pass
        return frame[1:]


class Terminado(WebSocketAdapter):
    """Text frames holding JSON arrays."""

    SERVER = """
import sys, terminado, tornado.ioloop, tornado.web
manager = terminado.UniqueTermManager(shell_command=["sh"])
app = tornado.web.Application([("/", terminado.TermSocket, {"term_manager": manager})])
app.listen(int(sys.argv[1]), "127.0.0.1")
tornado.ioloop.IOLoop.current().start()
"""

    @classmethod
    def command(cls, port, home):
        return [sys.executable, "-c", cls.SERVER, str(port)]

    async def hello(self):
        await self.ws.send(json.dumps(["set_size", ROWS, COLS]))

    async def send(self, data):
        await self.ws.send(json.dumps(["stdin", data.decode()]))

    async def recv(self):
        while (message := json.loads(await self.ws.recv()))[0] != "stdout":
            pass
        return message[1].encode()


class Conductor(WebSocketAdapter):
    """docs/protocol.md. A terminal is a new session, unless it is given one to watch."""

    TOKEN = "benchmark"

    def __init__(self, session=None):
        self.session = session
        self.drawn = self.acknowledged = 0
        self.skips = -1  # the first snapshot is for joining

    @classmethod
    def command(cls, port, home):
        config = home / "conductor.json"
        settings = {
            "listen": f"127.0.0.1:{port}",
            "workbenchToken": cls.TOKEN,
            "maxViewersPerSession": 64,
            "catalog": {"agents": [{"id": "sh", "command": ["sh"]}]},
        }
        config.write_text(json.dumps(settings))
        return [sys.executable, "-m", "conductor", "serve", "--config", str(config)]

    async def open(self, port, slow=False):
        self.session = self.session or await asyncio.to_thread(self.launch, port)
        self.path = f"/ws/sessions/{self.session}"
        await super().open(port, slow)

    @classmethod
    def launch(cls, port, **fields):
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}/api/sessions",
            json.dumps({"agentId": "sh", "cols": COLS, "rows": ROWS, **fields}).encode(),
            {"Authorization": f"Bearer {cls.TOKEN}", "Content-Type": "application/json"},
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)["id"]

    async def control(self, kind, **fields):
        await self.ws.send(b"\x03" + json.dumps({"t": kind, **fields}).encode())

    async def hello(self):
        await self.control("hello", protocol=1, token=self.TOKEN, cols=0, rows=0)

    async def send(self, data):
        await self.ws.send(b"\x02" + data)

    async def recv(self):
        while (frame := await self.ws.recv())[0] != 1:
            self.skips += json.loads(frame[1:])["t"] == "snapshot"
        return frame[1:]

    async def consumed(self, count):
        self.drawn += count
        if self.drawn - self.acknowledged >= 32 * 1024:
            self.acknowledged = self.drawn
            await self.control("ack", bytes=self.drawn)


ADAPTERS = {"pty": BarePty, "ttyd": Ttyd, "terminado": Terminado, "conductor": Conductor}
