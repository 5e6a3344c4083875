"""The app's hold on its server: starting or joining it, following it, and letting it go."""

import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from PySide6.QtCore import QObject, QTimer, Signal

from conductor.errors import Unavailable
from conductor_desktop import preferences
from conductor_desktop.machine import Machine, Server
from conductor_desktop.preferences import Preferences
from conductor_desktop.ui.background import Background

LOOK_EVERY_MS = 3000
ANSWER_TIMEOUT_S = 5
PORT_WAIT_S = 20  # WSL takes a moment to pass a new port on to Windows


class Connection(QObject):
    progressed = Signal(str)
    reached = Signal(str)  # with an address that signs in
    failed = Signal(str)
    lost = Signal()

    def __init__(self, machine: Machine, background: Background) -> None:
        super().__init__()
        self.machine = machine
        self.server: Server | None = None
        self._background = background
        self._settled = False  # neither starting nor stopping
        self._lookout = QTimer(self, interval=LOOK_EVERY_MS, singleShot=True)
        self._lookout.timeout.connect(self._look)

    def start(self) -> None:
        self._settled = False
        self._background.run(partial(self._start, self.machine), self._on_reached, self.failed.emit)

    def restart(self) -> None:
        self.progressed.emit("Restarting the server…")
        self._settled = False
        stop = partial(self.machine.leave, restarting=True)
        self._background.run(stop, lambda _: self.start(), self.failed.emit)

    def change(
        self, chosen: Preferences, saved: Callable[[], None], refused: Callable[[str], None]
    ) -> None:
        """Nothing is saved or stopped until the new settings are known to be good."""
        old = self.machine
        new = type(old)(old.folder, chosen, old.given_data_dir)

        def check_and_save() -> None:
            new.prepare(lambda _: None)
            new.check()
            preferences.save(new.folder, chosen)

        def switch(_: None) -> None:
            saved()
            self.restart()  # which leaves the old, and starts whichever is there by then
            self.machine = new

        self._background.run(check_and_save, switch, refused)

    def leave(self, then: Callable[[], None], *, stop_agents: bool = False) -> None:
        self._settled = False
        work = partial(self.machine.leave, stop_agents=stop_agents)
        self._background.run(work, lambda _: then(), self.failed.emit)

    def _start(self, machine: Machine) -> tuple[Server, str]:
        machine.prepare(self.progressed.emit)
        self.progressed.emit("Starting the server…")
        server = machine.start()
        deadline = time.monotonic() + PORT_WAIT_S
        while not _answers(server.url):
            if time.monotonic() > deadline:
                raise Unavailable("no_answer", f"The server runs, but {server.url} is not open.")
            time.sleep(0.2)
        self.progressed.emit("Signing in…")
        return server, machine.sign_in_url()

    def _on_reached(self, reached: tuple[Server, str]) -> None:
        self.server, sign_in_url = reached
        self._settled = True
        self._lookout.start()
        self.reached.emit(sign_in_url)

    def _look(self) -> None:
        """`conductor serve` may have taken over, on another port. One that was stopped stays so."""
        machine, known = self.machine, self.server

        def look() -> Server | None:
            return known if known and _answers(known.url) else machine.find()

        def follow(server: Server | None) -> None:
            if not self._settled or self.server is not known:
                return  # a restart came between
            self.server = server
            self._lookout.start()
            if server and (not known or server.url != known.url):
                self._background.run(machine.sign_in_url, self.reached.emit, self.failed.emit)
            elif known and not server:
                self.lost.emit()

        if self._settled:
            self._background.run(look, follow, lambda _: self._lookout.start())


def _answers(url: str) -> bool:
    connection = HTTPConnection(urlsplit(url).netloc, timeout=ANSWER_TIMEOUT_S)
    try:
        connection.request("GET", f"{urlsplit(url).path}/api/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()
