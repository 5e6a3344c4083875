"""A server with one of everything, so that an id in a request names something real.

Each thing is made when it is first asked for. What an agent can own, that of `session` owns.
"""

import secrets
from functools import cached_property
from pathlib import Path

from tests.support import crews
from tests.support.browsers import Browser
from tests.support.commons import new_repository
from tests.support.conclave import stub_harnesses
from tests.support.hosting import HOST_TOKEN
from tests.support.server import Server
from tests.support.waiting import eventually

METRICS_TOKEN = "a-metrics-token"


def new_workbench(folder, **settings):
    """Not yet started. The only agents that it can find are the stubs."""
    folder.mkdir(exist_ok=True)
    config = {"hostTokens": [HOST_TOKEN], "metricsToken": METRICS_TOKEN, "openai": {"rateLimit": 0}}
    path = f"{stub_harnesses(folder / 'stubs')}:/usr/bin:/bin"
    return Server(folder, config=config | settings, env={"PATH": path})


class World:
    script, library = "js/shell.js", "VERSIONS"
    adapter = model = "claude"
    member, turn = "later", 1
    action, answer, move = "hide", "dismiss", "archive"
    challenge = elsewhere = "nothing"

    def __init__(self, server):
        self.server = server

    def __getitem__(self, name):
        return getattr(self, name)

    def fill(self, pattern):
        """With each {name} in its strings replaced."""
        if isinstance(pattern, dict):
            return {key: self.fill(value) for key, value in pattern.items()}
        if isinstance(pattern, list | tuple):
            return type(pattern)(map(self.fill, pattern))
        if pattern == "{revision}":
            return self.revision
        return pattern.format_map(self) if isinstance(pattern, str) else pattern

    def make(self, path, token=None, /, **body):
        headers = {"Authorization": f"Bearer {token or self.server.token}"}
        answer = self.server.api.post(self.fill(path), json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    @property
    def fresh(self):
        """A name that nothing has."""
        return f"n{secrets.token_hex(4)}"

    # A run, and its one member that has started

    @cached_property
    def repository(self):
        return new_repository(self.server, {"notes.txt": "Hello\n"})

    @cached_property
    def project(self):
        return str(self.repository.path)

    @cached_property
    def crew(self):
        members = crews.member("lead"), crews.member(self.member, manual=True)
        return crews.save(self.server, *members, repository=self.repository)

    @cached_property
    def run(self):
        return self.make("/api/crews/{crew}/launch")["id"]

    @cached_property
    def session(self):
        session = crews.Run(self.server, self.run).session("lead")
        self.server.shows(session, "─")
        return session

    @cached_property
    def cwd(self):
        return self.server.session(self.session)["cwd"]

    @property
    def worktree(self):
        """With something to commit."""
        Path(self.cwd, "draft.txt").write_text(self.fresh)
        return crews.Run(self.server, self.run).member("lead")["worktreeId"]

    @property
    def tip(self):
        """With something to land."""
        self.make("/api/worktrees/{worktree}/commit", message="Work")
        return self.repository.git("-C", self.cwd, "rev-parse", "HEAD")

    @cached_property
    def view_link(self):
        return self.server.link(self.session)

    @cached_property
    def link(self):
        return self.view_link["id"]

    @cached_property
    def publication(self):
        """The session's address on the switchyard, if the server has one."""
        return self.view_link["url"].partition("/join/")[2].partition("#")[0]

    @cached_property
    def run_link(self):
        return self.make("/api/runs/{run}/links", role="view")["id"]

    # What that member's agent has started

    @cached_property
    def agent_token(self):
        return self.server.variables(self.session)["CONDUCTOR_NOTIFY_TOKEN"]

    @cached_property
    def child_name(self):
        spawn = {"harness": "claude", "message": "say hello"}
        return self.make("/api/conclave/spawn", self.agent_token, **spawn)["id"]

    @cached_property
    def child(self):
        child = self.server.api.get("/api/names", params={"name": self.child_name}).json()["id"]
        eventually(lambda: self.server.api.get(f"/api/headless/{child}").json()["last"], "a turn")
        return child

    @cached_property
    def plan(self):
        return self._seen_through("plans", task="Plan it")

    @cached_property
    def review(self):
        return self._seen_through("reviews", reviewers=1, all=True)

    @cached_property
    def council(self):
        return self._seen_through("councils", task="Do it", agents=[{"name": "ann"}], maxRounds=1)

    def _seen_through(self, kind, **terms):
        made = self.make(f"/api/{kind}", self.agent_token, projectDir=self.project, **terms)["id"]
        path = f"/api/{kind}/{made}?wait=1"
        eventually(lambda: self.server.api.get(path).json()["status"] != "running", "its end")
        return made

    @cached_property
    def repo(self):
        answer = self.server.api.get("/api/commons/repository", params={"cwd": self.cwd})
        return answer.json()["repository"]["id"]

    @cached_property
    def fact(self):
        made = self.make("/api/commons/facts?repo={repo}", self.agent_token, text="A fact")
        return made["fact"]["id"]

    @cached_property
    def pad(self):
        pad = {"title": "Notes", "text": "# One\n"}
        return self.make("/api/commons/pads?repo={repo}", self.agent_token, **pad)["pad"]["id"]

    @property
    def revision(self):
        pad = self.server.api.get(f"/api/commons/pads/{self.pad}", params={"cwd": self.cwd})
        return pad.json()["pad"]["revision"]

    # The owner's

    @cached_property
    def saved_agent(self):
        return self.make("/api/catalog", id="saved", command=["true"], probe=False)["id"]

    @cached_property
    def api_key(self):
        return self.make("/api/keys", name=self.fresh, cwd=self.project)

    @cached_property
    def key(self):
        return self.api_key["id"]

    @cached_property
    def browser(self):
        return Browser(self.server).sign_in()

    @cached_property
    def sign_in(self):
        """That of another browser."""
        return Browser(self.server).sign_in().listed()[0]
