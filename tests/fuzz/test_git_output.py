"""What the real git prints of odd names, odd contents and commits that no `git commit` makes."""

import os
import subprocess
from contextlib import suppress

from conductor.errors import ConductorError
from conductor.workspace import diffs
from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy
from conductor.workspace.git import Git
from conductor.workspace.landing import Landing
from conductor.workspace.repository import history, status
from tests.support.fuzz import Mutator, is_storable, rounds, trying
from tests.workspace.conftest import repository

__all__ = ["repository"]

PEOPLE = b"author A <a@a.test> 4000000000 +0000\ncommitter A <a@a.test> 4000000000 +0000\n"
MESSAGE = b"encoding UTF-8\n\nA subject\n\nA body\n"
CONTENT = b"a\r\n@@ -1 +1 @@\ndiff --git a/a b/a\n\\ No newline\n-b"


@rounds(3, 200)
def test_any_commit_is_read_or_refused(rounds, repository):
    mutator, worktree = Mutator("commits"), repository.worktree()
    start, tree = history.Start.now(worktree.path), repository.git("rev-parse", "HEAD^{tree}")
    writing = ["git", "hash-object", "-t", "commit", "-w", "--literally", "--stdin"]
    read = 0
    timeless = PEOPLE.replace(b"4000000000", b"4" * 5000) + MESSAGE
    for rest in (timeless, *(mutator.data(PEOPLE + MESSAGE) for _ in range(rounds))):
        with trying(rest):
            whole = f"tree {tree}\nparent {start.commit}\n".encode() + rest
            commit = subprocess.check_output(writing, input=whole, cwd=worktree.path).decode()
            (repository.path / ".git/refs/heads" / worktree.branch).write_text(commit)
            with suppress(ConductorError):
                [listed] = history.log(worktree.path, start, history.Log()).commits
                details = history.details(worktree.path, listed.id)
                landed = Landing(worktree, [worktree]).preview().commits
                assert is_storable([details, landed])
                assert len(landed) == 1
                assert 0 <= listed.at < 2**40, "a browser can show it"
                read += 1
    assert read >= rounds / 3


@rounds(2, 100)
def test_each_file_gets_its_own_lines_whatever_its_name(rounds, repository):
    mutator, policy = Mutator("names"), Policy(repository.path, Fence([]), view_only=False)
    for number in range(rounds):
        names = {b"%d %s" % (number, mutator.data(b'a "b"\t.txt')[:200]) for _ in range(6)}
        names = sorted({os.fsdecode(name.replace(b"\0", b"").replace(b"/", b"")) for name in names})
        with trying(names):
            for place, name in enumerate(names):
                content = b"%d\n%s" % (place, mutator.data(CONTENT).replace(b"\0", b""))
                (repository.path / name).write_bytes(content)
            assert sorted(change.path for change in status.read(policy).files) == names
            repository.commit({})
            files = diffs.between(Git(repository.path), "HEAD~..HEAD").files
            assert sorted((file.path, file.lines[1]) for file in files) == sorted(
                (diffs.readable(name), f"+{place}") for place, name in enumerate(names)
            )
            assert is_storable(files)
