"""A real Claude Code is told of a conflict, once."""

import json

import pytest

from tests.support.commons import Visitor
from tests.support.crews import Repository
from tests.support.radar import LIST, edit, worktree
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(300)]

WARNING = "Conductor radar: if merged now, your work would conflict with bob (on b) in list.txt"


@pytest.fixture
def server(agent_server):
    """Its project conflicts with a worktree, as soon as someone is at work in the project."""
    server = agent_server()
    repository = Repository(server, {"list.txt": LIST}, server.project)
    other = worktree(repository, "b", "HEAD")
    edit(repository, "line 5", "mine")
    edit(other, "line 5", "theirs")
    Visitor(server, other.path, "bob").post("task", intent="two")
    return server


def times_told(model):
    """In one conversation, and not counting the mock's echo of it."""
    requests = (json.dumps(request).replace("ECHO: Conductor", "") for request in model.requests)
    return max((request.count(WARNING) for request in requests), default=0)


def test_at_rest_it_is_typed(server, model):
    session = server.launch("claude", yolo=True)
    eventually(lambda: times_told(model))
    server.becomes(session, "done")
    server.submit(session, "WRITE one.txt one")
    eventually((server.project / "one.txt").exists)
    server.becomes(session, "done")
    assert times_told(model) == 1


def test_at_work_its_edit_hook_brings_it(server, model):
    session = server.launch("claude", yolo=True, prompt="RUN sleep 3;; WRITE one.txt one")
    eventually((server.project / "one.txt").exists)
    server.becomes(session, "done")
    assert times_told(model) == 1
    server.submit(session, "SAY the end")
    eventually(lambda: "SAY the end" in json.dumps(model.requests))
    assert times_told(model) == 1
    assert not [entry for entry in server.entries(session, "input") if entry.get("by") == "Radar"]
