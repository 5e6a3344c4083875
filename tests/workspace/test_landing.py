"""Land and Tidy, against real git."""

import os
import shlex
import shutil

import pytest

from conductor.errors import Conflict, Unavailable
from conductor.workspace.git import OwnersGit
from conductor.workspace.landing import Landing
from tests.support.waiting import eventually

METHODS = pytest.mark.parametrize("method", ["merge", "squash"])


def work(repository, worktree, files, message=None):
    """As its agent would."""
    repository.write({str(worktree.path / name): text for name, text in files.items()})
    if message:
        repository.git("-C", worktree.path, "add", "--force", "--", *files)
        repository.git("-C", worktree.path, "commit", "-qm", message)
    return worktree


def landing(worktree, *others):
    return Landing(worktree, [worktree, *others])


def land(worktree, method="merge", *others, message="", seen=""):
    found = landing(worktree, *others)
    worktree.landed, worktree.landed_as = found.tip, found.land(method, message, seen)


def refusal(action, *arguments, **options):
    with pytest.raises(Conflict) as refused:
        action(*arguments, **options)
    return f"{refused.value.code}: {refused.value.message}"


def state(repository):
    return [
        repository.git(*words) for words in (["rev-parse", "HEAD"], ["status"], ["diff", "HEAD"])
    ]


def test_a_preview_shows_the_branchs_own_work_and_changes_nothing(repository):
    odd = 'a "b"\té*.txt'
    worktree = work(repository, repository.worktree(), {odd: "1\n", "bin": "\0", "z": "2\n"}, "Add")
    work(repository, worktree, {"README.md": "Edited\n", "new/file": "x\n"})
    repository.commit({"elsewhere": "1\n"})
    before = repository.git("-C", worktree.path, "status"), state(repository)
    found = landing(worktree).preview()
    assert (found.target, found.conflicts, found.obstacle) == ("main", [], "")
    assert [commit.subject for commit in found.commits] == ["Add"]
    shown = {file.path: file.lines[1:] for file in found.diff.files}
    assert shown == {odd: ["+1"], "bin": [], "z": ["+2"]}
    shown = {file.path: file.lines[1:] for file in found.uncommitted.files}
    assert shown == {"README.md": ["-Hello", "+Edited"], "new/file": ["+x"]}
    assert (repository.git("-C", worktree.path, "status"), state(repository)) == before


@METHODS
def test_work_is_committed_landed_once_and_tidied(repository, method):
    worktree = work(repository, repository.worktree(), {"one": "1\n"}, "One")
    work(repository, worktree, {"two": "2\n"})
    (worktree.path / "README.md").unlink()
    seen = landing(worktree).tip
    landing(worktree).commit("Two")
    assert refusal(landing(worktree).commit, "Three").startswith("nothing_to_commit")
    assert refusal(land, worktree, method, seen=seen).startswith("branch_moved")
    repository.write({"notes": "mine"})

    land(worktree, method, seen=landing(worktree).tip)
    assert repository.git("ls-files").split() == ["one", "two"]
    assert repository.git("status", "--porcelain") == "?? notes"
    assert len(repository.git("log", "-1", "--format=%p").split()) == (
        2 if method == "merge" else 1
    )
    assert refusal(land, worktree, method).startswith("nothing_to_land")
    assert landing(worktree).preview().commits == []

    landing(worktree).tidy()
    assert not worktree.path.parent.exists()
    assert repository.git("branch") == "* main"


def test_a_squash_does_not_count_for_the_commits_after_it(repository):
    worktree = work(repository, repository.worktree(), {"one": "1\n"}, "One")
    land(worktree, "squash")
    work(repository, worktree, {"one": "1\n2\n"}, "More")
    found = landing(worktree).preview()
    assert [commit.subject for commit in found.commits] == ["More"]
    assert "More" in refusal(landing(worktree).tidy)


@METHODS
def test_a_branch_goes_on_from_where_it_was_squashed(repository, method):
    worktree = work(repository, repository.worktree(), {"one": "1\n", "draft": "x\n"}, "One")
    land(worktree, "squash")
    repository.commit({"elsewhere": "1\n"})
    repository.git("-C", worktree.path, "rm", "-q", "draft")
    work(repository, worktree, {"one": "2\n"}, "More")
    found = landing(worktree).preview()
    assert found.conflicts == []
    shown = {file.path: file.lines[1:] for file in found.diff.files}
    assert shown == {"draft": ["-x"], "one": ["-1", "+2"]}

    land(worktree, method)
    assert repository.git("ls-files").split() == ["README.md", "elsewhere", "one"]
    assert (repository.path / "one").read_text() == "2\n"
    assert repository.git("status", "--porcelain") == ""
    landing(worktree).tidy()


@METHODS
def test_a_branch_goes_on_from_the_squash_of_one_that_it_merged(repository, method):
    lead = work(repository, repository.worktree("lead"), {"plan": "1\n", "draft": "x\n"}, "Plan")
    builder = repository.worktree("builder")
    repository.git("-C", builder.path, "merge", "-q", lead.branch)
    repository.git("-C", builder.path, "rm", "-q", "draft")
    work(repository, builder, {"code": "1\n"}, "Code")
    land(work(repository, lead, {"plan": "2\n"}, "Think again"), "squash")
    found = landing(builder, lead).preview()
    assert ([file.path for file in found.diff.files], found.conflicts) == (["code", "draft"], [])

    land(builder, method, lead)
    assert repository.git("ls-files").split() == ["README.md", "code", "plan"]
    assert (repository.path / "plan").read_text() == "2\n"


def test_a_squash_of_other_work_adds_nothing_to_a_merge_though_its_branch_is_pruned(repository):
    first = work(repository, repository.worktree("a"), {"one": "1\n"}, "One")
    second = work(repository, repository.worktree("b"), {"two": "2\n"}, "Two")
    land(first, "squash")
    first.landed = "1" * len(first.landed)
    land(second, "merge", first)
    assert repository.git("rev-parse", "HEAD^2") == second.landed


def test_a_conflict_with_what_came_after_a_squash_is_one_until_it_is_resolved(repository):
    worktree = work(repository, repository.worktree(), {"one": "1\n"}, "One")
    land(worktree, "squash")
    repository.commit({"one": "ours\n"})
    work(repository, worktree, {"one": "theirs\n"}, "More")
    assert landing(worktree).conflicts() == ["one"]
    repository.git("-C", worktree.path, "merge", "-q", "-X", "ours", "--no-edit", "main")
    land(worktree, "squash")
    assert (repository.path / "one").read_text() == "theirs\n"


def test_half_of_a_rebase_is_not_landed(repository):
    worktree = work(repository, repository.worktree(), {"one": "1\n"}, "One")
    work(repository, worktree, {"README.md": "Theirs\n"}, "Two")
    repository.commit({"README.md": "Ours\n"})
    OwnersGit(worktree.path).attempt("rebase", "main")
    assert "A rebase is under way" in landing(worktree).preview().obstacle
    assert "A rebase is under way" in refusal(land, worktree)

    work(repository, worktree, {"README.md": "Both\n"}, "Two")
    repository.git("-C", worktree.path, "rebase", "--continue")
    land(worktree)
    assert (repository.path / "README.md").read_text() == "Both\n"


def test_a_landing_that_takes_too_long_still_runs_to_its_end(repository, monkeypatch, tmp_path):
    worktree = work(repository, repository.worktree(), {"one": "1\n"}, "One")
    os.mkfifo(gate := tmp_path / "gate")
    repository.hook("pre-merge-commit", f"cat {gate}; exit 1")
    before = state(repository)
    monkeypatch.setattr("conductor.workspace.git.LANDING_WAIT_S", 0)
    with pytest.raises(Unavailable, match="still at work"):
        land(worktree)
    gate.write_text("")
    eventually(lambda: state(repository) == before)


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_tidy_sees_an_edit_that_git_was_told_to_overlook(repository, flag):
    worktree = repository.worktree()
    repository.git("-C", worktree.path, "update-index", flag, "README.md")
    work(repository, worktree, {"README.md": "Howdy\n"})
    assert "README.md" in refusal(landing(worktree).tidy)
    work(repository, worktree, {"README.md": "Hello\n"})
    landing(worktree).tidy()


@METHODS
def test_a_conflict_is_seen_beforehand_and_touches_nothing(repository, method):
    worktree = work(repository, repository.worktree(), {"README.md": "Theirs\n"}, "Theirs")
    repository.commit({"README.md": "Ours\n"})
    before = state(repository)
    assert landing(worktree).preview().conflicts == ["README.md"]
    assert refusal(land, worktree, method) == "conflict: It conflicts with main in README.md."
    assert state(repository) == before


@pytest.mark.parametrize(
    ("files", "command", "words"),
    [
        ({"README.md": "mine"}, ["status"], "has changes of yours: README.md"),
        ({"staged": "mine"}, ["add", "staged"], "has changes of yours: staged"),
        ({"new/file": "mine"}, ["status"], "would be overwritten: new/file"),
        ({"new": "mine"}, ["status"], "would be overwritten: new"),
        ({".env": "mine", ".gitignore": ".env"}, ["status"], "would be overwritten: .env"),
        ({}, ["switch", "-c", "other"], "Check out main"),
        ({}, ["update-ref", "MERGE_HEAD", "HEAD"], "under way"),
    ],
)
def test_the_owners_own_work_is_never_overwritten(repository, files, command, words):
    worktree = work(repository, repository.worktree(), {"new/file": "1", ".env": "1"}, "New")
    repository.write(files)
    repository.git(*command)
    before = state(repository)
    assert words in landing(worktree).preview().obstacle
    assert words in refusal(land, worktree)
    assert state(repository) == before
    assert all((repository.path / name).read_text() == text for name, text in files.items())


@METHODS
def test_the_owners_hooks_apply_and_a_refusal_leaves_the_checkout_as_it_was(repository, method):
    worktree = work(repository, repository.worktree(), {"one": "1\n", "README.md": "2\n"}, "One")
    repository.hook("commit-msg", 'grep -q ^feat: "$1" || { echo "Begin with feat:"; exit 1; }')
    before = state(repository)
    assert "Begin with feat:" in refusal(land, worktree, method)
    assert state(repository) == before
    land(worktree, method, message="feat: one")
    assert repository.git("log", "-1", "--format=%s") == "feat: one"


def test_the_owners_filters_apply_to_what_is_committed_and_landed(repository):
    repository.encrypt()
    first, second = repository.worktree("a"), repository.worktree("b")
    landing(work(repository, first, {"new.secret": "plain\n"})).commit("A secret")
    land(first)
    assert [repository.git("show", f"HEAD:{name}.secret") for name in ("old", "new")] == [
        "cynva"
    ] * 2
    assert (repository.path / "new.secret").read_text() == "plain\n"

    # Without its filter, git takes a file that is only newer than its index for a changed one.
    os.utime(repository.path / "new.secret", (2e9, 2e9))
    work(repository, second, {"two": "2\n"}, "Two")
    assert landing(second).preview().obstacle == ""
    repository.write({"new.secret": "edited\n"})
    assert "changes of yours: new.secret" in refusal(land, second)


def test_tidy_keeps_and_names_whatever_is_not_merged(repository):
    repository.commit({".gitignore": ".env\nbuild\n", ".worktreeinclude": ".env\n"})
    repository.write({".env": "KEY=dummy"})
    kept = {
        "README.md": work(repository, repository.worktree("a"), {"README.md": "edited"}),
        "notes.txt": work(repository, repository.worktree("b"), {"notes.txt": "untracked"}),
        "Unmerged": work(repository, repository.worktree("c"), {"x": "1"}, "Unmerged"),
        ".env": work(repository, repository.worktree("d"), {".env": "KEY=another"}),
        "Detached": repository.worktree("e"),
        "Deleted": work(repository, repository.worktree("f"), {"x": "1"}, "Deleted"),
    }
    repository.git("-C", kept["Detached"].path, "switch", "--detach")
    work(repository, kept["Detached"], {"x": "1"}, "Detached")
    shutil.rmtree(kept["Deleted"].path)
    for words, worktree in kept.items():
        assert words in refusal(landing(worktree).tidy)
        assert repository.git("branch", "--list", worktree.branch)
        assert worktree.path.exists() == (words != "Deleted")

    built = work(repository, repository.worktree("g"), {"build/out.o": "ignored"})
    landing(built).tidy()
    assert not built.path.exists()


def test_a_squash_counts_for_the_branches_in_it_until_it_is_undone(repository):
    lead = work(repository, repository.worktree("lead"), {"plan": "1\n"}, "Plan")
    builder = repository.worktree("builder")
    repository.git("-C", builder.path, "merge", "-q", lead.branch)
    land(work(repository, builder, {"code": "1\n"}, "Code"), "squash")
    repository.git("reset", "-q", "--hard", "HEAD~")
    assert "Plan" in refusal(landing(lead, builder).tidy)
    land(builder, "squash")
    landing(lead, builder).tidy()
    assert not lead.path.exists()


@pytest.mark.parametrize(
    ("method", "hook"), [("merge", "pre-merge-commit"), ("squash", "pre-commit")]
)
def test_a_hook_that_reformats_and_refuses_leaves_the_checkout_as_it_was(repository, method, hook):
    worktree = work(repository, repository.worktree(), {"a b*": "1\n", "README.md": "2\n"}, "One")
    repository.hook(hook, "echo tidy | tee README.md 'a b*'; exit 1")
    before = state(repository)
    words = refusal(land, worktree, method)
    assert state(repository) == before
    # The owner may have made those edits, while the hook ran.
    assert repository.git("show", f"{words.split()[-1].rstrip('.')}:README.md") == "tidy"


def test_all_is_committed_wherever_it_lies(repository):
    repository.commit({"dist/app.js": "1\n", "lib/a": "1\n", "was-a-file": "1\n"})
    repository.commit({".gitignore": "dist/\n*.log\n"})
    worktree = repository.worktree()
    (worktree.path / "lib").rename(worktree.path / "moved")
    (worktree.path / "lib").symlink_to("moved")
    (worktree.path / "was-a-file").unlink()
    ignored = {"dist/new.js": "", "was-a-file/out.log": ""}
    work(repository, worktree, {"dist/app.js": "2\n", "was-a-file/in": ""} | ignored)
    landing(worktree).commit("All")
    assert repository.git("-C", worktree.path, "status", "--porcelain") == ""
    assert repository.git("ls-tree", "-r", "--name-only", worktree.ref).split() == [
        *(".gitignore", "README.md", "dist/app.js", "lib", "moved/a", "was-a-file/in"),
    ]


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_new_folder_beside_a_sparse_checkout_is_shown_and_committed(repository, index):
    repository.commit({"app/main": "1\n", "other/left": "1\n"})
    repository.git("sparse-checkout", "set", "--cone", index, "app")
    worktree = work(repository, repository.worktree(), {"docs/plan": "1\n"})
    assert [file.path for file in landing(worktree).preview().uncommitted.files] == ["docs/plan"]
    landing(worktree).commit("Plan")
    land(worktree)
    assert repository.git("diff", "--name-status", "HEAD~", "HEAD") == "A\tdocs/plan"


def test_each_file_is_shown_with_its_own_lines_when_one_became_a_folder(repository):
    repository.commit({"pkg": "old\n"})
    worktree = repository.worktree()
    repository.git("-C", worktree.path, "rm", "-q", "pkg")
    work(repository, worktree, {"pkg/__init__.py": "", "pkg/a.py": "a\n", "z": "z\n"}, "Split")
    shown = {file.path: file.lines[1:] for file in landing(worktree).preview().diff.files}
    assert shown == {"pkg": ["-old"], "pkg/__init__.py": [], "pkg/a.py": ["+a"], "z": ["+z"]}


def test_a_submodule_that_is_behind_or_edited_holds_up_no_landing(repository):
    library = repository.submodule("lib")
    bump, other, refused, removal = map(repository.worktree, "abcd")
    library.commit({"README.md": "Newer\n"})
    repository.git("-C", "lib", "fetch", "-q")
    pin = f"160000,{library.git('rev-parse', 'HEAD')},lib"
    repository.git("-C", bump.path, "update-index", "--cacheinfo", pin)
    landing(bump).commit("Bump")
    land(bump)
    repository.write({"lib/README.md": "mine"})

    assert landing(work(repository, other, {"one": "1\n"}, "One")).preview().obstacle == ""
    land(other, "squash")
    assert repository.git("rev-parse", "HEAD:lib") in pin

    repository.git("config", "submodule.recurse", "true")
    work(repository, refused, {"two": "2\n"}, "Two")
    repository.git("-C", removal.path, "merge", "-q", "main")
    repository.git("-C", removal.path, "rm", "-q", "lib")
    work(repository, removal, {"lib/README.md": "vendored"}, "Vendor")
    repository.hook("commit-msg", "exit 1")
    before = state(repository)
    assert refusal(land, refused).startswith("land_failed")
    assert "changes of yours: lib" in refusal(land, removal)
    assert state(repository) == before
    assert (repository.path / "lib/README.md").read_text() == "mine"


def test_tidy_keeps_what_is_in_a_submodules_folder(repository):
    repository.submodule("lib")
    written = work(repository, repository.worktree("a"), {"lib/patch.c": "unseen by git"})
    assert "not committed: lib/patch.c" in refusal(landing(written).tidy)

    used = repository.worktree("b")
    repository.git("-C", used.path, "submodule", "update", "-q", "--init")
    repository.git(*shlex.split(refusal(landing(used).tidy).split("`")[1])[1:])
    for worktree in (used, repository.worktree("c")):
        landing(worktree).tidy()
        assert not repository.git("branch", "--list", worktree.branch)
