"""Where things are: the data directory, the files we ship, and Unix sockets under long paths."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conductor.landmarks import MAX_SOCKET_PATH_BYTES, SESSIONS, SOCKET

# Set for keepers and on-demand servers. They may descend from an agent without being its work,
# so stopping that agent spares them.
STANDALONE_MARK = "CONDUCTOR_STANDALONE"
# Set for a server that the desktop app started, to a digest of the settings that it was given.
DESKTOP_MARK = "CONDUCTOR_DESKTOP_SETTINGS"


class DataDir:
    """The files of one server."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.backups = root / "backups"  # made before a migration or a restore
        self.catalog = root / "catalog.json"
        self.charter = root / "council-charter.md"
        self.config = root / "conductor.json"
        self.copies = root / "copies"  # of projects, while they are planned for or reviewed
        self.database = root / "conductor.db"
        self.hooks = root / "hooks"
        self.host_key = root / "host-key.pem"
        self.switchyard_database = root / "switchyard.db"
        self.last_config = root / "server.config"  # names the file that `serve` last read
        self.lock = root / "server.lock"
        self.log = root / "server.log"
        self.messages = root / "messages"  # those too long to be handed to an agent directly
        self.port = root / "server.port"
        self.push_key = root / "push-key.pem"
        self.restoring = root / "restoring.json"  # there while a restore moves files
        self.socket = root / SOCKET
        self.start_lock = root / "start.lock"  # held by the command that is starting a server
        self.tls = root / "tls"  # the ACME account, its certificates, the last public address
        self.token = root / "workbench-token"
        self.sessions = root / SESSIONS
        self.trials = root / "trials"  # the objects of the conflict radar's merges
        self.unpacked = root / ".restore"  # a backup, while it is being checked

    @property
    def databases(self) -> tuple[Path, ...]:
        return self.database, self.switchyard_database

    @property
    def lasting(self) -> tuple[Path, ...]:
        """What a backup holds beside the databases."""
        keys = (self.token, self.host_key, self.push_key, self.tls)
        return (self.catalog, self.charter, self.config, self.messages, self.sessions, *keys)


def shipped(name: str) -> Path:
    """A folder that comes with the package (`web`, `hooks`, …), installed or in a checkout."""
    package = Path(__file__).resolve().parent
    installed = package / "_shipped"
    return (installed if installed.is_dir() else package.parent.parent) / name


def absolute(path: str | Path) -> Path:
    """Expand `~` and make absolute. Unlike Path.expanduser, an unknown `~user` is left as it is."""
    return Path(os.path.abspath(os.path.expanduser(path)))  # noqa: PTH100, PTH111


def abbreviate(path: str | Path) -> str:
    """The path as a shell would show it, with `~` for the home directory."""
    path, home = Path(path), absolute("~")
    return str("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def open_private(path: str | Path, flags: int) -> int:
    """An `opener` for files that only their owner may read."""
    return os.open(path, flags, 0o600)


def write_private(path: Path, content: bytes, *, lasting: bool = True) -> None:
    """Replace a file in one step, with mode 0600. One that is `lasting` survives a power cut."""
    draft = path.with_name(f".{path.name}.new")
    try:
        with open(draft, "wb", opener=open_private) as file:
            file.write(content)
            file.flush()
            if lasting:
                os.fsync(file.fileno())
    except OSError:
        draft.unlink(missing_ok=True)  # on a full disk it has the last of the room
        raise
    draft.replace(path)


def spill(text: str, limit: int, path: Path) -> str:
    """The text if it fits in `limit` bytes, or else its first line and where to find all of it."""
    if len(content := text.encode(errors="replace")) <= limit:
        return text
    write_private(path, content)
    first_line = text[:200].partition("\n")[0]
    return f"{first_line}\nThis message is too long to be given here. Read it in {path}"


@contextmanager
def _socket_address(path: Path) -> Iterator[str]:
    """A name for `path` that fits a socket address: itself, or a passing link to its folder."""
    if len(os.fsencode(path)) <= MAX_SOCKET_PATH_BYTES:
        yield str(path)
        return
    detour = Path("/tmp", f"conductor-{os.urandom(8).hex()}")  # TMPDIR may be long too
    detour.symlink_to(path.parent)
    try:
        yield str(detour / path.name)
    finally:
        detour.unlink()


@contextmanager
def _unix_socket() -> Iterator[socket.socket]:
    """A new socket, closed again if setting it up fails."""
    sock = socket.socket(socket.AF_UNIX)
    try:
        yield sock
    except BaseException:
        sock.close()
        raise


def listen_unix(path: Path) -> socket.socket:
    path.unlink(missing_ok=True)
    with _unix_socket() as sock, _socket_address(path) as address:
        sock.bind(address)
        path.chmod(0o600)
        sock.listen()
        return sock


def connect_unix(path: Path, timeout: float | None = None) -> socket.socket:
    with _unix_socket() as sock, _socket_address(path) as address:
        sock.settimeout(timeout)
        sock.connect(address)
        return sock
