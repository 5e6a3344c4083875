"""One app for each folder of settings. A second hands its invite to the first, and ends."""

import secrets
import time
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from conductor.errors import Unavailable
from conductor.paths import write_private

HAND_OVER_S = 30
RETRY_S = 0.1


class Instance(QObject):
    called = Signal(str)  # by a later one, with its invite or with ""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._lock = QLockFile(str(folder / "instance.lock"))
        self._lock.setStaleLockTime(0)  # only the death of its holder frees it
        self._address = folder / "instance.address"
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)

    def claim(self, invite: str) -> bool:
        """Whether this is the one. If not, the one has the invite."""
        deadline = time.monotonic() + HAND_OVER_S
        while not self._lock.tryLock(0):
            if self._lock.error() != QLockFile.LockError.LockFailedError:
                raise Unavailable("no_lock", f"Cannot write {self._lock.fileName()}.")
            if self._hand_over(invite):
                return False
            if time.monotonic() > deadline:
                message = f"An app holds {self._lock.fileName()} but does not answer. End it."
                raise Unavailable("no_answer", message)
            time.sleep(RETRY_S)
        return True

    def listen(self) -> None:
        name = f"conductor-{secrets.token_hex(8)}"  # that no other account could take first
        if not self._server.listen(name):
            raise Unavailable("cannot_listen", f"Cannot listen: {self._server.errorString()}.")
        write_private(self._address, self._server.fullServerName().encode())

    def release(self) -> None:
        self._address.unlink(missing_ok=True)
        self._server.close()
        self._lock.unlock()

    def _hand_over(self, invite: str) -> bool:
        line = QLocalSocket()
        with suppress(OSError):
            line.connectToServer(self._address.read_text("utf-8"))
        if not line.waitForConnected():
            return False
        line.write(f"{invite.strip()}\n".encode())
        return line.waitForDisconnected(HAND_OVER_S * 1000)

    def _accept(self) -> None:
        line = self._server.nextPendingConnection()
        line.disconnected.connect(line.deleteLater)
        line.readyRead.connect(lambda: self._read(line))
        self._read(line)

    def _read(self, line: QLocalSocket) -> None:
        if line.canReadLine():
            invite = line.readLine().toStdString().strip()
            line.disconnectFromServer()
            self.called.emit(invite)
