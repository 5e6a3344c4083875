"""A single session in a worktree, and Land through the API."""

from pathlib import Path

import pytest

from tests.support.crews import Repository, commits, launch, member, refusal
from tests.support.waiting import eventually


def only_worktree(server, repository):
    every = server.api.get("/api/worktrees").json()["worktrees"]
    (found,) = (each for each in every if each["path"].startswith(f"{repository.path}/"))
    return found, f"/api/worktrees/{found['id']}"


def test_a_session_gets_a_worktree_and_its_conflict_back(server):
    repository = Repository(server, {"api/main.py": "old\n"})
    asked = {"cwd": f"{repository.path}/api", "worktree": True}
    for bad, code in (({"agentId": "script"}, "agent_not_found"), ({"cwd": "~"}, "not_a_repo")):
        answer = server.api.post("/api/sessions", json={"agentId": "known"} | asked | bad)
        assert refusal(answer)[1] == code
    assert repository.git("branch") == "* main"

    session = server.launch("known", name="Fix it", prompt=commits("main.py", "theirs"), **asked)
    server.becomes(session, "done")
    worktree, address = only_worktree(server, repository)
    assert worktree["branch"].startswith("conductor/fix-it-")
    assert server.session(session)["cwd"] == f"{worktree['path']}/api"
    assert refusal(server.api.post(f"{address}/hand-back"))[1] == "no_conflict"

    repository.commit({"api/main.py": "ours\n"})
    assert server.api.get(address).json()["conflicts"] == ["api/main.py"]
    assert refusal(server.api.post(f"{address}/land", json={}))[:2] == (409, "conflict")
    assert server.api.post(f"{address}/hand-back").json() == {"outcome": "taken"}
    assert "conflicts with main in: api/main.py" in server.did(session, "prompt")[1]

    repository.git("-C", worktree["path"], "merge", "-q", "-X", "ours", "main")
    Path(worktree["path"], "notes.txt").write_text("loose\n")
    assert [file["path"] for file in server.api.get(address).json()["uncommitted"]] == ["notes.txt"]
    assert server.api.post(f"{address}/commit", json={"message": "Notes"}).status_code == 204
    server.api.post(f"{address}/land", json={"method": "squash"}).raise_for_status()
    assert (repository.path / "api/main.py").read_text() == "theirs\n"
    assert (repository.path / "notes.txt").exists()

    (kept,) = server.api.post(f"{address}/tidy").json()["kept"]
    assert kept["reason"] == "Fix it is running in it."
    server.api.delete(f"/api/sessions/{session}")
    assert server.api.post(f"{address}/tidy").json() == {"removed": [worktree], "kept": []}
    assert refusal(server.api.get(address))[0] == 404


def test_words_meant_for_an_agent_are_not_typed_into_a_plain_shell(server):
    repository = Repository(server)
    run = launch(
        server,
        member("a", commits("README.md", "theirs")[3:], agent="shell"),
        repository=repository,
    )
    _, address = only_worktree(server, repository)
    eventually(lambda: server.api.get(address).json()["commits"])
    repository.commit({"README.md": "ours\n"})
    assert "No agent is running" in refusal(server.api.post(f"{address}/hand-back"))[2]
    server.notify(run.session("a"), "--event", "handoff", "--to", "a", "--message", "touch x")
    eventually(lambda: any("a is a plain shell" in line for line in run.log()))
    assert "Handoff" not in server.screen(run.session("a"))


@pytest.mark.fault(27)
def test_no_new_worktree_lacks_the_env_file_that_worktreeinclude_lists(server):
    repository = Repository(server, {".gitignore": ".env\n*.log\n", ".worktreeinclude": ".env\n"})
    repository.write({".env": "KEY=dummy\n", "build.log": "stays behind"})
    reader = {"agent": "sh", "args": ["cat .env; ls"]}
    run = launch(server, member("a", **reader), member("b", **reader), repository=repository)
    for name in "ab":
        server.ended(session := run.session(name))
        assert server.screen(session).split() == ["KEY=dummy"]
        assert server.session(session)["cwd"] == run.member(name)["worktree"]


@pytest.mark.full
def test_a_worktree_stays_while_another_lands_in_it(server):
    repository = Repository(server)
    cwd = str(repository.path)
    for _ in range(2):
        session = server.launch("known", cwd=cwd, worktree=True)
        cwd = server.session(session)["cwd"]
        server.api.delete(f"/api/sessions/{session}")
    every = server.api.get("/api/worktrees").json()["worktrees"]
    first, second = (each for each in every if each["path"].startswith(f"{repository.path}/"))
    (kept,) = server.api.post(f"/api/worktrees/{first['id']}/tidy").json()["kept"]
    assert second["branch"] in kept["reason"]
    for worktree in (second, first):
        assert server.api.post(f"/api/worktrees/{worktree['id']}/tidy").json()["kept"] == []
