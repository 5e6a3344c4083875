"""What a council does to a repository, and what it leaves alone."""

import sys

import pytest

from tests.support.councils import NO, YES, Council
from tests.support.crews import Repository

IMPATIENT = f"""#!{sys.executable}
from conductor import cli
from conductor.workspace import git
git.TIMEOUT_S = 10
cli.main()
"""
# At the merge of a landing, and not at one of the radar.
GIT_THAT_HANGS_ONCE = """#!/bin/sh
case "$*" in *merge-tree*--name-only*) rm "$0.hangs" 2>/dev/null && exec sleep 99;; esac
exec /usr/bin/git "$@"
"""


@pytest.fixture
def repository(server):
    return Repository(server)


def branches(repository):
    return repository.git("branch", "--format=%(refname:short)").split()


@pytest.mark.fault(28)
def test_accept_keeps_and_names_an_edit_an_untracked_file_and_a_commit(server, repository):
    council = Council(server, repository, {"maxRounds": 1}, a=[YES], b=[YES], c=[YES], d=[YES])
    council.start().ended()
    a, b, c, d = map(council.worktree, "abcd")
    (a / "README.md").write_text("Edited\n")
    (b / "new.txt").write_text("New\n")
    repository.git("-C", c, "commit", "--allow-empty", "-m", "Not merged")

    assert {left["name"]: left["reason"] for left in council.post("accept")["kept"]} == {
        "a": "It has work that is not committed: README.md.",
        "b": "It has work that is not committed: new.txt.",
        "c": "It has commits that main lacks: Not merged.",
    }
    assert ((a / "README.md").read_text(), (b / "new.txt").read_text()) == ("Edited\n", "New\n")
    assert repository.git("-C", c, "log", "-1", "--format=%s") == "Not merged"
    assert not d.exists()

    (b / "new.txt").unlink()
    assert [left["name"] for left in council.post("accept")["kept"]] == ["a", "c"]


@pytest.mark.full
def test_the_owners_uncommitted_work_holds_the_landing_back(server, repository):
    repository.write({"README.md": "Mine\n"})
    council = Council(server, repository, a=[YES, f"echo Theirs > README.md; {YES}"]).start()
    ended = council.ended()
    assert ended["status"] == "consensus"
    assert "has changes of yours: README.md" in ended["held"]
    assert council.post("accept")["code"] == "not_accepted"
    assert (repository.path / "README.md").read_text() == "Mine\n"

    repository.git("stash")
    assert council.post("accept")["status"] == "accepted"
    assert (repository.path / "README.md").read_text() == "Theirs\n"


@pytest.mark.full
def test_a_commit_of_the_owners_that_conflicts_is_theirs_to_merge(server, repository):
    work = f"wait_for go; echo Theirs > README.md; echo p > plan.md; {YES}"
    council = Council(server, repository, a=[YES, work]).start()
    council.begins("a", 2)
    repository.commit({"README.md": "Mine\n"})
    council.release("go")
    shared = council.ended()["sharedBranch"]
    assert f"in README.md. Merge {shared} yourself." in council.post("accept")["message"]
    assert repository.git("status", "--porcelain") == ""

    repository.git("merge", "-X", "ours", "--no-edit", shared)
    assert council.post("accept")["kept"] == []
    assert repository.git("ls-files") == "README.md"
    assert (repository.path / "README.md").read_text() == "Mine\n"


@pytest.mark.full
def test_a_conflict_is_a_no_and_goes_back_to_its_councillor(server, repository):
    council = Council(
        server,
        repository,
        a=[YES, f"echo a > README.md; {YES}", YES],
        b=[YES, f"echo b > README.md; {YES}", YES, f"echo both > README.md; {YES}"],
    ).start()
    assert (council.ended()["status"], council.get()["round"]) == ("consensus", 4)
    assert [council.votes()[number, "b"] for number in (2, 3)] == [
        ("NO", "Its work conflicts with the others' in README.md, and is not merged."),
        ("NO", "It left conflicts unresolved in README.md."),
    ]
    assert "conflict markers" in council.prompts("b")[2]
    assert (repository.path / "README.md").read_text() == "both\n"


@pytest.mark.full
def test_the_owners_plan_reviews_branches_and_remote_are_untouched(server, repository, tmp_path):
    repository.commit({"plan.md": "Mine\n", "reviews/old.md": "Mine\n"})
    repository.git("branch", "council/mine")
    repository.git("init", "-q", "--bare", tmp_path)
    repository.git("remote", "add", "origin", tmp_path)
    repository.git("push", "-qu", "origin", "main")
    pushed = repository.git("ls-remote")
    council = Council(server, repository, a=["wait_for go", f"echo a > a.txt; {YES}"]).start()
    plan = council.get("/review")["planPath"]
    assert plan == f"plan-{council.id}.md"
    (council.worktree("a") / plan).write_text("Theirs\n")
    council.release("go")
    council.ended()
    assert (repository.path / plan).exists()

    assert council.post("accept")["kept"] == []
    assert repository.git("ls-files").split() == ["README.md", "a.txt", "plan.md", "reviews/old.md"]
    assert branches(repository) == ["council/mine", "main"]
    assert repository.git("ls-remote") == pushed


@pytest.mark.full
def test_accept_spares_a_plan_that_the_owner_has_written_since(server, repository):
    council = Council(server, repository, {"maxRounds": 1}, a=[YES])
    council.start().ended()
    repository.commit({"plan.md": "Mine\n"})
    assert council.post("accept")["status"] == "accepted"
    assert (repository.path / "plan.md").read_text() == "Mine\n"


@pytest.mark.full
def test_every_commit_goes_through_the_repositorys_filters(server, repository):
    for direction in ("clean", "smudge"):
        repository.git("config", f"filter.secret.{direction}", "tr a-z n-za-m")
    repository.commit({".gitattributes": "*.key filter=secret\nplan.md filter=secret\n"})
    repository.commit({"old.key": "old\n"})
    council = Council(
        server,
        repository,
        a=[f"echo one > plan.md; {YES}", f"echo secret > a.key; {NO}", YES],
        b=[f"echo two > plan.md; {YES}", YES, f"cp a.key b.key; {YES}"],
    ).start()
    assert (council.ended()["status"], council.get()["held"]) == ("consensus", "")
    stored = [repository.git("show", f"main:{name}") for name in ("a.key", "b.key", "old.key")]
    assert stored == ["frperg", "frperg", "byq"]
    assert repository.git("show", "main:plan.md") == "bar\ngjb"
    council.post("reject", feedback="hidden")
    assert "uvqqra" in repository.git("show", "main:plan.md")
    assert council.get("/review")["unmerged"] == {}
    assert council.post("accept")["kept"] == []
    assert (repository.path / "b.key").read_text() == "secret\n"


@pytest.mark.full
def test_a_commit_that_a_hook_refuses_is_a_no_in_the_hooks_words(server, repository):
    repository.write({".git/hooks/pre-commit": "#!/bin/sh\necho 'lint failed'; exit 1\n"})
    (repository.path / ".git/hooks/pre-commit").chmod(0o755)
    council = Council(server, repository, {"maxRounds": 1}, a=[f"echo a > a.txt; {YES}"]).start()
    council.ended()
    assert council.votes()[1, "a"] == ("NO", "git commit: lint failed")
    assert (council.worktree("a") / "a.txt").exists()


@pytest.mark.full
def test_held_work_stays_off_the_owners_branch_and_outlives_its_council(server, repository):
    before = repository.git("rev-parse", "main")
    council = Council(server, repository, {"hold": True}, a=[YES, f"echo a > a.txt; {YES}"])
    council.start().ended()
    kept = server.api.delete(f"/api/councils/{council.id}").json()["kept"]
    assert [left["branch"] for left in kept] == [
        f"council/{council.id}/{n}" for n in ("a", "_shared")
    ]
    assert repository.git("show", f"{kept[1]['branch']}:a.txt") == "a"
    assert repository.git("rev-parse", "main") == before
    assert council.post("accept")["code"] == "council_not_found"


@pytest.mark.full
def test_a_project_below_the_top_has_its_plan_there(server, repository):
    repository.commit({"app/main.py": "pass\n"})
    terms = {"projectDir": str(repository.path / "app"), "hold": True}
    council = Council(
        server, repository, terms, a=[f"echo p > plan.md; {YES}", f"echo a > a.txt; {YES}"]
    )
    council.start().ended()
    assert council.get("/review")["planContent"] == "p\n"
    assert council.post("accept")["kept"] == []
    assert repository.git("ls-files").split() == ["README.md", "app/a.txt", "app/main.py"]


@pytest.mark.full
def test_after_an_accept_that_git_broke_off_it_goes_on_with_its_plan(new_server, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name, text in (("impatient", IMPATIENT), ("git", GIT_THAT_HANGS_ONCE)):
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    path = {"PATH": f"{programs}:/usr/bin:/bin"}
    server = new_server(command=str(programs / "impatient"), env=path).start()
    work = [f"echo Plan > plan.md; {YES}", f"touch old.txt; {YES}", f"cp plan.md new.txt; {YES}"]
    council = Council(server, Repository(server), {"hold": True}, a=work).start()
    council.ended()
    council.repository.commit({"mine.txt": "Mine\n"})
    (programs / "git.hangs").touch()
    assert council.post("accept")["message"] == "git merge-tree took 10 s."

    council.post("resume")
    assert council.ended()["status"] == "consensus"
    review = council.get("/review")
    assert {file["path"] for file in review["changedFiles"]} >= {"old.txt", "new.txt"}
    assert review["planContent"] == "Plan\n"
    council.post("accept")
    assert (council.repository.path / "new.txt").read_text() == "Plan\n"
