"""The app's process, from its start to its exit."""

import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import shiboken6
from PySide6.QtCore import QEvent, QSocketNotifier, Qt, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication, QMessageBox

from conductor.errors import Conflict, Invalid
from conductor_desktop import preferences
from conductor_desktop.launcher import APP_ID
from conductor_desktop.machine import Machine
from conductor_desktop.ui import look
from conductor_desktop.ui.instance import Instance
from conductor_desktop.ui.page import new_profile
from conductor_desktop.ui.shell import Shell
from conductor_desktop.ui.splash import Splash


class Application(QApplication):
    invited = Signal(str)
    quit_asked = Signal()

    def __init__(self) -> None:
        super().__init__(["Conductor"])
        self.setApplicationName("Conductor")
        self.setDesktopFileName(APP_ID)
        self.setQuitOnLastWindowClosed(False)

    def event(self, event: QEvent) -> bool:
        """macOS sends these: an invite, and Quit from the Dock."""
        if isinstance(event, QFileOpenEvent):
            self.invited.emit(event.url().toString())
        elif event.type() is QEvent.Type.Quit:
            event.ignore()
            self.quit_asked.emit()
        else:
            return super().event(event)
        return True


def run(kind: type[Machine], invite: str, data_dir: str) -> int:
    folder = preferences.own_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Invalid("bad_setting", f"Cannot make {folder}: {error.strerror}.") from None
    app, instance = Application(), Instance(folder)
    if not instance.claim(invite):
        if data_dir:
            raise Conflict("already_running", "The app is open already, so --data-dir is not used.")
        return 0
    look.apply(app)
    try:
        given = data_dir or os.environ.get("CONDUCTOR_DATA_DIR", "")
        return _show(app, instance, kind(folder, _preferences(folder), given), invite)
    finally:
        instance.release()
        app.shutdown()  # so that the web engine can store what it holds


def _preferences(folder: Path) -> preferences.Preferences:
    try:
        return preferences.load(folder)
    except Invalid as error:
        if not (sys.stderr and sys.stderr.isatty()):  # as when a launcher started it
            box = QMessageBox(text=error.message, textFormat=Qt.TextFormat.PlainText)
            box.setWindowTitle("Conductor did not start")
            box.exec()
        raise


def _show(app: Application, instance: Instance, machine: Machine, invite: str) -> int:
    splash = Splash()
    splash.say("Starting…")
    app.processEvents()  # so that it is drawn before the web engine starts
    profile = new_profile(machine.folder)
    shell = Shell(machine, profile, splash)
    shell.answer(invite)
    instance.called.connect(shell.answer)
    instance.listen()
    app.invited.connect(shell.answer)
    app.quit_asked.connect(shell.quit)
    with _on_signals(shell.leave):
        status = app.exec()
    shiboken6.delete(shell.window)  # a page must go before its profile
    shiboken6.delete(profile)
    return status


@contextmanager
def _on_signals(action: Callable[[], None]) -> Iterator[None]:
    """Python runs a handler only when it next runs anything, so a socket wakes Qt's loop."""
    reader, writer = socket.socketpair()
    with reader, writer:
        writer.setblocking(False)
        woken = QSocketNotifier(reader.fileno(), QSocketNotifier.Type.Read)
        woken.activated.connect(lambda: reader.recv(1))
        woken.activated.connect(lambda: action())
        signal.set_wakeup_fd(writer.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        yield
        signal.set_wakeup_fd(-1)
        woken.setEnabled(False)
