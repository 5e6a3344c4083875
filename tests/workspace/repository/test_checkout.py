"""Our git obeys no configuration, and leaves the agent's repository as it found it."""

import os
import threading
import time

import psutil
import pytest

from conductor.workspace.repository import checkout, history, status, versions
from conductor.workspace.repository.history import Log, Start
from conductor.workspace.repository.running import Command, GitFailed, GitStuck

PROGRAMS = [
    *("filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.x.command", "diff.external"),
    *("core.fsmonitor", "core.pager", "pager.diff", "pager.log", "gpg.program"),
]


@pytest.fixture
def trap(tmp_path):
    """A program that leaves `trap.mark`."""
    (program := tmp_path / "trap").write_text('#!/bin/sh\necho "$@" >> "$0.mark"\nexit 1\n')
    program.chmod(0o755)
    return program


def sprung(trap):
    return trap.with_suffix(".mark").exists()


def read_everything(policy):
    found = status.read(policy)
    (commit, *_) = history.log(policy.root, Start(0), Log()).commits
    history.details(policy.root, commit.id)
    return found.files, versions.at(policy, commit.id, "README.md").data


@pytest.mark.parametrize("scope", ["--local", "--global"])
def test_no_program_that_the_configuration_names_is_run(repository, policy, trap, scope):
    repository.commit({".gitattributes": "* filter=x diff=x\n", "README.md": "Second\n"})
    head, _, message = repository.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----"
    repository.write({".git/signed": f"{head}\n{signature}\n\n{message}\n"})
    signed = repository.git("hash-object", "-wt", "commit", ".git/signed")
    repository.git("update-ref", "HEAD", signed)
    repository.write({"README.md": "Third!\n"})
    repository.hook("post-index-change", trap)
    for key, value in ({"log.showSignature": True} | dict.fromkeys(PROGRAMS, trap)).items():
        repository.git("config", scope, key, str(value))

    files, old = read_everything(policy())
    assert ([c[:4] for c in files], old) == ([("README.md", "M", 1, 1)], b"Second\n")
    assert not sprung(trap)
    repository.git("status")
    assert sprung(trap)


def test_nor_one_that_is_named_between_two_runs(repository, policy, trap, monkeypatch):
    repository.write({"README.md": "Bye!!\n"})
    start, drivers = Command._start, (f"d{number}" for number in range(100))
    rewriting = threading.Lock()

    def start_after_a_rewrite(command, arguments):
        with rewriting:
            repository.write({".git/info/attributes": f"* filter={(driver := next(drivers))}\n"})
            repository.git("config", f"filter.{driver}.clean", str(trap))
        return start(command, arguments)

    monkeypatch.setattr(Command, "_start", start_after_a_rewrite)
    assert len(status.read(policy()).files) == 1
    assert not sprung(trap)
    repository.git("diff")
    assert sprung(trap)


def test_a_partial_clone_fetches_nothing(repository, policy, trap, tmp_path):
    repository.commit({"README.md": "Second\n"})
    repository.git("config", "uploadpack.allowFilter", "true")
    source, clone = f"file://{repository.path}", tmp_path / "clone"
    repository.git("clone", "-q", "--filter=blob:none", source, str(clone))
    repository.git("-C", str(clone), "config", "remote.origin.uploadpack", str(trap))
    head, parent = repository.git("rev-parse", "@", "@~").split()

    assert [c[:4] for c in history.details(clone, head).files] == [("README.md", "M", None, None)]
    with pytest.raises(GitFailed, match="not fetched"):
        versions.at(policy(clone), parent, "README.md")
    repository.git("-C", str(clone), "update-ref", "HEAD", parent)
    assert [c[:2] for c in status.read(policy(clone)).files] == [("README.md", "M")]
    assert not sprung(trap)
    with pytest.raises(AssertionError):
        repository.git("-C", str(clone), "show", "HEAD:README.md")
    assert sprung(trap)


def test_nothing_in_the_repository_is_locked_or_written(repository, policy):
    def times():
        return {path: path.stat().st_mtime_ns for path in repository.path.rglob("*")}

    repository.commit({"touched": "1\n"})
    repository.write({"README.md": "Bye\n"})
    os.utime(repository.path / "touched", (1, 1))
    for folder in (repository.path / ".git").rglob(""):
        os.utime(folder, (1, 1))  # a lock that comes and goes moves this
    before = times()
    assert [c.path for c in read_everything(policy())[0]] == ["README.md"]
    assert times() == before
    repository.git("diff")
    assert times() != before

    (repository.path / ".git/index.lock").touch()
    assert [c.path for c in status.read(policy()).files] == ["README.md"]


def test_a_git_that_does_not_end_is_killed(repository, monkeypatch):
    os.mkfifo(pipe := repository.path / ".git/included")
    repository.git("config", "include.path", "included")
    held = os.open(pipe, os.O_RDWR)  # so git opens it, and waits to read
    monkeypatch.setattr(checkout, "GLANCE_TIMEOUT_S", 0.2)
    before, began = psutil.Process().children(), time.monotonic()
    with pytest.raises(GitStuck, match=r"took more than 0\.2 s"):
        Command(repository.path, os.environ, 0.2).run("status")
    assert Start.now(repository.path).commit == ""
    os.close(held)
    assert time.monotonic() - began < 3
    assert psutil.Process().children() == before
