"""A session's commits, their files, and the sides of their diffs."""

import os
import time

import pytest

from conductor.errors import Forbidden, Invalid, NotFound
from conductor.workspace.files.contents import MAX_TEXT_BYTES
from conductor.workspace.repository import history, versions
from conductor.workspace.repository.changes import Change
from conductor.workspace.repository.history import Log, Start

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nb3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAEbm9uZQAAAAAAAAAB\n"


@pytest.fixture
def commit(repository):
    """Commits a file of that name, `ago` seconds ago, and returns the id."""

    def commit(subject, *flags, ago=0):
        repository.write({subject: subject})
        repository.git("add", "--all")
        with pytest.MonkeyPatch.context() as patch:
            patch.setitem(repository._env, "GIT_COMMITTER_DATE", f"{int(time.time()) - ago} +0000")
            repository.git("commit", "-qm", subject, *flags)
        return repository.git("rev-parse", "HEAD")

    commit("before", "--amend", ago=900)
    return commit


def subjects(directory, start):
    return [commit.subject for commit in history.log(directory, start, Log()).commits]


def test_the_log_follows_the_branch_through_what_an_agent_does(repository, commit):
    repository.git("checkout", "-qb", "other")
    commit("old work", ago=600)
    repository.git("checkout", "-q", "main")
    commit("start", ago=300)
    start = Start.now(path := repository.path)
    assert subjects(path, start) == []

    commit("one", ago=200)  # a clock does not matter while the branch only grows
    commit("two")
    commit("amended", "--amend")
    assert subjects(path, start) == ["amended", "one"]
    repository.git("merge", "-qm", "merged", "other")
    assert subjects(path, start) == ["merged", "amended", "one"]

    repository.git("checkout", "-q", "other")
    assert subjects(path, start) == []
    commit("three")
    assert subjects(path, start) == ["three"]
    repository.git("checkout", "-qb", "rebased", start.commit)
    commit("four")
    repository.git("rebase", "-q", "--onto", "other~", start.commit)
    assert subjects(path, start) == ["four"]


@pytest.mark.parametrize("known", ["", "f" * 40], ids=["unrecorded", "pruned"])
def test_without_its_first_commit_the_log_goes_by_the_time(repository, commit, known):
    commit("after")
    assert subjects(repository.path, Start(time.time() - 60, known)) == ["after"]


def test_a_long_log_is_cut(repository, commit, monkeypatch):
    monkeypatch.setattr(history, "MAX_COMMITS", 2)
    start = Start.now(repository.path)
    ids = [commit(subject) for subject in "abcd"]
    log = history.log(repository.path, start, Log())
    assert ([each.id for each in log.commits], log.more) == (ids[:1:-1], True)


def test_a_subfolder_has_only_its_own_commits_and_files(repository, commit, policy):
    commit("app/first", ago=600)
    start = Start.now(app := repository.path / "app")
    repository.write({"beside": "x"})
    inside = commit("app/second")
    commit("elsewhere")
    assert subjects(app, start) == ["app/second"]
    assert history.details(app, inside).files == [Change("second", "A", 1, 0)]
    assert versions.at(policy(app), inside, "second").data == b"app/second"
    assert versions.at(policy(app), inside, "beside") is None


def test_a_root_commit_and_a_merge_are_read_against_what_came_before(repository, commit):
    root = history.details(repository.path, repository.git("rev-parse", "HEAD"))
    assert (root.commit.parent, [c.path for c in root.files]) == ("", ["README.md", "before"])

    repository.git("checkout", "-qb", "side")
    commit("theirs")
    repository.git("checkout", "-q", "main")
    ours = commit("ours")
    repository.git("merge", "-qm", "Join\n\nBoth are needed.", "side")
    merge = history.details(repository.path, repository.git("rev-parse", "HEAD"))
    assert (merge.commit.parent, merge.commit.author) == (ours, "Owner")
    assert merge[1:] == ("Join\n\nBoth are needed.", [Change("theirs", "A", 1, 0)])


def test_only_the_whole_id_of_a_commit_names_one(repository):
    repository.git("tag", "-am", "Tag", "v1")
    head = repository.git("rev-parse", "HEAD")
    for text in ("HEAD", "main", head[:12], f"{head}~", f"{head}\n", "--output=x", ""):
        with pytest.raises(Invalid):
            history.details(repository.path, text)
    others = repository.git("rev-parse", "v1", "@^{tree}", "@:README.md").split()
    for text in (*others, "0" * 40, "a" * 64):
        with pytest.raises(NotFound):
            history.details(repository.path, text)


def test_a_file_is_shown_as_a_commit_has_it(repository, policy):
    odd = {name: f"{n}\n" for n, name in enumerate(["*", ":(top)x", "-p", "a\nb/c", "caf\udce9"])}
    (repository.path / "link").symlink_to("README.md")
    repository.commit(odd | {"long": "x" * (MAX_TEXT_BYTES + 5), "innocent": KEY})
    head = repository.git("rev-parse", "HEAD")

    def at(path, **options):
        return versions.at(policy(**options), head, path)

    assert {name: at(name).data.decode() for name in odd} == odd
    assert [at(path) for path in ("missing", "a\nb", "link/below", "READ*")] == [None] * 4
    assert at("link") == versions.on_disk(policy(), "link") == ("link", b"README.md", 9)
    assert (len(at("long").data), at("long").size) == (MAX_TEXT_BYTES, MAX_TEXT_BYTES + 5)
    assert at("innocent").data.decode() == KEY
    with pytest.raises(Forbidden):
        at("innocent", view_only=True)
    for path in ("", ".", "../x", "a/../../x", "/etc/passwd", "nul\0", "\ud800"):
        with pytest.raises(Invalid):
            versions.name_of(repository.path, path)


def test_a_submodule_is_shown_as_its_commit(repository, policy):
    repository.git("clone", "-q", ".", "lib")
    pinned = repository.git("rev-parse", "HEAD")
    repository.commit({})
    old = versions.at(policy(), repository.git("rev-parse", "HEAD"), "lib")
    assert old.data == f"Subproject commit {pinned}\n".encode()
    assert versions.on_disk(policy(), "lib") == old
    assert versions.on_disk(policy(), "README.md") is None


@pytest.mark.full
def test_a_blob_of_2_gb_is_not_read_whole(repository, policy):
    repository.write({"huge": ""})
    os.truncate(repository.path / "huge", 2 << 30)
    repository.git("config", "core.compression", "1")
    repository.commit({})
    head, began = repository.git("rev-parse", "HEAD"), time.monotonic()
    assert history.details(repository.path, head).files == [Change("huge", "A")]
    assert versions.at(policy(), head, "huge").size == 2 << 30
    assert time.monotonic() - began < 3
