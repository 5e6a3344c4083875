import threading
from types import SimpleNamespace

import pytest

from conductor.workspace.trials.store import Store
from conductor.workspace.trials.survey import Survey
from tests.support import radar
from tests.support.waiting import PATIENCE_S


class Lookout:
    """Sweeps as the radar does: only when the survey says that something has changed."""

    def __init__(self, repository, private):
        self.repository, self.bases, self.landed = repository, {}, frozenset()
        self.store, self.stirred = Store(private / "objects", private), threading.Event()
        self.survey = Survey(self.store, self.stirred.set)

    def worktree(self, name, base=""):
        return self._follow(radar.worktree(self.repository, name, base or "main"), base)

    def clone(self, name):
        return self._follow(radar.clone(self.repository, name), "")

    def _follow(self, checkout, base):
        self.bases[checkout.path] = base
        self.stirred.set()
        return checkout

    def sweep(self):
        self.stirred.clear()
        self.found = self.survey.sweep(self.bases, self.landed)
        return {
            f"{ours.name}:{theirs.name if theirs else 'base'}": {f.path: f.kind for f in files}
            for (ours, theirs), files in self.found.conflicts.items()
        }

    def sees(self, expected, note=""):
        while self.stirred.wait(PATIENCE_S):
            seen, notes = self.sweep(), " ".join(self.found.notes.values())
            if seen == expected and (note in notes if note else not notes):
                return
        raise AssertionError(f"it last saw {self.found}")

    def settle(self):
        while self.stirred.is_set():
            self.sweep()


@pytest.fixture
def lookout(repository):
    repository.commit({"list.txt": radar.LIST})
    lookout = Lookout(repository, repository.path / "data")
    yield lookout
    lookout.survey.close()


@pytest.fixture
def trees(lookout):
    return SimpleNamespace(a=lookout.worktree("a"), b=lookout.worktree("b"))
