"""What makes the survey look again, and what it spends watches on."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from conductor.workspace.trials import store
from tests.support.radar import edit

LIST = {"list.txt": "content"}


def watched_inodes():
    lines = []
    for info in Path("/proc/self/fdinfo").iterdir():
        with suppress(OSError):
            lines += [line for line in info.read_text().split("\n") if line.startswith("inotify")]
    return {int(line.split("ino:")[1].split()[0], 16) for line in lines}


def test_new_folders_are_watched_and_ignored_ones_are_not(lookout, trees):
    trees.a.write({".gitignore": "node_modules/\n", "node_modules/left/pad.js": ""})
    trees.b.write({"src/deep/Cargo.lock": "b"})
    lookout.settle()
    (trees.a.path / "src/deep").mkdir(parents=True)
    lookout.sees({})
    lookout.settle()
    trees.a.write({"src/deep/Cargo.lock": "a"})
    lookout.sees({"a:b": {"src/deep/Cargo.lock": "add/add"}})

    watched = watched_inodes()
    folders = ("src/deep", "node_modules", "node_modules/left")
    assert [f for f in folders if (trees.a.path / f).stat().st_ino in watched] == ["src/deep"]


@pytest.mark.full
def test_a_folder_that_is_made_again_and_an_undecodable_name_stop_nothing(lookout, trees):
    trees.a.write({"src/x": "b"})
    trees.b.write({"src/x": "b"})
    lookout.settle()
    shutil.rmtree(trees.a.path / "src")
    trees.a.write({"src/x": "a"})
    lookout.sees({"a:b": {"src/x": "add/add"}})
    lookout.settle()
    trees.a.write({"src/x": "b", os.fsdecode(b"\xff"): "", os.fsdecode(b"\xfe/in"): ""})
    lookout.sees({})
    lookout.settle()
    trees.a.write({"src/x": "a"})
    lookout.sees({"a:b": {"src/x": "add/add"}})


@pytest.mark.full
def test_a_move_of_the_base_a_rebase_and_a_removal(repository, lookout):
    a = lookout.worktree("a")
    edit(a, "line 5", "mine")
    a.git("commit", "-qam", "Mine")
    lookout.settle()
    edit(repository, "line 5", "landed")
    repository.git("commit", "-qam", "Land")
    lookout.sees({"a:base": LIST})

    with pytest.raises(AssertionError, match="could not apply"):
        a.git("rebase", "main")
    lookout.sees({}, "A rebase is under way.")
    assert lookout.found.undecided == {(a.path, None)}
    a.git("rebase", "--abort")
    lookout.sees({"a:base": LIST})

    repository.git("worktree", "remove", a.path)
    lookout.sees({})
    assert not lookout.found.undecided


@pytest.mark.full
def test_the_main_checkout_is_without_its_worktrees_and_our_data(repository, lookout, trees):
    lookout.bases[repository.path] = ""
    edit(repository, "line 5", "owner")
    edit(trees.a, "line 5", "ay")
    trees.b.write({"data/token": "b"})
    repository.write({"data/token": "secret"})
    lookout.sees({f"{repository.path.name}:a": LIST})
    assert (repository.path / "data").stat().st_ino not in watched_inodes()


@pytest.mark.full
def test_a_full_store_is_emptied_and_nothing_is_lost(lookout, trees, monkeypatch):
    edit(trees.a, "line 5", "ay")
    edit(trees.b, "line 5", "bee")
    lookout.settle()
    (lookout.store.objects / "old").touch()
    monkeypatch.setattr(store, "MAX_SNAPSHOTS", 1)
    trees.a.write({"other": ""})
    lookout.sees({"a:b": LIST})
    assert not (lookout.store.objects / "old").exists()


@pytest.mark.full
@pytest.mark.parametrize("limit", ["watches", "instances"])
def test_running_out_of_watches_is_said(repository, trees, tmp_path, limit):
    """In a user namespace, which has limits of its own."""
    script = f"""if True:
        from pathlib import Path
        from conductor.workspace.trials.survey import Store, Survey
        Path("/proc/sys/user/max_inotify_{limit}").write_text("0")
        survey = Survey(Store(Path("{tmp_path}/objects"), Path("/none")), lambda: None)
        print(*survey.sweep({{Path("{trees.a.path}"): ""}}).notes.values())
    """
    said = subprocess.check_output(["unshare", "-Ur", sys.executable, "-c", script], text=True)
    assert "Its changes go unnoticed" in said
    assert f"Raise fs.inotify.max_user_{limit}." in said
