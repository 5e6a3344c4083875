"""A real `conductor serve` with a scratch home and an environment built from nothing."""

import json
import select
import signal
import subprocess
import sys
from contextlib import closing, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from textwrap import dedent

import httpx
import psutil

from conductor.paths import connect_unix
from tests.support.viewer import Viewer
from tests.support.waiting import PATIENCE_S, eventually

CONDUCTOR = str(Path(sys.executable).with_name("conductor"))

STUB_AGENT = [sys.executable, "-S", str(Path(__file__).with_name("stub_agent.py"))]

STUBS = [
    # The stub agent, with and without a description of its screen.
    {
        "id": "known",
        "command": STUB_AGENT,
        "allowArgs": True,
        "yolo": {"args": ["--yes"], "env": {"STUB_YOLO": "1"}},
        "session": {"startArgs": ["--new", "{id}"], "resumeArgs": ["--resume", "{id}"]},
        "screen": {"input": r"─\n> (.*)\z", "busy": "esc to interrupt"},
        "questions": [
            {
                "prompt": r"Do you want to run this\?|Trust this folder\?",
                "footer": "Esc to cancel",
                "subject": r"\$ (.*)",
                "anytime": True,
            }
        ],
    },
    {"id": "unknown", "command": STUB_AGENT, "allowArgs": True},
    # The test supplies the program as the session's argument.
    {"id": "sh", "name": "Stub", "command": ["/bin/sh", "-c"], "allowArgs": True},
    {"id": "python", "command": [sys.executable, "-S", "-u", "-c"], "allowArgs": True},
    {"id": "script", "command": ["./saved-on-windows.sh"]},
]
PYTHON_PRELUDE = "import os, select, signal, sys, time, tty\n"


def alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def kept_folder(process):
    """A keeper's, or else "". One on pipes is forked, so only the log that it has open tells."""
    with suppress(psutil.Error):
        if "conductor.terminal.keeper" in (line := process.cmdline()):
            return line[-2]
        if "conductor.terminal.pipe_keeper" in line:
            return next((str(Path(f.path).parent) for f in process.open_files() if f.fd == 2), "")
    return ""


class Server:
    nursery = None  # while there is one, servers are forked from it

    def __init__(self, folder, *, config=None, env=None, data="home/.conductor", command=CONDUCTOR):
        self.command = command
        self.home = folder / "home"
        self.project = self.home / "project"
        self.project.mkdir(parents=True, exist_ok=True)
        self.data = folder / data
        self.log = folder / "server-output.txt"
        self.config = folder / "conductor.json"
        self.config.write_text(json.dumps({"catalog": {"agents": STUBS}} | (config or {})))
        self.env = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "CONDUCTOR_DATA_DIR": str(self.data),
            "CONDUCTOR_CONFIG": str(self.config),
        } | (env or {})
        self.process = self.api = None
        self.port = 0
        self.viewers = []

    # The process

    def start(self, *flags):
        """On the same port as before, if there was a before."""
        serve = ["serve", "--listen", f"127.0.0.1:{self.port}", "--print-listen"]
        start = partial(subprocess.Popen, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        with self.log.open("ab") as log:
            self.process = (self.nursery.start if self.nursery else start)(
                [self.command, *serve, "--exit-on-stdin-close", *flags],
                stderr=log,
                cwd=self.project,
                env=self.env,
            )
        assert select.select([self.process.stdout], [], [], PATIENCE_S)[0], self.log.read_text()
        line = self.process.stdout.readline()
        assert line, self.log.read_text()
        self.announced = json.loads(line)
        self.port = int(self.announced["listen"].rpartition(":")[2])
        self.url = f"http://127.0.0.1:{self.port}"
        self.token = self.announced.get("workbenchToken") or self.env["CONDUCTOR_WORKBENCH_TOKEN"]
        self.api = self.client(self.token)
        return self

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.wait()

    def kill(self):
        self.stop(signal.SIGKILL)

    def wait(self):
        code = self.process.wait(PATIENCE_S)
        self.process.stdin.close()
        self.process.stdout.close()
        if self.api:
            self.api.close()
        return code

    def restart(self):
        self.kill()
        return self.start()

    def run(self, *arguments, env=None):
        """Run a `conductor` command against this server's data directory."""
        if self.nursery and arguments[0] in ("serve", "switchyard"):
            return self.nursery.run(
                [self.command, *arguments], self.project, self.env | (env or {})
            )
        return subprocess.run(
            [self.command, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            cwd=self.project,
            env=self.env | (env or {}),
            timeout=2 * PATIENCE_S,
            check=False,
        )

    def keepers(self):
        """Ours and no others: their folder is in our data directory."""
        return [p for p in psutil.process_iter() if kept_folder(p).startswith(f"{self.data}/")]

    def keeper(self, session_id):
        return next(k for k in self.keepers() if kept_folder(k).endswith(session_id))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close_viewers()
        try:
            if (
                self.process
                and self.process.poll() is None
                and (self.data / "server.sock").exists()
            ):
                self.over_socket("POST", "/api/shutdown", {"sessions": True})
                self.wait()
            elif self.keepers() or (self.data / "server.sock").exists():
                self.run("shutdown", "--sessions")
            eventually(lambda: not self.keepers(), "every keeper to end")
        finally:
            for keeper in self.keepers():
                for process in [*keeper.children(recursive=True), keeper]:
                    process.kill()
            if self.process:
                self.kill()
        assert not self.log.exists() or "Traceback" not in self.log.read_text(), (
            self.log.read_text()
        )

    # Its API

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        plain = {"trust_env": False, "verify": False}  # loading certificates is slow
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE_S, **plain)

    def request(self, token, method, path, **options):
        with self.client(token) as client:
            return client.request(method, path, **options)

    def over_socket(self, method, path, body=None, token=None):
        """A request on the data directory's socket: the status, and the JSON."""
        connection = HTTPConnection("localhost")
        connection.sock = connect_unix(self.data / "server.sock", PATIENCE_S)
        headers = {"Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        with closing(connection):
            connection.request(method, path, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, json.loads(response.read() or "null")

    def launch(self, agent, *args, **fields):
        response = self.api.post("/api/sessions", json={"agentId": agent, "args": args, **fields})
        assert response.status_code == 201, response.text
        return response.json()["id"]

    def sh(self, script, **fields):
        return self.launch("sh", script, **fields)

    def shell(self, **fields):
        session = self.sh("PS1='$ ' exec sh -i", **fields)
        self.shows(session, "$")
        return session

    def python(self, source, **fields):
        """Run a stub, and wait until it has printed READY."""
        session = self.launch("python", PYTHON_PRELUDE + dedent(source), **fields)
        self.shows(session, "READY")
        return session

    def agent(self, *flags, kind="known", **fields):
        """Run the stub agent, and wait until it has drawn."""
        session = self.launch(kind, *flags, **fields)
        self.shows(session, "Stub agent")
        return session

    def did(self, session, kind):
        """What the stub agent has logged: each "prompt", "answer", "key" and so on."""
        lines = (self.project / f"{session}.log").read_text().split("\n")[:-1]
        return [value for logged, value in map(json.loads, lines) if logged == kind]

    def release(self):
        """Let the stub agents that work finish."""
        (self.project / "go").touch()

    def variables(self, session):
        """The environment that the session's program started with."""
        return psutil.Process(self.session(session)["pid"]).environ()

    def notify(self, session, *flags):
        """Run `conductor notify` as the session's program would."""
        result = self.run("notify", *flags, env=self.variables(session))
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")

    def session(self, session):
        return self.api.get(f"/api/sessions/{session}").raise_for_status().json()

    def screen(self, session):
        return self.api.get(f"/api/sessions/{session}/screen").raise_for_status().json()["text"]

    def entries(self, session, kind=None):
        """The activity, or the entries of one type, oldest first."""
        newest_first = self.api.get(f"/api/sessions/{session}/activity").json()["activity"]
        return [entry for entry in reversed(newest_first) if kind in (None, entry["type"])]

    def activity(self, session):
        return [entry["message"] for entry in self.entries(session)]

    def shows(self, session, text):
        try:
            return eventually(lambda: text in (screen := self.screen(session)) and screen)
        except AssertionError:
            raise AssertionError(f"{text!r} is not in:\n{self.screen(session)}") from None

    def ended(self, session):
        return eventually(
            lambda: (s := self.session(session))["status"] != "running" and s, "an end"
        )

    def size(self, session):
        facts = self.session(session)
        return facts["cols"], facts["rows"]

    def attention(self, session):
        return self.session(session)["attention"]

    def becomes(self, session, state, words=""):
        """Waits for an attention state, and returns the whole attention."""

        def probe():
            attention = self.attention(session)
            return attention["state"] == state and words in attention["message"] and attention

        return self._explained(session, probe)

    def question(self, session, words=""):
        """Waits for a question with choices."""
        return self._explained(
            session,
            lambda: (a := self.attention(session))["choices"] and words in a["message"] and a,
        )

    def _explained(self, session, probe):
        try:
            return eventually(probe)
        except AssertionError:
            facts = self.session(session), self.activity(session), self.screen(session)
            raise AssertionError("\n".join(map(str, facts))) from None

    def submit(self, session, text):
        """The outcome, or the code of the refusal."""
        answer = self.api.post(f"/api/sessions/{session}/submit", json={"text": text}).json()
        return answer.get("outcome") or answer["error"]["code"]

    def answer(self, session, question, label):
        """Picks the first choice that begins so. Returns "ok", or the code of the refusal."""
        choice = next(n for n, c in enumerate(question["choices"]) if c["label"].startswith(label))
        body = {"questionId": question["questionId"], "choice": choice}
        answer = self.api.post(f"/api/sessions/{session}/answer", json=body).json()
        return answer.get("status") or answer["error"]["code"]

    def link(self, session, role="view", **fields):
        response = self.api.post(f"/api/sessions/{session}/links", json={"role": role, **fields})
        assert response.status_code == 201, response.text
        return response.json()

    def connect(self, session, path="/ws/sessions/", **options):
        """A connection that has not said hello."""
        self.viewers.append(Viewer(f"ws://127.0.0.1:{self.port}{path}{session}", **options))
        return self.viewers[-1]

    def view(self, session, token=None, **hello):
        """A viewer that has its first snapshot."""
        viewer = self.connect(session).hello(token or self.token, **hello)
        viewer.welcome = viewer.expect("welcome")
        viewer.expect("ready")
        return viewer

    def close_viewers(self):
        while self.viewers:
            self.viewers.pop().drop()

    def tidy(self):
        """Leave a shared server as it was found."""
        self.close_viewers()
        (self.project / "go").unlink(missing_ok=True)
        for run in self.api.get("/api/runs").json()["runs"]:
            if not run["endedAt"]:
                self.api.post(f"/api/runs/{run['id']}/stop")
        for council in self.api.get("/api/councils").json()["councils"]:
            if council["status"] == "running":
                self.api.post(f"/api/councils/{council['id']}/abort")
            self.api.delete(f"/api/councils/{council['id']}")
        for crew in self.api.get("/api/crews").json()["crews"]:
            self.api.delete(f"/api/crews/{crew['id']}")
        while sessions := self.api.get("/api/sessions").json()["sessions"]:
            for session in sessions:
                self.api.delete(f"/api/sessions/{session['id']}")
