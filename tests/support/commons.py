"""Participants of a commons, by its API and by its command."""

import json
import secrets
import subprocess
from urllib.parse import urlencode

from tests.support.crews import Repository
from tests.support.waiting import PATIENCE_S


def new_repository(server, files=None):
    """With a first commit of its own, so that it shares its commons with no other."""
    return Repository(server, {"README.md": secrets.token_hex()} | (files or {}))


def worktree(repository, name="other"):
    path = repository.path.with_name(f"{repository.path.name}-{name}")
    repository.git("worktree", "add", "-q", "-b", name, path)
    return path


class Visitor:
    """`who` is the query's rungs of the ladder."""

    def __init__(self, server, cwd, session="", token=None, **who):
        self._server, self._token = server, token
        self._query = {"cwd": str(cwd), "session": session} | who

    def request(self, method, route, body=None, **query):
        path = f"/api/commons/{route}?{urlencode(self._query | query)}"
        headers = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        return self._server.api.request(method, path, json=body, headers=headers)

    def get(self, route, **query):
        answer = self.request("GET", route, **query)
        assert answer.is_success, answer.text
        return answer.json()

    def post(self, route, **body):
        answer = self.request("POST", route, body)
        assert answer.is_success, answer.text
        return answer.json()

    def refusal(self, route, **body):
        return self.request("POST", route, body).json()["error"]["code"]

    def claim(self, glob, reason=""):
        return self.post("claim", glob=glob, reason=reason)["level"]

    def level(self, path):
        return self.post("check", paths=[path])["level"]

    def others(self):
        return sorted(someone["name"] for someone in self.get("status")["participants"])

    def warnings(self, path):
        return self.post("pre-edit", files=[{"path": path}])["notices"]


class Prompt:
    """`conductor commons`, in a directory, with these variables and no terminal of its own."""

    def __init__(self, server, cwd, **env):
        self.server, self.cwd, self.env = server, cwd, server.env | env

    def run(self, *words, stdin=""):
        return subprocess.run(
            [self.server.command, "commons", *map(str, words)],
            input=stdin,
            capture_output=True,
            text=True,
            cwd=self.cwd,
            env=self.env,
            timeout=2 * PATIENCE_S,
            check=False,
        )

    def says(self, *words, status=0, stdin=""):
        result = self.run(*words, stdin=stdin)
        assert (result.returncode, result.stderr) == (status, ""), result
        return result.stdout

    def json(self, *words, status=0):
        return json.loads(self.says(*words, "--json", status=status))

    def refuses(self, *words, status=1):
        """Its one line."""
        result = self.run(*words)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1), (
            result
        )
        return result.stderr
