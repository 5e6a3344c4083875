"""Changes and commits over a viewer's connection, and at /api/sessions/{id}/changes."""

import os
from types import SimpleNamespace

import pytest

from tests.support import crews
from tests.support.crews import Repository, member, refusal
from tests.support.files import Files


@pytest.fixture
def repository(server):
    return Repository(server, {"README.md": "Hello\n", ".env": "KEY=1\n"})


def subjects(server, session):
    log = Files(server.view(session)).ask("log", fresh=True)
    return [commit["subject"] for commit in log["commits"]]


@pytest.mark.parametrize("kind", ["server", "hosted"])
def test_an_owner_and_a_guest_review_the_work(server, hosts, repository, kind):
    earlier = repository.git("rev-parse", "HEAD")
    repository.commit({"README.md": "Base\n"})
    base = repository.git("rev-parse", "HEAD")
    script = "echo One > README.md; echo KEY=2 > .env; git commit -qam 'At once'; echo READY; cat"
    if kind == "hosted":
        near = SimpleNamespace(**vars(server) | {"project": repository.path})
        session = hosts(near, server.url, "sh", "-c", script, token=server.token).session
    else:
        session = server.sh(script, cwd=str(repository.path))
    server.shows(session, "READY")
    token = server.link(session)["token"]
    owner, guest = Files(server.view(session)), Files(server.view(session, token))
    repository.write({"README.md": "Stashed\n"})
    stash = repository.git("stash", "create")
    repository.write({"README.md": "One\nTwo\n", ".env": "KEY=3\n", "caf\udce9": "x\n"})

    head, status = repository.git("rev-parse", "HEAD"), owner.ask("status", fresh=True)
    assert (status["repository"], status["branch"], status["base"]) == (True, "main", head)
    assert (status["total"], status["added"], status["removed"]) == (3, 3, 1)
    status = guest.ask("status")
    assert [file["path"] for file in status["files"]] == ["README.md", "caf\udce9"]
    assert (status["total"], status["added"], status["removed"]) == (2, 2, 0)
    route = f"/api/sessions/{session}/changes"
    assert server.api.get(route).json()["total"] == 3
    assert server.request(token, "GET", route).json()["files"] == [
        {"path": "README.md", "status": "M", "added": 1, "removed": 0, "from": None},
        {"path": "caf\ufffd", "status": "A", "added": 1, "removed": 0, "from": None},
    ]

    (commit,) = guest.ask("log")["commits"]
    assert commit.items() >= {"id": head, "subject": "At once", "author": "Owner"}.items()
    assert owner.ask("commit", id=head)["total"] == 2
    commit = guest.ask("commit", id=head)
    assert (commit["message"], commit["parent"], commit["total"]) == ("At once", base, 1)
    sides = [guest.ask("show", path="README.md", revision=each)["body"] for each in (base, head)]
    assert sides == [b"Base\n", b"One\n"]
    assert guest.ask("show", path="caf\udce9", revision=head)["kind"] == "absent"

    assert owner.ask("show", path=".env", revision=earlier)["body"] == b"KEY=1\n"
    assert guest.refusal("show", path=".env", revision=head)["code"] == "file_denied"
    beyond = [guest.send("show", path="README.md", revision=each) for each in (earlier, stash)]
    beyond += [guest.send("commit", id=each) for each in (base, stash)]
    assert {guest.answer(number)["error"]["code"] for number in beyond} == {"view_only"}
    assert owner.refusal("show", path="README.md", revision="HEAD")["code"] == "bad_revision"


def test_a_folder_that_cannot_be_listed_says_why(server, folder, repository):
    session = server.sh("cat", cwd=str(folder))
    files, route = Files(server.view(session)), f"/api/sessions/{session}/changes"
    status = files.ask("status")
    assert (status["repository"], status["files"]) == (False, [])
    assert "not in a git repository" in status["note"]
    assert files.ask("log")["commits"] == server.api.get(route).json()["files"] == []
    assert server.request(None, "GET", route).status_code == 401

    repository.git("init", "-q", str(folder))
    os.mkfifo(folder / ".gitignore")
    status = files.ask("status", fresh=True)
    assert (status["repository"], status["listed"]) == (True, False)
    assert refusal(server.api.get(route)) == (503, "git_failed", status["note"])

    (folder / ".git/config").write_text("[broken\n")
    guest = Files(server.view(session, server.link(session)["token"]))
    assert "bad config line 1" in files.ask("status", fresh=True)["note"]
    assert guest.ask("status")["note"] == "git rev-parse failed."


def test_a_resumed_session_keeps_its_predecessors_commits(server, repository):
    first = server.sh("git commit -qm Work --allow-empty", cwd=str(repository.path))
    server.ended(first)
    second = server.api.post(f"/api/sessions/{first}/resume").json()["id"]
    server.ended(second)
    assert subjects(server, second) == ["Work", "Work"]


def test_a_member_that_starts_late_has_the_commits_of_the_whole_run(server, repository):
    members = member("early", agent="sh", args=["cat"]), member("late", manual=True)
    run = crews.launch(server, *members, cwd=str(repository.path), isolation="shared")
    repository.commit({"a": "1\n"}, "By the first")
    run.post("members/late/start").raise_for_status()
    assert subjects(server, run.session("late")) == ["By the first"]


def test_a_member_in_a_worktree_has_the_commits_since_its_base(server, repository):
    script = "git commit -qm Mine --allow-empty; echo READY; cat"
    run = crews.launch(server, member("a", agent="sh", args=[script]), repository=repository)
    server.shows(session := run.session("a"), "READY")
    repository.commit({"a": "1\n"}, "On main")
    assert subjects(server, session) == ["Mine"]
