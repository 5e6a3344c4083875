"""Our own sessions in the commons, and the warnings that an editor gets."""

import pytest

from tests.support.commons import Visitor, new_repository, worktree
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
