"""Repositories, crews and runs for tests."""

import subprocess
import tempfile
from pathlib import Path

from tests.support.waiting import eventually

NOTIFY = '"$CONDUCTOR_BIN" notify'


def member(name, prompt="", *, after=None, manual=False, agent="known", args=()):
    start = {"when": "manual" if manual else "immediately"}
    if after:
        start = {"when": "after", "member": after}
    return {"name": name, "agentId": agent, "prompt": prompt, "start": start, "args": list(args)}


def commits(file, text):
    """A prompt for the stub agent."""
    return f"sh echo {text} > {file} && git add {file} && git commit -qm 'Write {file}'"


def hands_off(to, message):
    return f"{NOTIFY} --event handoff --to {to} --message '{message}'"


class Repository:
    """A new one in the server's home, on `main`, with one commit."""

    def __init__(self, server, files=None, path=None):
        self._env = server.env
        self.path = path or Path(tempfile.mkdtemp(prefix="repo-", dir=server.home))
        self.git("init", "-q", "-b", "main")
        self.git("config", "user.name", "Owner")
        self.git("config", "user.email", "owner@example.com")
        self.commit(files or {"README.md": "Hello\n"})

    def git(self, *arguments):
        command = ["git", "-C", self.path, *arguments]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files, message="Begin"):
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "-qm", message)


def save(server, *members, repository=None, **fields):
    """Returns the crew's id. With a repository, each member gets a worktree."""
    where = {"cwd": str(repository.path), "isolation": "worktree"} if repository else {}
    answer = server.api.post(
        "/api/crews", json={"name": "team", "members": members} | where | fields
    )
    assert answer.status_code == 201, answer.text
    return answer.json()["id"]


def launch(server, *members, **fields):
    answer = server.api.post(f"/api/crews/{save(server, *members, **fields)}/launch")
    assert answer.status_code == 201, answer.text
    return Run(server, answer.json()["id"])


class Run:
    def __init__(self, server, run_id):
        self.server, self.id = server, run_id

    def get(self):
        return self.server.api.get(f"/api/runs/{self.id}").raise_for_status().json()

    def post(self, action, **body):
        return self.server.api.post(f"/api/runs/{self.id}/{action}", json=body or None)

    def member(self, name):
        return next(each for each in self.get()["members"] if each["name"] == name)

    def until(self, name, condition):
        """Waits until this holds of the member, and returns the member."""
        try:
            return eventually(lambda: condition(found := self.member(name)) and found)
        except AssertionError:
            raise AssertionError(f"gave up waiting for {name} in {self.get()}") from None

    def session(self, name):
        return self.until(name, lambda found: found["sessionId"])["sessionId"]

    def done(self, name):
        return self.until(name, lambda found: found["doneAt"])

    def prompts(self, name):
        session = self.session(name)
        self.server.shows(session, "─")
        return self.server.did(session, "prompt")

    def log(self):
        return [entry["message"] for entry in self.get()["log"]]


def refusal(answer):
    """Its status, code and message."""
    assert answer.status_code >= 400, answer.text
    error = answer.json()["error"]
    return answer.status_code, error["code"], error["message"]


def prompted(run, name, count):
    """Waits until the member has taken this many prompts, and returns them all."""
    return eventually(lambda: len(taken := run.prompts(name)) >= count and taken, "its prompts")


def logged(run, words):
    """Waits for these words in the run's log."""
    try:
        return eventually(lambda: [line for line in run.log() if words in line])
    except AssertionError:
        raise AssertionError(f"{words!r} is not in {run.log()}") from None


def report(server, session, **fields):
    """As the session's agent would, but without the cost of starting a command."""
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]
    answer = server.request(token, "POST", f"/api/sessions/{session}/events", json=fields)
    assert answer.is_success, answer.text
