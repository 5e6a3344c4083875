"""A server that is safe to send any request to, and the one way to send them.

Requests start programs, write files and name addresses. So it runs where there is only loopback,
finds no program but git and stubs that obey nothing, and has each request pinned to its folder.
"""

import json
import re
import secrets
import shutil
from typing import NamedTuple
from urllib.parse import quote, urlencode

from tests.support.conclave import stub_harnesses
from tests.support.offline import interfaces_up
from tests.support.server import STUBS, Server
from tests.support.world import World

INERT = "inert"  # with this file in their home, the stubs run no command
STREAMS = ("text/event-stream", "application/x-ndjson")
LONGEST_WAIT_S = 0.01

_WEARING = re.compile(
    r"^(DELETE|PUT|PATCH)|/(stop|remove|revoke|accept|take-over|delete|members|launch|crew|\{move\})$"
    r"|/(sessions|councils|plans|reviews|spawn|completions|sign-out|\{crew\})$"
)


class Fault(NamedTuple):
    request: str
    answer: str


class Pen(Server):
    def __init__(self, folder, **settings):
        assert interfaces_up() == {"lo"}, "this needs the namespace of `make test-full`"
        programs = stub_harnesses(folder / "programs")
        for name in ("git", "nice", "true"):
            (programs / name).symlink_to(shutil.which(name))
        config = {"catalog": {"agents": STUBS[:1], "disableDefaults": True}}
        config |= {"openai": {"rateLimit": 0}, "allowedRoots": [str(folder / "home")]}
        env = {"PATH": str(programs), "TMPDIR": str(folder)}
        super().__init__(folder, config=config | settings, env=env)
        (self.home / INERT).touch()
        self._log_read = 0
        self._world = None

    def world_for(self, route):
        """The same as for the last route, unless that may have used something of it up."""
        if not self._world:
            self.tidy()
        world = self._world or World(self)
        self._world = None if route[:3] != "GET" and _WEARING.search(route) else world
        return world

    def pinned(self, value, key=""):
        """As close to `value` as it can be, and name no program, address or outside path."""
        if key == "env" and isinstance(value, dict):
            given = {f"X_{name}": self.pinned(each) for name, each in value.items()}
            return given | {name: self.env[name] for name in ("HOME", "PATH", "TMPDIR")}
        if isinstance(value, dict):
            return {name: self.pinned(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return ["true"] * (key == "command") + [self.pinned(each) for each in value]
        if key in ("wait", "timeout") and (value is None or _is_a_long_wait(value)):
            return LONGEST_WAIT_S
        return self._pinned_text(value, key) if isinstance(value, str) else value

    def _pinned_text(self, text, key):
        if not text.startswith(f"{self.home}/"):
            text = text.replace("/", "_")
        text = re.sub(r"\.\.|~", "_", text)
        match key:
            case "command":
                return f"true {text}"
            case "setup":
                return text and "true " + re.sub("[^\0\ud800-\udfff]", "", text)
            case "env" | "yolo_env":
                return "\n".join(f"X_{line}" for line in text.splitlines())
            case "address" | "to":
                return text.replace(":", "_")
            case "endpoint":
                return f"https://127.0.0.1/{text}"
        return text

    def send(self, method, url, *, params=None, headers=None, **body):
        """`body` is `json`, or a form's `data`, with `parts` to send that as multipart."""
        params, body = self.pinned(params or {}), self.pinned(body)
        if url == "/api/conclave/wait" and isinstance(body.get("json"), dict):
            body["json"].setdefault("timeout", LONGEST_WAIT_S)
        kind, content = _encoded(body)
        query = urlencode(params, doseq=True, errors="surrogatepass")
        headers = (headers or {}) | ({"Content-Type": kind} if kind else {})
        target = f"{url}?{query}" if query else url
        with self.api.stream(method, target, content=content, headers=headers) as answer:
            if not is_stream(answer):
                answer.read()
        self.api.cookies.clear()
        if answer.status_code == 500:  # the server is about to close that connection
            self.api.close()
            self.api = self.client(self.token)
        return answer

    def fault(self, answer):
        """What is wrong, if the server has failed or has logged a traceback since the last call."""
        logged = self.log.read_text(errors="replace")[self._log_read :]
        self._log_read += len(logged)
        if answer.status_code != 500 and "Traceback" not in logged:
            return None
        request = answer.request
        asked = f"{request.method} {str(request.url)[:300]} {request.content[:300]}"
        return Fault(asked, f"{answer.status_code} {_last_of(logged)}")


def _last_of(log):
    """Our own frames of a traceback, and its last lines."""
    lines = log.splitlines()
    ours = [line for line in lines if "/conductor/" in line][-3:]
    return "\n".join(line[:300] for line in ours + lines[-2:])


def is_stream(answer):
    return answer.headers.get("content-type", "").startswith(STREAMS)


def in_a_path(text):
    """One segment, which a client does not take for "." or "..", nor the server for two."""
    return quote(re.sub(r"^\.*$|/", "_", str(text)), safe="", errors="surrogatepass")


def _is_a_long_wait(value):
    try:
        return LONGEST_WAIT_S < float(value) < float("inf")
    except (TypeError, ValueError, OverflowError):
        return False


def _encoded(body):
    if "json" in body:
        return "application/json", json.dumps(body["json"]).encode()
    if "data" not in body:
        return None, None
    if not (parts := body.get("parts")):
        form = urlencode(body["data"], doseq=True, errors="surrogatepass")
        return "application/x-www-form-urlencoded", form.encode()
    # This character set is the one way in which a form can carry half of a surrogate pair.
    boundary, pieces = secrets.token_hex(8), []
    for name, value in body["data"].items():
        file = '; filename="sent"' * (name in parts.get("files", ()))
        pieces += [f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"{file}\r\n\r\n']
        pieces += [value.encode(parts["charset"]).decode("latin-1"), "\r\n"]
    kind = f"multipart/form-data; charset={parts['charset']}; boundary={boundary}"
    return kind, "".join([*pieces, f"--{boundary}--\r\n"]).encode("latin-1")
