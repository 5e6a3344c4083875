"""What counts as a conflict, and whose it is."""

import os
import random
import shutil
from pathlib import Path

import pytest

from conductor.workspace.squashes import Landed
from conductor.workspace.trials import merges, snapshots
from conductor.workspace.trials.merges import Hunk
from tests.support import radar
from tests.support.radar import edit

LIST = {"list.txt": "content"}


def test_each_kind_of_conflict_is_named_and_a_clean_merge_is_none(repository, lookout):
    text = "".join(f"moved {n}\n" for n in range(9))
    repository.commit({"gone": "1\n", "kept": "2\n", "picture": "\0", "old": text})
    a, b = lookout.worktree("a"), lookout.worktree("b")
    odd = os.fsdecode(b':(top) -"new"\n\xff')
    for tree, word in ((a, "ay"), (b, "bee")):
        tree.write({odd: word, "picture": f"\0{word}", "same": "alike\n", "README.md": word})
        (tree.path / "old").rename(tree.path / f"old-{word}")
    edit(a, "line 2", "two")
    edit(b, "line 19", "nineteen")
    a.write({"kept": "3\n", "thing": "a file\n"})
    b.write({"gone": "4\n", "thing/inside": "a folder\n"})
    (a.path / "gone").unlink()
    (b.path / "kept").unlink()

    assert lookout.sweep() == {
        "a:b": {
            ':(top) -"new"\n\ufffd': "add/add",
            "README.md": "content",
            "gone": "delete/modify",
            "kept": "modify/delete",
            "old": "rename",
            "picture": "binary",
            "thing": "file/directory",
        }
    }


def test_an_edit_follows_a_rename_and_has_its_hunks(lookout, trees):
    edit(trees.a, "line 3", "three\nand more")
    edit(trees.a, "line 15", "fifteen")
    trees.a.git("mv", "list.txt", "items.txt")
    edit(trees.b, "line 3", "drei")
    edit(trees.b, "line 15", "fünfzehn")
    trees.b.git("commit", "-qam", "Translate")

    assert lookout.sweep() == {"a:b": {"items.txt": "content"}}
    ((file,),) = lookout.found.conflicts.values()
    assert file.hunks == [
        Hunk(3, ["three", "and more"], ["drei"]),
        Hunk(16, ["fifteen"], ["fünfzehn"]),
    ]


@pytest.mark.full
def test_a_squashed_branch_answers_only_for_what_it_has_done_since(repository, lookout):
    a, old = lookout.worktree("a"), lookout.worktree("old")
    edit(a, "line 5", "five")
    a.git("commit", "-qam", "Five")
    repository.git("merge", "-q", "--squash", "a")
    repository.git("commit", "-qm", "Squash")
    lookout.landed = {Landed(*repository.git("rev-parse", "a", "main").split())}
    edit(old, "line 5", "cinq")
    assert lookout.sweep() == {"old:base": LIST}

    old.git("checkout", "list.txt")
    new = lookout.worktree("new")
    edit(a, "five", "5")
    edit(new, "line 15", "fifteen")
    lookout.sees({})
    edit(new, "five", "V")
    lookout.sees({"a:new": LIST})


def test_it_leaves_no_trace_and_runs_none_of_the_repositorys_programs(repository, lookout):
    repository.commit({".gitattributes": "*.txt merge=own\n*.secret filter=own\n", "k.secret": ""})
    a, b = lookout.worktree("a"), lookout.worktree("b")
    spy = f"touch {repository.path}/.git/ran"
    for key in ("merge.own.driver", "filter.own.clean", "core.fsmonitor", "gpg.program"):
        repository.git("config", key, spy)
    repository.git("config", "commit.gpgSign", "true")
    repository.hook("post-index-change", spy)
    for tree, word in ((a, "ay"), (b, "bee")):
        tree.write({"list.txt": word, "k.secret": word, word: "new"})

    def everything():
        files = (path for path in repository.path.rglob("*") if path.is_file())
        return {f: f.read_bytes() for f in files if repository.path / "data" not in f.parents}

    a.git("-c", "core.fsmonitor=", "-c", "core.hooksPath=/none", "update-index", "--split-index")
    before = everything()
    assert lookout.sweep() == {"a:b": LIST}
    assert everything() == before
    a.write({"list.txt": "bee"})
    lookout.sees({})
    a.write({"list.txt": "ay"})
    assert everything() == before


@pytest.mark.full
def test_a_submodule_is_compared_by_its_commit_and_its_index_is_left_alone(repository, lookout):
    library = radar.clone(repository, "library")
    allowed = ("-c", "protocol.file.allow=always", "submodule", "-q")
    repository.git(*allowed, "add", library.path, "lib")
    repository.git("commit", "-qm", "Add a library")
    indexes = {}
    for name in "ab":
        tree = lookout.worktree(name)
        tree.git(*allowed, "update", "--init")
        who = ("-c", "user.name=Owner", "-c", "user.email=owner@example.com")
        tree.git("-C", "lib", *who, "commit", "-qm", name, "--allow-empty")
        index = Path(tree.git("-C", "lib", "rev-parse", "--absolute-git-dir"), "index")
        (tree.path / "lib/list.txt").touch()
        indexes[index] = index.stat().st_ctime_ns
    assert lookout.sweep() == {"a:b": {"lib": "submodule"}}
    assert {index: index.stat().st_ctime_ns for index in indexes} == indexes


@pytest.mark.full
def test_a_conflict_with_the_base_is_not_blamed_on_who_is_up_to_date(repository, lookout):
    old = lookout.worktree("old")
    edit(old, "line 5", "mine")
    edit(repository, "line 5", "landed")
    repository.git("commit", "-qam", "Land")
    new = lookout.worktree("new")
    edit(new, "line 18", "far away")
    lookout.bases[repository.path] = ""
    assert lookout.sweep() == {"old:base": LIST}

    old.write({"README.md": "old"})
    new.write({"README.md": "new"})
    lookout.sees({"old:base": LIST, "new:old": {"README.md": "content"}})


@pytest.mark.full
def test_two_clones_are_merged_although_they_share_no_objects(lookout):
    a, b = lookout.clone("a"), lookout.clone("b")
    edit(a, "line 5", "ay")
    a.git("commit", "-qam", "Not pushed")
    edit(b, "line 19", "nineteen")
    assert lookout.sweep() == {}

    edit(b, "line 5", "bee")
    lookout.sees({"a:b": LIST})
    b.git("commit", "-qam", "Nor this")
    lookout.sees({"a:b": LIST})


@pytest.mark.full
def test_a_clone_is_not_blamed_for_what_it_has_pulled_and_may_be_deleted(repository, lookout):
    a, b, c = map(lookout.clone, "abc")
    edit(repository, "line 5", "landed")
    repository.git("commit", "-qam", "Land")
    b.git("pull", "-q")
    edit(a, "line 5", "ay")
    lookout.sees({})

    b.commit({"README.md": "whose blob the store then borrows"})
    lookout.sees({})
    a.write({"README.md": "whose blob the store then borrows"})
    lookout.settle()
    shutil.rmtree(b.path)
    c.write({"README.md": "sea"})
    lookout.sees({"a:c": {"README.md": "content"}})


@pytest.mark.full
def test_a_recorded_base_holds_when_the_main_checkout_moves_to_a_branch(repository, lookout):
    crew, plain = lookout.worktree("crew", "main"), lookout.worktree("plain")
    edit(crew, "line 5", "crew")
    edit(plain, "line 15", "plain")
    lookout.settle()
    repository.git("checkout", "-qb", "feature")
    edit(repository, "line 5", "five")
    edit(repository, "line 15", "fifteen")
    repository.git("commit", "-qam", "Feature")
    lookout.sees({"plain:base": LIST})

    lookout.bases[repository.path] = ""
    assert lookout.sweep() == {"plain:base": LIST, f"{repository.path.name}:crew": LIST}


@pytest.mark.full
@pytest.mark.parametrize("by", ["autocrlf", "attributes"])
def test_converted_line_endings_are_no_change(repository, lookout, by):
    if by == "autocrlf":
        repository.git("config", "core.autocrlf", "true")
    else:
        repository.commit({".gitattributes": "*.txt text eol=crlf\n"})
    a, b = lookout.worktree("a"), lookout.worktree("b")
    text = (a.path / "list.txt").read_bytes()
    assert b"\r\n" in text
    (a.path / "list.txt").write_bytes(text.replace(b"line 2\r", b"two\r"))
    edit(b, "line 19", "nineteen")  # which leaves it with LF
    assert lookout.sweep() == {}

    edit(b, "line 2", "zwei")
    lookout.sees({"a:b": LIST})


@pytest.mark.full
def test_a_huge_file_counts_once_it_is_staged_and_a_fifo_never(lookout, trees):
    for tree, byte in ((trees.a, "a"), (trees.b, "b")):
        tree.write({"huge": "\0" + byte * snapshots.MAX_FILE_BYTES})
    (trees.a.path / "README.md").unlink()
    os.mkfifo(trees.a.path / "README.md")
    lookout.sees({})

    trees.a.git("add", "huge")
    trees.b.git("add", "huge")
    lookout.sees({"a:b": {"huge": "binary"}})


@pytest.mark.full
def test_too_many_untracked_files_are_left_out_and_it_says_so(lookout, trees, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_FILES", 2)
    trees.a.write({"1": "a", "2": "a", "3": "a", "list.txt": "a"})
    trees.b.write({"1": "b", "list.txt": "b"})
    lookout.sees({"a:b": LIST}, "untracked files are too many")


@pytest.mark.full
def test_no_commit_and_an_unrelated_history_are_no_conflict(lookout, trees):
    trees.a.git("checkout", "-q", "--orphan", "pages")
    edit(trees.a, "line 5", "ay")
    edit(trees.b, "line 5", "bee")
    lookout.sees({})
    trees.a.git("commit", "-qam", "Begin anew")
    lookout.sees({})
    trees.a.git("reset", "-q", "main")
    lookout.sees({"a:b": LIST})


def test_an_old_git_is_named(lookout, trees, tmp_path, monkeypatch):
    (tmp_path / "git").write_text("#!/bin/sh\necho git version 2.34.1\n")
    (tmp_path / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    lookout.sees({}, "need git 2.38 or later, and this is git version 2.34.1.")


def test_hunks_are_read_back_whatever_the_file_holds():
    chance = random.Random(9)
    words = ["", "text", "<<<<<<< HEAD", ">>>>>>> topic", "========", "é\x0c", "<<<<<<<"]
    for _ in range(300):
        lines, expected, number = [], [], 1
        width = chance.choice([7, 7, 12])
        for _ in range(chance.randrange(4)):
            plain, ours, theirs = (chance.choices(words, k=chance.randrange(4)) for _ in range(3))
            lines += [*plain, "<" * width + " aaa:x", *ours, "=" * width, *theirs]
            lines.append(">" * width + " bbb")
            expected.append(Hunk(number + len(plain), ours, theirs))
            number += len(plain) + len(ours)
        merged = chance.choice(["\n", "\r\n"]).join(lines)
        assert list(merges.hunks_in(merged, "aaa", "bbb")) == expected
