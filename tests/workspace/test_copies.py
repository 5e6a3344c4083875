import shutil
from types import SimpleNamespace

import pytest

from conductor.errors import ConductorError
from conductor.workspace import copies
from conductor.workspace.repository.checkout import Checkout
from tests.support.crews import Repository
from tests.support.trees import fingerprint


@pytest.fixture
def project(tmp_path):
    (path := tmp_path / "project").mkdir()
    files = {".gitignore": ".env\n", "gone": "1\n", "was-a-file": "2\n", "was-a-folder/in": "3\n"}
    return Repository(
        SimpleNamespace(env={"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}), files, path
    )


def changes(project, base=""):
    """The files in the diff of a new copy."""
    original, copy = Checkout.around(project.path), project.path.with_name("copy")
    shutil.rmtree(copy, ignore_errors=True)
    copies.make(original, copy)
    if not copies.write_changes(original, copy, copies.base_of(original, base), "diff"):
        return []
    lines = (copy / "diff").read_text().splitlines()
    return [line.rpartition(" b/")[2] for line in lines if line.startswith("diff --git")]


def test_a_copy_has_all_uncommitted_work_and_the_original_is_as_it_was(project, tmp_path):
    assert changes(project) == []
    for name in ("gone", "was-a-file"):
        (project.path / name).unlink()
    (project.path / "was-a-folder").rename(outside := tmp_path / "outside")
    (project.path / "was-a-folder").symlink_to(outside)
    (project.path / "diff").symlink_to(outside / "in")
    project.write({"was-a-file/in": "4\n", "-staged": "5\n", ".env": "secret\n"})
    project.git("add", "--", "-staged")
    before = fingerprint(project.path), fingerprint(outside)

    assert changes(project) == [
        *("-staged", "diff", "gone", "was-a-file", "was-a-file/in"),
        *("was-a-folder", "was-a-folder/in"),
    ]
    assert not (tmp_path / "copy/.env").exists()
    assert (fingerprint(project.path), fingerprint(outside)) == before


def test_a_project_may_have_any_name(project):
    project.path = project.path.rename(project.path.with_name('-a "b\\c\nd'))
    project.write({"new": "1\n"})
    assert changes(project) == ["new"]


def test_changes_count_from_where_the_branch_left_its_base(project):
    project.git("switch", "-qc", "feature")
    project.commit({"ours": "1\n"})
    project.git("switch", "-q", "main")
    project.commit({"theirs": "1\n"})
    project.git("switch", "-q", "feature")
    assert (changes(project), changes(project, "HEAD")) == (["ours"], [])
    for base in ("nowhere", "--all"):
        with pytest.raises(ConductorError, match="names no commit"):
            copies.base_of(Checkout.around(project.path), base)


def test_a_partial_clone_is_told_how_to_fetch_what_its_base_lacks(project, tmp_path):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("switch", "-qc", "feature")
    project.commit({"gone": "changed\n"})
    project.git("clone", "-q", "--filter=blob:none", project.path.as_uri(), "../partial")
    project.path = tmp_path / "partial"
    with pytest.raises(ConductorError, match="partial clone") as refusal:
        changes(project, "origin/main")
    project.git(*refusal.value.message.split("`")[1].split()[1:])
    assert changes(project, "origin/main") == ["gone"]


def test_before_the_first_commit_everything_is_a_change(project):
    shutil.rmtree(project.path / ".git")
    project.git("init", "-q")
    assert changes(project) == [".gitignore", "gone", "was-a-file", "was-a-folder/in"]


def test_what_a_copy_leaves_out_does_not_look_deleted(project):
    pin = f"160000,{project.git('rev-parse', 'HEAD')},lib"
    project.git("update-index", "--add", "--cacheinfo", pin)
    project.git("commit", "-qm", "A submodule")
    project.git("sparse-checkout", "set", "--cone", "app")
    (project.path / "gone").unlink()
    assert changes(project) == ["gone"]
    assert project.git("-C", "../copy", "status", "--porcelain", "-uno") == "D  gone"
