"""A working directory against HEAD, read from real repositories."""

import os
import random
import shutil
import subprocess
import time

import pytest

from conductor.workspace.repository import changes, status
from conductor.workspace.repository.changes import Change, listing

ODD_NAMES = ["new\nline", "-rf", ":(exclude)x", "tab\there", "caf\udce9", "*", "? q", ":1 2", "é ü"]
TEN_LINES = "".join(f"line {number}\n" for number in range(10))


def rows(found):
    assert not found.failure, (found.failure.message, found.failure.said)
    return {c.path: (c.status, c.added, c.removed) for c in found.files}


def attempt(repository, *arguments):
    """For a command that is meant to stop at a conflict."""
    command = ["git", "-C", repository.path, *arguments]
    assert subprocess.run(command, capture_output=True, check=False).returncode == 1


def test_changes_count_whether_they_are_staged_or_not(repository, policy):
    repository.commit({"a": "1\n2\n", "b": "1\n", "gone": "x\ny\n", "old": TEN_LINES, "same": "\0"})
    repository.commit({".gitignore": "*.log\n", "undone": "1\n", "unadded": "u\n", "png": "\0a"})
    repository.write({"a": "1\n3\n", "undone": "2\n", "staged": "s\n"})
    repository.git("add", ".")
    repository.git("mv", "old", "new")
    repository.git("rm", "-q", "--cached", "unadded")
    repository.write({"a": "1\n3\n4\n", "b": "", "undone": "1\n", "new": f"{TEN_LINES}more\n"})
    repository.write({"d/e": "no\r\nend", "x.log": "", "png": "\0b", "blob": "\0", "empty": ""})
    (repository.path / "gone").unlink()
    os.utime(repository.path / "same", (1, 1))

    found = status.read(policy())
    assert rows(found) == {
        "a": ("M", 2, 1),
        "b": ("M", 0, 1),
        "gone": ("D", 0, 2),
        "new": ("R", 1, 0),
        "png": ("M", None, None),
        "staged": ("A", 1, 0),
        "unadded": ("M", None, None),
        "blob": ("A", None, None),
        "d/e": ("A", 2, 0),
        "empty": ("A", 0, 0),
    }
    assert [c.source for c in found.files if c.source] == ["old"]
    assert (found.branch, found.base, found.note) == ("main", repository.git("rev-parse", "@"), "")


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(4, 100))]
)
def test_random_changes_are_read_as_they_were_made(repository, policy, monkeypatch, seed):
    monkeypatch.setattr(status, "_FEW", 32 * (seed % 2))
    rng = random.Random(seed)
    names = [folder + name for folder in ("", "sub/", "-o\nd/") for name in ODD_NAMES]
    rng.shuffle(names)

    def text():
        return "".join(f"{rng.random()}\n" for _ in range(rng.randint(8, 20)))

    before = {name: text() for name in names[:18]}
    repository.commit(before)
    expected = {}
    for name, old in before.items():
        kept, added = rng.randint(7, 8), rng.randint(0, 3)
        lines = old.splitlines(keepends=True)
        match rng.choice(["keep", "touch", "edit", "delete", "rename", "binary"]):
            case "touch":
                os.utime(repository.path / name, (1, 1))
            case "edit":
                repository.write({name: "".join(lines[:kept]) + "new\n" * (added + 1)})
                expected[name] = Change(name, "M", added + 1, len(lines) - kept)
            case "delete":
                (repository.path / name).unlink()
                expected[name] = Change(name, "D", 0, len(lines))
            case "rename":
                (repository.path / name).unlink()
                repository.write({f"{name}~": old + "new\n" * added})
                expected[f"{name}~"] = Change(f"{name}~", "R", added, 0, name)
            case "binary":
                repository.write({name: "\0"})
                expected[name] = Change(name, "M")
    staged = [c.path for c in expected.values() if c.source or rng.random() < 0.5]
    repository.git("--literal-pathspecs", "add", "--", *staged)
    for name in names[18:]:
        repository.write({name: (new := text())})
        expected[name] = Change(name, "A", new.count("\n"), 0)

    found = status.read(policy()).files
    assert sorted(found) == sorted(expected.values())
    repository.git("add", "--all")
    patch = repository.git("diff", "--cached", "--unified=0").split("\n")
    for sign, counts in (("+", [c.added for c in found]), ("-", [c.removed for c in found])):
        changed = [line for line in patch if line[:1] == sign and line[:3] != sign * 3]
        assert sum(filter(None, counts)) == len(changed)


def test_the_settings_that_decide_what_a_change_is_are_kept(repository, policy, tmp_path):
    repository.commit({"dos.txt": "a\nb\n", "tool": "x\n"})
    (tmp_path / "ignored").write_text("*.tmp\n")
    repository.git("config", "--global", "core.excludesFile", "~/ignored")
    repository.git("config", "core.autocrlf", "true")
    repository.git("config", "core.fileMode", "false")
    repository.git("update-index", "--split-index")
    repository.write({"dos.txt": "a\r\nc\r\n", "a.tmp": "", "b.own": ""})
    repository.write({".git/info/exclude": "*.own\n"})
    (repository.path / "tool").chmod(0o755)
    assert rows(status.read(policy())) == {"dos.txt": ("M", 1, 1)}


def test_a_subfolder_lists_only_itself(repository, policy):
    repository.commit({"app/a": "1\n", "outside": TEN_LINES, "application": "1\n"})
    repository.git("mv", "outside", "app/moved")
    repository.write({"app/a": "2\n", "app/new": "n\n", "other": "o\n", "application": "2\n"})
    found = status.read(policy(repository.path / "app"))
    assert rows(found) == {"a": ("M", 1, 1), "moved": ("A", 10, 0), "new": ("A", 1, 0)}
    assert "Only this folder" in found.note


def test_without_a_repository_and_then_without_a_commit(repository, policy, tmp_path):
    (folder := tmp_path / "plain").mkdir()
    found = status.read(policy(folder))
    assert (found.repository, found.files) == (False, ())

    repository.git("init", "-q", "-b", "trunk", "--object-format=sha256", str(folder))
    (folder / "a").write_text("1\n")
    assert rows(status.read(policy(folder))) == {"a": ("A", 1, 0)}
    repository.git("-C", str(folder), "add", "a")
    found = status.read(policy(folder))
    assert rows(found) == {"a": ("A", 1, 0)}
    assert (found.branch, found.base, found.note) == ("trunk", "", "There is no commit yet.")


def test_conflicts_in_a_merge_and_in_a_rebase(repository, policy):
    repository.commit({"both": "base\n", "theirs": "base\n"})
    repository.git("checkout", "-qb", "side")
    (repository.path / "theirs").unlink()
    repository.commit({"both": "side\n"})
    repository.git("checkout", "-q", "main")
    repository.commit({"both": "main\n", "theirs": "kept\n"})
    for command, branch in (("merge", "main"), ("rebase", "")):
        attempt(repository, command, "side")
        found = status.read(policy())
        assert {c.path: c.status for c in found.files} == {"both": "U", "theirs": "U"}
        assert rows(found)["both"] == ("U", 4, 0)
        assert (found.branch, found.note) == (branch, f"A {command} is under way.")
        repository.git(command, "--abort")


def test_a_linked_worktree_has_its_own(repository, policy):
    repository.git("worktree", "add", "-qb", "side", str(inside := repository.path / "odd\nname"))
    (inside / "README.md").write_text("Bye\n")
    found = status.read(policy(inside))
    assert (rows(found), found.branch) == ({"README.md": ("M", 1, 1)}, "side")
    assert status.read(policy()).files == [Change("odd\nname", "A", kind="submodule")]


def test_a_working_tree_elsewhere_is_not_listed(repository, policy, tmp_path):
    (tmp_path / "private.txt").write_text("x\n")
    repository.git("config", "core.worktree", str(tmp_path))
    found = status.read(policy())
    assert (found.repository, found.files) == (True, ())
    assert "core.worktree" in found.failure.message


def test_another_users_repository_is_not_read(policy, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in status.read(policy()).failure.message


def test_a_submodule_shows_once_its_commit_moves(repository, policy):
    shutil.copytree(repository.path, library := repository.path.with_name("library"))
    repository.git("-c", "protocol.file.allow=always", "submodule", "add", str(library), "lib")
    repository.git("config", "-f", ".gitmodules", "submodule.lib.ignore", "none")
    repository.commit({})
    repository.write({"lib/README.md": "Changed\n"})
    assert status.read(policy()).files == []
    assert rows(status.read(policy(repository.path / "lib"))) == {"README.md": ("M", 1, 1)}
    who = ("-c", "user.name=A", "-c", "user.email=a@example.com")
    repository.git("-C", "lib", *who, "commit", "-qam", "Move")
    assert status.read(policy()).files == [Change("lib", "M", 1, 1, kind="submodule")]


def test_what_cannot_be_read_quickly_is_listed_without_lines(repository, policy, tmp_path):
    repository.commit({"grown": "", "piped": "1\n", "plain": "1\n"})
    (tmp_path / "outside").write_text(TEN_LINES)
    repository.write({"huge": "", "plain": "2\n"})
    for name in ("grown", "huge"):
        os.truncate(repository.path / name, 2 << 30)
    (repository.path / "piped").unlink()
    for name in ("piped", "pipe"):
        os.mkfifo(repository.path / name)
    (repository.path / "out").symlink_to(tmp_path / "outside")
    (repository.path / "loop").symlink_to("loop")

    began = time.monotonic()
    assert rows(status.read(policy())) == {
        "grown": ("M", None, None),
        "piped": ("M", None, None),
        "plain": ("M", 1, 1),
        "huge": ("A", None, None),
        "loop": ("A", 1, 0),
        "out": ("A", 1, 0),
    }
    assert time.monotonic() - began < 3


@pytest.mark.parametrize("name", ["sub/.gitignore", ".gitattributes", ".git/included"])
def test_a_fifo_where_git_expects_a_file_is_named(repository, policy, name):
    repository.write({"README.md": "Changed again\n", "sub/new": ""})
    repository.git("config", "include.path", "included")
    os.mkfifo(repository.path / name)
    assert "FIFO" in status.read(policy()).failure.message


@pytest.mark.parametrize(
    "count", [changes.MAX_LISTED + 50, pytest.param(100_000, marks=pytest.mark.full)]
)
def test_a_long_list_is_cut_but_its_total_is_true(repository, policy, count):
    repository.write({f"many/{number}": "x\n" for number in range(count)} | {"README.md": ""})
    shown = listing(status.read(policy()).files, policy())
    assert (len(shown.files), shown.total) == (changes.MAX_LISTED, count + 1)
    assert shown.files[0].path == "README.md"


def test_hidden_files_are_in_no_total_and_no_rename(repository, policy):
    repository.commit({".env": TEN_LINES, "notes": TEN_LINES.upper(), "data/db": "1\n"})
    repository.git("mv", ".env", "leaked")
    repository.git("mv", "notes", ".env.local")
    repository.write({"data/db": "2\n", "id_rsa": "k\n", "README.md": "Bye\n"})
    fenced = [repository.path / "data"]
    files = status.read(policy(fenced=fenced)).files

    assert listing(files, policy(fenced=fenced))[1:] == (4, 2, 1)
    shown = listing(files, policy(fenced=fenced, view_only=True))
    assert set(shown.files) == {
        Change("README.md", "M", 1, 1),
        Change("leaked", "A"),
        Change("notes", "D"),
    }
    assert shown[1:] == (3, 1, 1)
