"""Participants of a commons, by its API."""

import secrets
from urllib.parse import urlencode

from tests.support.crews import Repository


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
