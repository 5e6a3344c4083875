"""The ways in which an ended member or run goes on."""

from pathlib import Path

import pytest

from tests.support.crews import (
    Repository,
    Run,
    commits,
    launch,
    member,
    prompted,
    refusal,
    report,
    save,
)
from tests.support.waiting import eventually


def arguments(run, name):
    run.prompts(name)
    return run.server.did(run.session(name), "arguments")[0]


def test_a_member_resumes_in_place_and_reopens_its_run(server):
    members = member("lead", "plan"), member("fresh", "plan", agent="unknown"), member("other")
    run = launch(server, *members, repository=Repository(server))
    before = run.done("lead")
    conversation = arguments(run, "lead")[1]
    report(server, before["sessionId"], usage={"inputTokens": 100, "costUsd": 0.5})
    report(server, run.session("other"), usage={"inputTokens": 7})
    eventually(lambda: run.get()["usage"] == {"inputTokens": 107, "costUsd": 0.5})
    assert refusal(run.post("members/lead/resume"))[1] == "already_resumed"
    run.done("fresh")
    run.post("stop")

    resumed = server.api.post(f"/api/sessions/{before['sessionId']}/resume").json()
    assert (resumed["resumedFrom"], resumed["cwd"]) == (before["sessionId"], before["worktree"])
    assert resumed["id"] == run.session("lead")
    assert server.variables(resumed["id"])["CONDUCTOR_RUN"] == run.id
    assert arguments(run, "lead") == ["--resume", conversation]
    assert run.get()["status"] == "running"
    assert [each["status"] for each in run.get()["members"]] == ["running", "ended", "ended"]
    report(server, resumed["id"], usage={"inputTokens": 130})
    eventually(lambda: run.member("lead")["usage"] == {"inputTokens": 130, "costUsd": 0.5})

    report(server, resumed["id"], event="handoff", to="fresh", message="kept for you")
    eventually(lambda: run.get()["handoffs"])
    run.post("members/fresh/resume")
    assert prompted(run, "fresh", 2) == ["plan", "Handoff from lead: kept for you"]
    assert run.prompts("lead") == []
    assert run.post("stop").json()["status"] == "stopped"


def test_a_new_run_continues_the_conversations_that_it_can(server):
    repository = Repository(server)
    lead = member("lead", commits("plan.txt", "plan"))
    merges = "sh git merge -q crew/$CONDUCTOR_RUN/lead"
    crew = save(server, lead, member("idle", manual=True), repository=repository)
    old = Run(
        server, server.api.post(f"/api/crews/{crew}/launch", json={"name": "v1"}).json()["id"]
    )
    before = old.done("lead")
    conversation = arguments(old, "lead")[1]
    old.post("members", **member("next", merges, after="idle"))
    assert refusal(old.post("resume"))[1] == "still_running"
    old.post("stop")

    new = Run(server, old.post("resume").json()["id"])
    assert (new.get()["resumedFrom"], old.get()["resumedAs"]) == (old.id, new.id)
    assert new.get()["name"] == "v1"
    assert arguments(new, "lead") == ["--resume", conversation]
    now = new.member("lead")
    assert (now["worktree"], now["branch"]) == (before["worktree"], before["branch"])
    assert now["doneAt"] is None
    for action in ("resume", "members/lead/resume"):
        assert new.id in refusal(old.post(action))[2]

    new.post("members/next/start")
    assert Path(new.done("next")["worktree"], "plan.txt").read_text() == "plan\n"
    assert new.prompts("lead") == []


@pytest.mark.full
def test_a_new_run_makes_a_tidied_worktree_again(server):
    repository = Repository(server)
    merges = "sh git merge -q crew/$CONDUCTOR_RUN/lead && touch merged"
    old = launch(server, member("lead", "plan"), repository=repository)
    old.done("lead")
    old.post(
        "members",
        **member("check", manual=True),
    )
    old.post("members", **member("next", merges, after="check"))
    old.post("stop")
    assert len(old.post("tidy").json()["removed"]) == 1

    new = Run(server, old.post("resume").json()["id"])
    assert Path(new.member("lead")["worktree"], "README.md").exists()
    new.post("members/next/start")
    assert Path(new.done("next")["worktree"], "merged").exists()
