"""A crew from its launch to its end, with the stub agent."""

from pathlib import Path

from tests.support.crews import Repository, commits, hands_off, launch, member
from tests.support.waiting import eventually


def test_a_crew_works_in_worktrees_and_its_work_lands(server):
    repository = Repository(server)
    follow = f"sh git merge -q crew/$CONDUCTOR_RUN/lead && {hands_off('lead', 'plan read')}"
    run = launch(
        server,
        member("lead", commits("plan.txt", "$GOAL")),
        member("builder", follow, after="lead"),
        repository=repository,
        goal="users",
    )
    lead, builder = run.done("lead"), run.done("builder")
    assert lead["branch"] == f"crew/{run.id}/lead"
    assert (
        Path(builder["worktree"]) == repository.path / ".conductor/worktrees" / run.id / "builder"
    )
    assert Path(builder["worktree"], "plan.txt").read_text() == "users\n"
    assert builder["startedAt"] >= lead["doneAt"]
    eventually(lambda: run.get()["handoffs"][0]["deliveredAt"])
    eventually(lambda: len(run.prompts("lead")) == 2)
    assert run.prompts("lead") == [commits("plan.txt", "users"), "Handoff from builder: plan read"]
    assert run.prompts("builder") == [follow]
    assert repository.git("status", "--porcelain") == ""

    stopped = run.post("stop").json()
    assert [stopped["status"], *(each["ending"] for each in stopped["members"])] == ["stopped"] * 3
    assert not server.keepers()

    address = f"/api/worktrees/{builder['worktreeId']}"
    preview = server.api.get(address).json()
    assert [(file["path"], file["added"]) for file in preview["files"]] == [("plan.txt", 1)]
    landed = server.api.post(f"{address}/land", json={"tip": preview["tip"]})
    assert landed.json() == {"commit": repository.git("rev-parse", "HEAD")}
    assert (repository.path / "plan.txt").read_text() == "users\n"
    assert len(run.post("tidy").json()["removed"]) == 2
    assert repository.git("branch", "--format=%(refname:short)") == "main"
