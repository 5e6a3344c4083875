"""Councils of stub harnesses, whose turns a test writes as shell scripts."""

import json
import tempfile
from pathlib import Path

from conductor.council import council
from conductor.council.terms import Terms
from conductor.workspace.worktrees import Place
from tests.support.conclave import stub_harnesses
from tests.support.waiting import eventually

YES, NO = "echo '[CONSENSUS: YES]'", "echo '[CONSENSUS: NO]'"


def in_memory(**given):
    """The state of one with the usual councillors, at the start of its first round."""
    terms, place = Terms(task="Do the work", **given), Place(Path("/trees"), Path("/repo"), Path())
    state = council.Council(
        "c", "key", terms, place, "base", "main", "plan.md", "reviews", terms.max_rounds
    )
    state.open_round()
    return state


class Council:
    """Each keyword is a councillor, with a script for each round. The last one repeats."""

    def __init__(self, server, repository, terms=None, token=None, **scripts):
        self.server, self.repository = server, repository
        self.folder = Path(tempfile.mkdtemp(prefix="council-", dir=server.home))
        stubs = stub_harnesses(self.folder / "stubs")
        self.body = {
            "task": "Do the work",
            "projectDir": str(repository.path),
            "agents": [self._councillor(name, each) for name, each in scripts.items()],
            "env": server.env | {"PATH": f"{stubs}:{server.env['PATH']}"},
        } | (terms or {})
        self._token = token
        self.id = None

    def _councillor(self, name, scripts):
        """Its persona has a line that the stub obeys, and the charter repeats that."""
        cases = "".join(f"{n}) {script};;\n" for n, script in enumerate(scripts[:-1], 1))
        (script := self.folder / name).write_text(
            f"wait_for() {{ until [ -e {self.folder}/$1 ]; do sleep 0.02; done; }}\n"
            "echo >> $0.turns\n"
            f"case $(wc -l < $0.turns | tr -d ' ') in\n{cases}*) {scripts[-1]};;\nesac\n"
        )
        return {"name": name, "persona": f"A stub.\nsh sh {script}\n"}

    def try_to_start(self):
        return self.server.request(
            self._token or self.server.token, "POST", "/api/councils", json=self.body
        )

    def start(self):
        answer = self.try_to_start()
        assert answer.status_code == 201, answer.text
        self.id = answer.json()["id"]
        return self

    def get(self, rest=""):
        return self.server.api.get(f"/api/councils/{self.id}{rest}").raise_for_status().json()

    def post(self, verb, **body):
        """The council, or else the error."""
        answer = self.server.api.post(f"/api/councils/{self.id}/{verb}", json=body).json()
        return answer if "id" in answer else answer["error"]

    def ended(self):
        return eventually(lambda: (c := self.get())["status"] != "running" and c, "its end")

    def turns(self, name):
        """How many it has begun."""
        counter = self.folder / f"{name}.turns"
        return len(counter.read_text()) if counter.exists() else 0

    def begins(self, name, turn):
        eventually(lambda: self.turns(name) == turn, f"turn {turn} of {name}")

    def release(self, name):
        (self.folder / name).touch()

    def votes(self):
        """By round and councillor."""
        return {(r["round"], r["agent"]): (r["vote"], r["reason"]) for r in self.get()["responses"]}

    def councillor(self, name):
        return next(agent for agent in self.get()["agents"] if agent["name"] == name)

    def worktree(self, name):
        return Path(self.councillor(name)["worktree"])

    def prompts(self, name):
        """What the stub has been told, oldest first."""
        status = self.server.api.get(f"/api/headless/{self.councillor(name)['sessionId']}").json()
        return json.loads(
            (self.server.home / "conversations" / status["conversationId"]).read_text()
        )
