"""Tasks, claims and checks, by the API."""

import shutil

import pytest

from tests.support.commons import Visitor, new_repository, worktree


@pytest.fixture
def repository(server):
    return new_repository(server, {"src/auth/login.py": "", "app/[id]/page.tsx": ""})


def test_a_claim_is_hard_recent_work_is_soft_and_both_end_with_done(server, repository):
    first, second = (Visitor(server, repository.path, name) for name in ("first", "second"))
    first.post("task", intent="Mend the login")
    assert first.claim("src/auth", "new tokens") == "clear"
    first.post("activity", kind="edit", path="README.md", summary="a typo")

    (overlap,) = second.post("check", paths=["src/auth/.env"])["overlaps"]
    assert (overlap["level"], overlap["area"]) == ("hard", "src/auth/**")
    assert (overlap["reason"], overlap["participant"]["task"]) == ("new tokens", "Mend the login")
    assert [second.level(path) for path in ("README.md", "src/db.py")] == ["soft", "clear"]
    assert first.level("src/auth/login.py") == "clear"
    assert first.others() == []

    assert second.claim("src/**/*.py") == "hard"
    assert first.level("src/db.py") == "hard"
    assert second.post("release", glob="src/**/*.py")["released"]
    assert first.level("src/db.py") == "clear"
    assert first.post("done")["released"] == ["src/auth/**"]
    assert [second.level(path) for path in ("README.md", "src/auth/x")] == ["clear", "clear"]


def test_another_worktree_is_information_until_the_holder_is_in_both(server, repository):
    there = worktree(repository)
    holder, moved = (Visitor(server, cwd, "holder") for cwd in (repository.path, there))
    neighbour = Visitor(server, there, "neighbour")
    holder.claim("src/")
    verdict = neighbour.post("check", paths=["src/a.py"])
    assert (verdict["level"], verdict["conflict"]) == ("elsewhere", False)

    moved.post("task", intent="Also here")
    assert neighbour.get("status")["participants"][0]["ambiguous"]
    assert neighbour.level("src/a.py") == "hard"
    assert not moved.post("release", glob="src/")["released"]
    done = moved.post("done")
    assert (done["released"], done["stillIn"]) == ([], [str(repository.path)])
    assert neighbour.level("src/a.py") == "hard"
    assert holder.post("release", glob="src")["released"]
    assert neighbour.level("src/a.py") == "clear"


def test_paths_start_at_the_callers_folder_whatever_its_name(server, repository):
    below = Visitor(server, repository.path / "app/[id]", "below")
    top = Visitor(server, repository.path, "top")
    below.claim("*.tsx")
    assert top.level("app/[id]/page.tsx") == "hard"
    assert top.level(str(repository.path / "app/[id]/new.tsx")) == "hard"
    assert top.level("app/i/page.tsx") == "clear"


def test_bad_input_stores_nothing(server, repository, folder):
    someone, nobody = Visitor(server, repository.path, "someone"), Visitor(server, repository.path)
    assert nobody.refusal("claim", glob="src/**") == "no_identity"
    assert Visitor(server, folder, "someone").refusal("task", intent="x") == "no_repository"
    for glob in ("src/[a", "{a,b", "", "!src", "a\nb", "[z-a]", "x" * 1025):
        assert someone.refusal("claim", glob=glob) == "bad_glob", glob
    assert someone.refusal("claim", glob="../outside") == "outside_repository"
    assert someone.refusal("task", intent=" \x1b ") == "empty_text"
    status = nobody.get("status", full=True)
    assert status["participants"] == status["claims"] == status["activity"] == []


def test_a_disabled_commons_stores_nothing_but_can_be_read_and_left(server, repository):
    someone, reader = Visitor(server, repository.path, "someone"), Visitor(server, repository.path)
    someone.claim("src/")
    assert reader.request("PATCH", "repository", {"disabled": True}).is_success
    assert someone.refusal("claim", glob="app/") == "disabled"
    assert [reader.level(path) for path in ("src/a", "app/a")] == ["hard", "clear"]
    assert someone.post("done")["released"] == ["src/**"]


def test_clones_share_by_origin_and_a_new_origin_keeps_the_commons(server, repository, folder):
    Visitor(server, repository.path, "first").claim("src/")
    repository.git("remote", "add", "origin", f"git@example.com:Team/{folder.name}.git")
    repository.git("clone", "-q", repository.path, clone := folder / "clone")
    repository.git(
        "-C", clone, "remote", "set-url", "origin", f"https://example.com/team/{folder.name}"
    )
    assert Visitor(server, repository.path).level("src/a") == "hard"
    assert Visitor(server, clone).level("src/a") == "elsewhere"

    shutil.rmtree(repository.path / ".git")
    repository.git("init", "-q")
    assert Visitor(server, repository.path).level("src/a") == "clear"


def test_a_first_commit_keeps_the_commons_and_shares_it_with_its_clones(server, repository, folder):
    def git(*words):
        author = "-c", "user.name=Owner", "-c", "user.email=owner@example.com"
        repository.git("-C", folder / "young", *author, *words)

    repository.git("init", "-q", young := folder / "young")
    Visitor(server, young, "first").claim("src/")
    git("commit", "--allow-empty", "-m", str(young))
    assert Visitor(server, young).level("src/a") == "hard"
    git("clone", "-q", young, clone := folder / "clone")
    git("-C", clone, "remote", "remove", "origin")
    assert Visitor(server, clone).level("src/a") == "elsewhere"


def test_facts_are_superseded_or_retired_and_never_lost(server, repository):
    someone = Visitor(server, repository.path, "someone")

    def texts(**query):
        return [fact["text"] for fact in someone.get("facts", **query)["facts"]]

    someone.post("facts", text="Tokens last a day", pin=True, path="src/auth", tags=["Auth"])
    someone.post("facts", text="Use make")
    someone.post("facts", text="Tokens last an hour", update=1)
    someone.post("facts", text="Tabs")
    assert texts() == ["Tokens last an hour", "Tabs", "Use make"]
    for query in ({"tag": "auth"}, {"path": "src/auth/login.py"}, {"words": "HOUR tokens"}):
        assert texts(**query) == ["Tokens last an hour"]
    assert someone.refusal("facts", text="Again", update=1) == "fact_superseded"
    someone.post("facts/4/forget", reason="wrong")
    assert (len(texts()), len(texts(all=True))) == (2, 4)
    someone.post("facts/4/recall")
    assert "Tabs" in texts()
    assert someone.refusal("facts/9/forget", reason="none") == "fact_not_found"


def test_all_of_it_outlives_the_server_until_it_is_purged(new_server):
    server = new_server().start()
    repository = new_repository(server)
    holder, other = (Visitor(server, repository.path, name) for name in ("holder", "other"))
    holder.claim("src/", "why")
    holder.post("post-edit", files=[{"path": "README.md"}])
    holder.post("facts", text="Kept")
    assert len(other.warnings("src/a.py")) == 1

    server.restart()
    assert [other.level(path) for path in ("src/a.py", "README.md")] == ["hard", "soft"]
    assert other.warnings("src/b.py") == []
    assert other.get("facts")["facts"][0]["text"] == "Kept"

    assert holder.request("DELETE", "repository").status_code == 204
    status = other.get("status", full=True)
    assert status["participants"] == status["facts"] == status["activity"] == []
