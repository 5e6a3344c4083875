import os
from types import SimpleNamespace

import pytest

from conductor.workspace import worktrees
from tests.support.crews import Repository


class Bench(Repository):
    """A repository that makes worktrees as a server would."""

    def worktree(self, name="a"):
        worktree = worktrees.place_of(self.path).worktree(name, f"run/{name}", f"crew/run/{name}")
        worktree.base, worktree.target = worktrees.starting_point(self.path)
        worktrees.make(worktree)
        worktree.made_at = (worktree.path / ".git").stat().st_mtime
        return worktree

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.path / ".git/hooks" / name).chmod(0o755)

    def submodule(self, name):
        """Returns the repository that it is a clone of."""
        library = Repository(SimpleNamespace(env=self._env, home=self.path.parent))
        self.git("config", "--global", "protocol.file.allow", "always")
        self.git("submodule", "add", "-q", library.path, name)
        self.commit({})
        return library

    def encrypt(self):
        """As git-crypt does, for *.secret, and in the owner's global configuration."""
        for key in ("clean", "smudge"):
            self.git("config", "--global", f"filter.crypt.{key}", "tr a-z n-za-m")
        self.git("config", "--global", "filter.crypt.required", "true")
        self.commit({".gitattributes": "*.secret filter=crypt\n", "old.secret": "plain\n"})


@pytest.fixture
def repository(tmp_path, monkeypatch):
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return Bench(SimpleNamespace(env=env, home=tmp_path))
