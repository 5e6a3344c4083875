"""Our own sessions in the commons, and the warnings that an editor gets."""

import pytest

from tests.support.commons import Visitor, new_repository, worktree
from tests.support.files import Files
from tests.support.waiting import eventually


@pytest.fixture
def repository(server):
    return new_repository(server, {"src/a.py": ""})


def inside(server, session, cwd, name="", **who):
    return Visitor(server, cwd, name, server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"], **who)


def test_a_session_joins_its_files_are_its_activity_and_its_claims_end_with_it(server, repository):
    onlooker = Visitor(server, repository.path)
    session = server.shell(cwd=str(repository.path), name="builder")
    eventually(lambda: onlooker.others() == ["builder"])

    edited = str(repository.path / "src/a.py")
    server.notify(session, "--event", "file", "--op", "edit", "--path", edited)
    eventually(lambda: onlooker.level("src/a.py") == "soft")
    inside(server, session, repository.path).claim("docs/")
    assert onlooker.level("docs/x.md") == "hard"

    server.api.delete(f"/api/sessions/{session}")
    eventually(lambda: onlooker.others() == [])
    assert [onlooker.level(path) for path in ("docs/x.md", "src/a.py")] == ["clear", "clear"]


def test_a_save_in_the_editor_is_an_edit(server, repository):
    files = Files(server.view(server.shell(cwd=str(repository.path))))
    files.ask(
        "save", b"new", path="src/a.py", version=files.ask("read", path="src/a.py")["version"]
    )
    onlooker = Visitor(server, repository.path)
    entries = eventually(lambda: onlooker.get("activity", path="src/a.py")["activity"])
    assert {entry["kind"] for entry in entries} == {"edit"}


def test_a_session_is_one_participant_however_it_is_identified(server, repository):
    session = server.shell(cwd=str(repository.path), name="builder")
    inside(server, session, repository.path, harnessSession="thread-1").claim("a")
    inside(server, session, repository.path, "my-name").claim("b")
    inside(server, session, repository.path, terminal="pts/9@1").claim("c")
    Visitor(server, repository.path, harnessSession="thread-1").claim("d")
    Visitor(server, repository.path, conductorSession=session).claim("e")
    Visitor(server, repository.path, "my-name").claim("f")
    status = Visitor(server, repository.path).get("status")
    assert [someone["sessionId"] for someone in status["participants"]] == [session]
    assert len(status["claims"]) == 6

    assert inside(server, session, repository.path, "a-second-name").claim("a") == "hard"


def test_a_sessions_token_reaches_only_its_own_commons_and_its_own_name(server, repository):
    session, other = (server.shell(cwd=str(repository.path)) for _ in range(2))
    foreign = new_repository(server)
    assert inside(server, session, foreign.path).request("GET", "status").status_code == 403
    assert inside(server, session, repository.path, other).refusal("done") == "forbidden"
    assert inside(server, session, worktree(repository)).claim("src/") == "clear"


def test_an_editor_is_told_once_of_each_claim_with_who_and_why(server, repository):
    holder, editor = (Visitor(server, repository.path, name) for name in ("holder", "editor"))
    holder.post("task", intent="Rework storage")
    holder.claim("src/", "moving the files")
    assert editor.warnings("README.md") == editor.warnings("/elsewhere/notes.txt") == []
    (warning,) = editor.warnings("src/a.py")
    for words in ("src/a.py", "holder", '"moving the files"', '"Rework storage"'):
        assert words in warning
    holder.claim("src/", "still at it")
    assert editor.warnings("src/a.py") == editor.warnings("src/b.py") == []

    holder.claim("docs/")
    (late,) = editor.post("post-edit", files=[{"path": "docs/a.md"}])["notices"]
    assert "have edited docs/a.md" in late
    assert "worked on" in holder.warnings("docs/a.md")[0]


def test_a_conversation_that_began_elsewhere_brings_its_claims_along(server, repository):
    earlier = Visitor(server, repository.path, harnessSession="thread-2")
    earlier.post("task", intent="Rework storage")
    earlier.claim("src/")
    session = server.shell(cwd=str(repository.path), name="builder")
    resumed = inside(server, session, repository.path, harnessSession="thread-2")
    assert resumed.warnings("src/a.py") == []
    (claim,) = Visitor(server, repository.path).get("status")["claims"]
    assert [claim["participant"][each] for each in ("name", "task")] == [
        "builder",
        "Rework storage",
    ]
    assert resumed.post("release", glob="src/")["released"]


def test_a_running_session_joins_a_commons_that_is_enabled_or_purged(server, repository):
    onlooker = Visitor(server, repository.path)
    onlooker.request("PATCH", "repository", {"disabled": True})
    server.shell(cwd=str(repository.path), name="builder")
    assert onlooker.others() == []
    onlooker.request("PATCH", "repository", {"disabled": False})
    eventually(lambda: onlooker.others() == ["builder"])

    there = worktree(repository)
    server.shell(cwd=str(there), name="homeless")
    eventually(lambda: onlooker.others() == ["builder", "homeless"])
    repository.git("worktree", "remove", "--force", there)
    assert onlooker.request("DELETE", "repository").status_code == 204
    assert onlooker.others() == ["builder"]


@pytest.mark.full
def test_claims_follow_a_rename_and_a_resumed_agent_hears_that_they_have_ended(server, repository):
    onlooker = Visitor(server, repository.path)
    session = server.agent(cwd=str(repository.path), name="builder")
    inside(server, session, repository.path).claim("src/")
    server.api.patch(f"/api/sessions/{session}", json={"name": "mason"}).raise_for_status()
    eventually(lambda: onlooker.others() == ["mason"])
    assert "which mason claimed" in Visitor(server, repository.path, "x").warnings("src/a.py")[0]

    server.submit(session, "hello")
    server.api.delete(f"/api/sessions/{session}")
    server.ended(session)
    heir = server.api.post(f"/api/sessions/{session}/resume").raise_for_status().json()["id"]
    resumed = inside(server, heir, repository.path)
    (notice,) = eventually(lambda: resumed.get("status")["notices"])
    assert "so did your claims: src/**." in notice
    assert (onlooker.level("src/a.py"), resumed.get("status")["notices"]) == ("clear", [])


@pytest.mark.full
def test_a_session_that_is_taken_over_is_the_same_participant(server, repository, shell):
    onlooker, shell.cwd = Visitor(server, repository.path), repository.path
    shell.answer(name := shell.spawn("say hello"))
    session = shell.child(name)["sessionId"]
    Visitor(server, repository.path, conductorSession=session).claim("src/")
    server.api.post(f"/api/headless/{session}/take-over").raise_for_status()
    server.shows(session, "Stub agent")
    assert inside(server, session, repository.path).level("src/a.py") == "clear"
    assert (onlooker.others(), onlooker.level("src/a.py")) == ([name], "hard")
    shell.session("hand-back", name)
    assert (onlooker.others(), onlooker.level("src/a.py")) == ([name], "hard")
