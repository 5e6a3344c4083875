"""A real `conductor host` in a terminal of the test's own, and a switchyard for it."""

import os
import re
import signal
import sqlite3
import tempfile
import termios
import threading
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from ptyprocess import PtyProcess

from conductor.terminal.screen import Screen
from conductor.transport.keys import HostKey
from tests.support.server import Server
from tests.support.waiting import eventually

HOST_TOKEN = "a-host-token"


def new_switchyard(folder, **limits):
    config = {"hostTokens": [HOST_TOKEN], "allowedHosts": ["workbench.test"]}
    config["switchyard"] = {"enabled": True, **limits}
    return Server(folder / "switchyard", config=config)


def register(server, token="", key=None, signer=None, source="127.0.0.1", **fields):
    """A host's connection, written from docs/protocol.md."""
    host = server.connect("", path="/ws/host", source_address=(source, 0))
    key = key or HostKey()
    signature = (signer or key).sign(
        b"conductor host 1" + host.expect("challenge")["nonce"].encode()
    )
    host.control(
        "register",
        protocol=1,
        key=key.public.hex(),
        signature=signature.hex(),
        token=token,
        **fields,
    )
    host.id = key.id
    return host


def publish(host, number):
    """The word `published`, or the code of the refusal."""
    host.control("publish", id=f"{number:08x}", facts={"name": "x"})
    while (answer := host.read())["t"] not in ("published", "refused"):
        pass
    return answer.get("code", answer["t"])


def visit(switchyard, host, number=0):
    """A viewer, and the head of its circuit's envelopes."""
    viewer = switchyard.connect(f"{host.id}.{number:08x}", path="/ws/relay/")
    return viewer, b"\x10" + host.expect("open")["circuit"].to_bytes(4)


def publishing(new_server, url, **more):
    rendezvous = {"server": url, "token": HOST_TOKEN, "relayOnly": True} | more
    return new_server(config={"rendezvous": rendezvous})


def published(switchyard, count):
    def probe():
        sessions = switchyard.api.get("/api/sessions").json()["sessions"]
        return len(sessions) == count and [sessions]

    return eventually(probe, f"{count} publications")[0]


def stored_links(switchyard):
    """Whether each is revoked, by its tag."""
    with closing(sqlite3.connect(switchyard.data / "switchyard.db")) as database:
        return dict(database.execute("SELECT tag, revoked FROM switchyard_links"))


class Host:
    """It shares the home and the catalog of `near`. Unless it is `direct`, it sends no UDP."""

    def __init__(
        self, near, url, *words, flags=(), token=HOST_TOKEN, direct=False, prefix=(), cwd=None
    ):
        temporary = Path(tempfile.mkdtemp(dir=near.home))
        env = near.env | {"TERM": "xterm", "TMPDIR": str(temporary), "CONDUCTOR_HOST_TOKEN": token}
        options = [
            *(["--server", url] if url else []),
            *flags,
            *([] if direct else ["--relay-only"]),
        ]
        command = [*prefix, near.command, "host", *options, "--", *words]
        self.folder = temporary
        self.pty = PtyProcess.spawn(command, cwd=cwd or near.project, env=env, dimensions=(30, 200))
        self.modes = termios.tcgetattr(self.pty.fd)
        self.output = bytearray()
        self._lock = threading.Lock()
        self._screen = Screen(
            200, 30, scrollback_bytes=0, on_reply=self.type, on_event=lambda *_: None
        )
        self._reading = threading.Thread(target=self._read, daemon=True)
        self._reading.start()

    def _read(self):
        with suppress(OSError):
            while data := os.read(self.pty.fd, 1 << 16):
                with self._lock:
                    self.output += data
                    self._screen.feed(data)

    def type(self, keys):
        os.write(self.pty.fd, keys.encode() if isinstance(keys, str) else keys)

    def screen(self):
        with self._lock:
            return self._screen.text()

    def prints(self, pattern, number=1):
        """Waits for that many matches in all that it has written, and returns the last."""

        def probe():
            found = re.findall(pattern, self.output.decode(errors="replace"))
            return len(found) >= number and found[-1]

        try:
            return eventually(probe)
        except AssertionError:
            raise AssertionError(
                f"{pattern!r} is not in:\n{self.output[-3000:].decode()}"
            ) from None

    @property
    def session(self):
        return self.prints(r"/sessions/(\w+)\s")

    def link(self, number=1):
        return self.prints(r"(http\S+/join/\S+)\s", number)

    def hang_up(self):
        """Closes its terminal. The reader holds that open until it has read once more."""
        with Path(os.devnull).open() as nothing:
            keys = os.dup(self.pty.fd)
            os.dup2(nothing.fileno(), self.pty.fd)
        os.write(keys, b" ")
        os.close(keys)

    def signal(self, number):
        os.kill(self.pty.pid, number)

    @contextmanager
    def paused(self):
        self.signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.signal(signal.SIGCONT)

    def wait(self):
        eventually(lambda: not self.pty.isalive(), "the host to end")
        self._reading.join()
        assert b"Traceback" not in self.output, self.output.decode()
        return self.pty.exitstatus

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.pty.isalive():
            self.signal(signal.SIGKILL)
        self.wait()
        self.pty.close()
        eventually(lambda: not any(self.folder.glob("conductor-host-*")), "its keeper to clear up")
