"""A message into a live agent that is none of our sessions, by its own inbox. These calls block.

An address is `claude:<session>`, `codex:<thread>` or `opencode:<session>@<server>`. `env` is the
environment of that agent's shell, as far as it says where the agent's files and programs are.
"""

import base64
import json
import re
import shutil
import subprocess
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from ipaddress import ip_address
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from conductor.agents.engines.claude import config_folder
from conductor.agents.engines.reader import uncoloured
from conductor.errors import Conflict, Invalid
from conductor.paths import absolute, connect_unix, spill
from conductor.protocol import plain

TIMEOUT_S = 30
MAX_ARGUMENT_BYTES = 60_000  # a longer message is left in a file, which the short one names
KEEP_FILES_S = 7 * 86400

Env = Mapping[str, str]

_ADDRESS = re.compile(r"(claude|codex|opencode):([A-Za-z0-9][\w.-]{0,199})(?:@([^\0]+))?")
_NEEDED = re.compile(r"HOME|PATH|TMPDIR|XDG_\w+|CLAUDE_CONFIG_DIR|CODEX_HOME|OPENCODE_SERVER_\w+")


class Address(NamedTuple):
    agent: str
    conversation: str
    server: str | None

    @classmethod
    def parse(cls, text: str) -> "Address | None":
        match = _ADDRESS.fullmatch(text)
        return cls(match[1], match[2], match[3]) if match else None


def needed(env: Env) -> dict[str, str]:
    return {name: value for name, value in env.items() if _NEEDED.fullmatch(name)}


def push(address: Address, text: str, env: Env, overflow: Path) -> None:
    """Raises Conflict if it was not taken. `overflow` is a new file's name, for a long message."""
    try:
        if address.agent == "claude":
            _to_claude(address.conversation, text, env)
        elif address.agent == "codex":
            _to_codex(address.conversation, _as_argument(text, overflow), env)
        elif address.server:
            _to_opencode_server(address, text, env)
        else:
            _to_opencode_2(address.conversation, _as_argument(text, overflow), env)
    except (OSError, HTTPException, subprocess.TimeoutExpired) as error:
        message = f"No live {address.agent} session {address.conversation}: {error}"
        raise Conflict("unreachable", plain(message, 1000)) from None


def may_be_read(address: Address, env: Env) -> bool:
    """Codex queues a message for a thread that nobody has open, or that ends with its turn."""
    home = absolute(env.get("CODEX_HOME") or f"{env.get('HOME', '~')}/.codex")
    transcript = f"sessions/*/*/*/rollout-*-{address.conversation}.jsonl"
    if address.agent != "codex" or not any(home.glob(transcript)):
        return True
    holder = _codex_holding(address.conversation)
    return holder is not None and "exec" not in holder.arguments


class _Holder(NamedTuple):
    program: str
    arguments: list[str]


def _codex_holding(thread: str) -> _Holder | None:
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            is_codex = (process.info["name"] or "").startswith("codex")
            if is_codex and any(f.path.endswith(f"-{thread}.jsonl") for f in process.open_files()):
                return _Holder(process.exe(), process.cmdline())
    return None


def _to_codex(thread: str, text: str, env: Env) -> None:
    """Its shell is a login shell, whose profile may have taken Codex off PATH."""
    holder = None if shutil.which("codex", path=env.get("PATH")) else _codex_holding(thread)
    program = holder.program if holder else "codex"
    _run([program, "queue", "--thread", thread, f"--message={text}"], env)


def _to_claude(session: str, text: str, env: Env) -> None:
    """It acknowledges nothing. A file may be left from a process that has died."""
    folder = config_folder(env) / "sessions"
    line = {"type": "user", "message": {"role": "user", "content": text}, "session_id": session}
    for file in folder.glob("*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):
            if (facts := json.loads(file.read_bytes()))["sessionId"] == session:
                with connect_unix(Path(facts["messagingSocketPath"]), TIMEOUT_S) as inbox:
                    inbox.sendall(json.dumps(line, ensure_ascii=False).encode() + b"\n")
                return
    raise ConnectionError(f"none that is registered in {folder} answers")


def _to_opencode_server(address: Address, text: str, env: Env) -> None:
    headers = {"Content-Type": "application/json"}
    if password := env.get("OPENCODE_SERVER_PASSWORD"):
        pair = f"{env.get('OPENCODE_SERVER_USERNAME') or 'opencode'}:{password}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    body = json.dumps({"parts": [{"type": "text", "text": text}]})
    with closing(_connection(address.server or "")) as connection:
        connection.request("POST", f"/session/{address.conversation}/prompt_async", body, headers)
        if (response := connection.getresponse()).status >= 300:
            raise ConnectionError(f"its server answered {response.status} {response.reason}")


def _connection(server: str) -> HTTPConnection:
    """Only to this machine: an agent chooses the address."""
    if server.startswith("unix:/"):
        connection = HTTPConnection("localhost")
        connection.sock = connect_unix(Path(server.removeprefix("unix:")), TIMEOUT_S)
        return connection
    with suppress(ValueError):
        parts = urlsplit(server)
        host = parts.hostname or ""
        if parts.scheme == "http" and (host == "localhost" or _is_here(host)):
            return HTTPConnection(host, parts.port, timeout=TIMEOUT_S)
    raise Invalid("bad_address", f"{plain(server, 200)} is not an http:// address of this machine.")


def _is_here(host: str) -> bool:
    return ip_address(host).is_loopback or ip_address(host).is_unspecified


def _to_opencode_2(session: str, text: str, env: Env) -> None:
    if _run(["opencode", "--version"], env).lstrip().startswith(("0.", "1.")):
        raise ConnectionError("an address of OpenCode 1 ends in @ and its server's URL")
    body = json.dumps({"text": text}, ensure_ascii=False)
    _run(["opencode", "api", "post", f"/api/session/{session}/prompt", "--data", body], env)


def _as_argument(text: str, overflow: Path) -> str:
    overflow.parent.mkdir(mode=0o700, exist_ok=True)
    for old in overflow.parent.iterdir():
        with suppress(OSError):
            if old.stat().st_mtime < time.time() - KEEP_FILES_S:
                old.unlink()
    return spill(text, 0 if "\0" in text else MAX_ARGUMENT_BYTES, overflow).replace("\0", "")


def _run(argv: list[str], env: Env) -> str:
    done = subprocess.run(
        argv,
        env=env,
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=TIMEOUT_S,
        check=False,
    )
    if done.returncode:
        said = uncoloured(done.stderr or done.stdout).strip().rpartition("\n")[2]
        raise ConnectionError(said or f"{argv[0]} exited with code {done.returncode}")
    return done.stdout
