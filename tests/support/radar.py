"""Checkouts and edits for the conflict radar to find."""

import copy
import time
from datetime import datetime

from conductor.commons.radar import telling
from conductor.session.state import now
from tests.support.commons import Visitor, new_repository
from tests.support.waiting import eventually

LIST = "".join(f"line {n}\n" for n in range(1, 21))


def edit(checkout, old, new, name="list.txt"):
    path = checkout.path / name
    assert f"{old}\n" in path.read_text()
    path.write_text(path.read_text().replace(f"{old}\n", f"{new}\n"))


def _at(repository, path):
    checkout = copy.copy(repository)
    checkout.path = path
    return checkout


def worktree(repository, name, start="main"):
    path = repository.path / "trees" / name
    repository.git("worktree", "add", "-q", "-b", name, path, start)
    return _at(repository, path)


def clone(repository, name):
    """With objects of its own."""
    path = repository.path / "clones" / name
    identity = ("-c", "user.name=Owner", "-c", "user.email=owner@example.com")
    repository.git("clone", "-q", "--no-local", *identity, repository.path, path)
    return _at(repository, path)


class Scene:
    """Two worktrees of a new repository, in the server's home."""

    def __init__(self, server):
        self.server, self.repository = server, new_repository(server, {"list.txt": LIST})
        self.a, self.b = worktree(self.repository, "a"), worktree(self.repository, "b")

    def agents(self):
        return [
            self.server.agent(cwd=str(tree.path), name=name)
            for tree, name in ((self.a, "ada"), (self.b, "bob"))
        ]

    def collide(self, line="line 5"):
        edit(self.a, line, f"{line} by a")
        edit(self.b, line, f"{line} by b")

    def resolve(self):
        self.b.git("checkout", "list.txt")

    def look(self, tree=None):
        """As an onlooker. It answers after a sweep."""
        return Visitor(self.server, (tree or self.a).path).get("conflicts")

    def events(self, session, count):
        """Waits for this many, without asking the radar."""

        def probe():
            entries = self.server.entries(session)
            found = [entry for entry in entries if entry["type"].startswith("conflict")]
            return len(found) >= count and found

        return eventually(probe, f"{count} events of the radar's")

    def warnings(self, session):
        """Those that it has had, once the radar has had every chance to type another."""
        found = [datetime.fromisoformat(each["since"]) for each in self.look()["conflicts"]]
        eventually(lambda: all(since + telling.PAIR_PATIENCE < now() for since in found))
        self.server.submit(session, "sh true")
        eventually(lambda: "sh true" in self.server.did(session, "prompt"))
        self.server.becomes(session, "done")
        time.sleep(3 * telling.POLL_S)
        return self._typed(session)

    def warned(self, session, count=1):
        return eventually(lambda: len(typed := self._typed(session)) >= count and typed)

    def _typed(self, session):
        return [prompt for prompt in self.server.did(session, "prompt") if "radar" in prompt]
