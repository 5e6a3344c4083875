"""What a keeper leaves in its folder when it ends."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from conductor.errors import is_disk_full
from conductor.paths import write_private
from conductor.terminal.wire import SOCKET_FILE

ROOM_POLL_S = 0.5  # how often a keeper tries a full disk again


class Remains:
    """A keeper that waits for room may outlast its folder, or its place in it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._our_socket = self._socket()
        self.left = False

    def leave(self, files: Mapping[str, bytes]) -> bool:
        """In their order. False if the disk is full, which is worth another try."""
        try:
            if self._socket() == self._our_socket:
                for name, content in files.items():
                    write_private(self._folder / name, content)
                self.left = True
        except OSError as error:
            return not is_disk_full(error)
        return True

    def sign_off(self) -> None:
        if self._socket() == self._our_socket:
            (self._folder / SOCKET_FILE).unlink(missing_ok=True)

    def _socket(self) -> int | None:
        with suppress(OSError):
            return (self._folder / SOCKET_FILE).stat().st_ino
        return None
