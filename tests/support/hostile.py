"""Every field that takes a name or a message, and a world in which each holds hostile text.

That text begins with a dash and its own number, and goes on with markup and escape sequences.
"""

import re
from itertools import count
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import httpx

from tests.support.browsers import Browser
from tests.support.commons import new_repository
from tests.support.examples import ACCESS, HOSTED, example
from tests.support.files import Files
from tests.support.hosting import HOST_TOKEN, register
from tests.support.waiting import eventually
from tests.support.world import World

TAIL = "\" x-y='><x-y>\x1b[8m\x1b[201~\x9b\r\n!"
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")

# By route. These are taken, as they are or without their control characters. In this order.
TAKEN = {
    "POST /api/catalog": "name description",
    "POST /api/sessions": "name prompt",
    "PATCH /api/sessions/{session}": "name",
    "POST /api/sessions/{session}/submit": "text",
    "POST /api/sessions/{session}/events": "message url to",
    "POST /api/sessions/{session}/links": "label",
    "POST /api/sessions/{session}/links/agent": "label",
    "POST /api/runs/{run}/links": "label",
    "POST /api/runs/{run}/broadcast": "text",
    "POST /api/runs/{run}/members": "prompt",
    "POST /api/crews": "name goal members.0.prompt",
    "POST /api/crews/{crew}/launch": "name",
    "PUT /api/crews/{crew}": "name goal members.0.prompt",
    "POST /api/worktrees/{worktree}/commit": "message",
    "POST /api/worktrees/{worktree}/land": "message",
    "POST /api/headless": "options.model options.systemPrompt",
    "POST /api/conclave/spawn": "message model effort",
    "POST /api/conclave/send": "message",
    "POST /api/headless/{child}/turns": "message options.model",
    "POST /api/headless/{child}/compact": "summary",
    "POST /api/sessions/{session}/messages": "text summary",
    "POST /api/plans": "task model effort",
    "POST /api/reviews": "focus model effort",
    "POST /api/councils/{council}/reject": "feedback",
    "POST /api/commons/task": "intent",
    "POST /api/commons/claim": "reason",
    "POST /api/commons/facts": "text tags.0",
    "POST /api/commons/facts/{fact}/forget": "reason",
    "POST /api/commons/activity": "summary kind",
    "POST /api/commons/pads": "title text reason",
    "POST /api/commons/pads/{pad}/append": "text reason",
    "POST /api/commons/pads/{pad}/edit-section": "text reason",
    "POST /api/commons/pads/{pad}/replace": "text reason",
    "POST /api/commons/pads/{pad}/rename": "title reason",
    "POST /api/commons/pads/{pad}/{move}": "reason",
    "POST /v1/chat/completions": "messages.0.content messages.0.name stop",
    "POST /api/sessions/{session}/attention": "message url",
}
# These become a branch, a folder or an address, so such text is refused.
REFUSED = {
    "POST /api/catalog": "id",
    "POST /api/headless": "name",
    "POST /api/conclave/spawn": "name",
    "POST /api/crews": "members.0.name",
    "POST /api/runs/{run}/members": "name",
    "POST /api/councils": "agents.0.name",
    "POST /api/reviews": "base",
    "POST /api/keys": "name",
    "POST /v1/chat/completions": "model user",
}
# These too are taken, while the council sits.
SITTING = {
    "POST /api/councils": "task agents.0.persona agents.0.model agents.0.effort agents.0.emoji",
    "POST /api/councils/{council}/inject": "message",
}
# Lines for the stub harness to obey.
SCRIPTS = {"agents.0.persona": "\nhold {go}\n", "focus": "\nsay <x-y>\x1b[8m\n"}
TABS = {
    "/runs/{run}": "graph timeline",
    "/crews/{crew}": "runs",
    "/commons/{repo}": "claims scratchpads facts activity",
    "/commons/{repo}/pads/{pad}": "edit history",
}


def put(body, field, text):
    *within, last = (int(step) if step.isdigit() else step for step in field.split("."))
    for step in within:
        body = body.setdefault(step, {}) if isinstance(body, dict) else body[step]
    body[last] = text


class HostileWorld(World):
    hostile = f"-9q{TAIL}"

    def __init__(self, server):
        super().__init__(server)
        self.marks = {}  # by field: how its text begins
        self.answers = []
        self.go = str(server.home / "go")
        self._numbers = count(10)

    def text(self, field, tail=TAIL):
        self.marks[field] = f"-{next(self._numbers)}q"
        return self.marks[field] + tail

    def send(self, route, fields):
        request = example(self, route)
        for field in fields.split():
            text = self.text(f"{route} {field}") + self.fill(SCRIPTS.get(field, ""))
            put(request["json"], field, text)
        if route == "POST /api/reviews" and fields == "base":
            del request["json"]["all"]
        name = quote(self.text("X-Conductor-Name"))
        return self.server.api.request(**request, headers={"X-Conductor-Name": name})

    def populate(self):
        self._in_git()
        for route, fields in SITTING.items():
            answer = self.send(route, fields)
            assert answer.is_success, answer.text
            self.council = answer.json()["id"]
        Path(self.go).touch()
        self.at_rest()
        answers = {route: self.send(route, fields) for route, fields in TAKEN.items()}
        refused = {route: each.text for route, each in answers.items() if not each.is_success}
        assert not refused, refused
        self.launched = answers["POST /api/sessions"].json()["id"]
        self.hostile_crew = answers["POST /api/crews"].json()["id"]
        self.plan = answers["POST /api/plans"].json()["id"]
        self.review = answers["POST /api/reviews"].json()["id"]
        self.make(
            "/api/conclave/spawn", harness="codex", message="Hi", model=self.text("Codex's model")
        )
        form = {"id": "toasted", "name": self.text("a toast"), "command": "true"}
        download = f"/api/sessions/{self.session}/files"
        self.answers = [
            *answers.values(),
            self.server.api.post("/agents", data=form).raise_for_status(),
            self.server.api.get(download, params={"path": self.file}).raise_for_status(),
        ]
        self._on_connections()
        self.at_rest()
        return self

    def at_rest(self):
        def busy():
            lists = (
                self.server.api.get(f"/api/{kind}").json().popitem()[1]
                for kind in ("headless", "plans", "reviews", "councils")
            )
            return any(each["status"] in ("running", "busy") for some in lists for each in some)

        eventually(lambda: not busy(), "every turn to end")

    def _in_git(self):
        """The names of a folder, a branch, a file and an author, and a commit's subject."""
        unwatched = self.server.env | {"PATH": "/usr/bin:/bin"}  # the server's git may be spied on
        self.repository = new_repository(
            SimpleNamespace(home=self.server.home, env=unwatched), {"notes.txt": "Hello\n"}
        )
        path = self.server.home / self.text("a folder's name")
        self.repository.path = self.repository.path.rename(path)
        branch = self.text("a branch's name", "\"'><x-y>\x9b")  # all that git takes
        self.repository.git("update-ref", f"refs/heads/{branch}", "HEAD")
        self.repository.git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
        self.repository.git("branch", "-D", "main")
        self.repository.git("config", "user.name", self.text("an author's name"))
        self.file = self.text("a file's name")
        self.repository.commit({self.file: self.text("a file's text")}, self.text("a subject"))
        Path(self.cwd, self.file).write_text(self.text("a changed line"))

    def _on_connections(self):
        server, link = self.server, self.server.link(self.session, "control")["token"]
        self.guest = guest = server.view(self.session, link, name=self.text("a guest"), chat=True)
        guest.control("chat", id=1, text=self.text("a line of the chat"))
        line = int(guest.expect("result", id=1)["outcome"])
        guest.control("chatSend", id=2, line=line)
        assert "outcome" in guest.expect("result", id=2)
        quoted = {"path": self.file, "start": 1, "end": 1, "lines": [self.text("a quoted line")]}
        Files(guest).ask("comment", text=self.text("a comment"), ask=True, **quoted)

        host = register(server, HOST_TOKEN, machine=self.text("a host's machine"))
        told = {key: self.text(f"a host's {key}") for key in ("name", "agentName", "cwd", "words")}
        host.control("publish", id="00000001", facts=HOSTED | told)
        self.hosted = host.expect("published")["sessionId"]

        Browser(server, self.text("a User-Agent", "\" x-y='><x-y>")).sign_in()
        told = {"event": "file", "op": "edit", "path": self.file}
        self.make("/api/sessions/{session}/events", self.agent_token, **told)
        asking = {"message": self.text("a question"), "choices": [self.text("a choice")]}
        self.make("/api/sessions/{session}/attention", state="needs_input", **asking)


def pages_of(world):
    """The address of every page and dialog that the owner can get, and of each of their tabs."""
    routes = [r for r, who in ACCESS["workbench"].items() if "owner" in who and r[:3] == "GET"]
    requests = (example(world, r) for r in routes if not re.search(" /(api|metrics|push)", r))
    paths = [str(httpx.URL(each["url"], params=each["params"])) for each in requests]
    paths += [f"{path}?tab={tab}" for path, tabs in TABS.items() for tab in tabs.split()]
    paths += ["/yard?focus={session}", "/sessions/{child}", "/sessions/{hosted}"]
    return world.fill([*paths, "/agents/form?agent=another", "/crews/{hostile_crew}"])
