"""How a command finds its server. The quickest commands import this, so it imports only `os`."""

import os

DEFAULT_DATA_DIR = "~/.conductor"
WSL_DATA_DIR = "~/.local/share/conductor/data"  # of the server that the Windows app installs
SOCKET, SESSIONS = "server.sock", "sessions"  # in the data directory
MAX_SOCKET_PATH_BYTES = 100  # sockaddr_un holds 104 on macOS and 108 on Linux


def data_root(given: str | os.PathLike[str] | None) -> str:
    root = given or os.environ.get("CONDUCTOR_DATA_DIR") or DEFAULT_DATA_DIR
    return os.path.abspath(os.path.expanduser(root))


def own_token(root: str | os.PathLike[str]) -> str:
    """Inside one of that server's sessions, a command has only that session's rights."""
    session_id = os.environ.get("CONDUCTOR_SESSION_ID")
    if session_id and os.path.isdir(os.path.join(root, SESSIONS, session_id)):
        return os.environ.get("CONDUCTOR_NOTIFY_TOKEN", "")
    return ""
