"""A crew from its launch to its end, with the stub agent."""

from pathlib import Path

import pytest

from tests.support.crews import (
    Repository,
    commits,
    hands_off,
    launch,
    logged,
    member,
    prompted,
    refusal,
    report,
)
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
    handoff = "Handoff from builder: plan read"
    assert prompted(run, "lead", 2) == [commits("plan.txt", "users"), handoff]
    assert run.prompts("builder") == [follow]
    assert [entry["by"] for entry in server.entries(run.session("builder"), "input")] == ["Crew"]
    assert repository.git("status", "--porcelain") == ""

    assert refusal(run.post("tidy"))[1] == "still_running"
    stopped = run.post("stop").json()
    assert [stopped["status"], *(each["ending"] for each in stopped["members"])] == ["stopped"] * 3
    eventually(lambda: not server.keepers())

    address = f"/api/worktrees/{builder['worktreeId']}"
    preview = server.api.get(address).json()
    assert [(file["path"], file["added"]) for file in preview["files"]] == [("plan.txt", 1)]
    landed = server.api.post(f"{address}/land", json={"tip": preview["tip"]})
    assert landed.json() == {"commit": repository.git("rev-parse", "HEAD")}
    assert (repository.path / "plan.txt").read_text() == "users\n"
    assert len(run.post("tidy").json()["removed"]) == 2
    assert repository.git("branch", "--format=%(refname:short)") == "main"


def test_members_start_by_their_rules_and_know_their_run(server):
    run = launch(
        server,
        member("lead", "work on\n$GOAL"),
        member("next", "follow", after="lead"),
        member("docs", "write", manual=True),
        member("never", manual=True),
        goal="the\tapi",
        yolo=True,
    )
    assert prompted(run, "lead", 1) == ["work on the api"]
    run.until("lead", lambda lead: lead["attention"] == "working")
    assert [each["status"] for each in run.get()["members"]] == ["running", *["pending"] * 3]
    assert refusal(run.post("members/docs/resume"))[1] == "not_started"

    assert run.post("members/docs/start").status_code == 200
    assert refusal(run.post("members/docs/start"))[1] == "already_started"
    assert refusal(run.post("members/nobody/start"))[:2] == (404, "member_not_found")
    assert server.variables(run.session("docs")).items() >= {
        ("CONDUCTOR_CREW", "team"),
        ("CONDUCTOR_RUN", run.id),
        ("CONDUCTOR_MEMBER", "docs"),
        ("GOAL", "the\tapi"),
        ("STUB_YOLO", "1"),
        ("PWD", str(server.project)),
    }
    run.done("docs")
    assert run.member("next")["status"] == "pending"
    server.release()
    assert prompted(run, "next", 1) == ["follow"]

    stopped = run.post("stop").json()
    assert [each["ending"] for each in stopped["members"]] == [*["stopped"] * 3, "not_started"]
    assert run.post("stop").json()["endedAt"] == stopped["endedAt"]


@pytest.mark.fault(23)
def test_done_while_a_background_task_works_starts_nobody(server):
    run = launch(server, member("lead", "linger"), member("next", after="lead"))
    lead = run.session("lead")
    first = server.shows(lead, "esc to interrupt")
    shown_at = float(first.rpartition("\n")[2].split()[0])  # the stub's clock
    eventually(lambda: float(server.screen(lead).split()[-4]) > shown_at + 1)
    assert (run.member("lead")["doneAt"], run.member("next")["status"]) == (None, "pending")
    server.release()
    run.session("next")


def test_a_member_that_is_asked_for_trust_is_held(server):
    run = launch(server, member("lead", "plan", args=["--trust"]), member("next", after="lead"))
    lead = run.session("lead")
    question = server.question(lead, "Trust this folder?")
    logged(run, "Its prompt is held until this is answered: Trust this folder?")
    assert run.member("lead")["attention"] == "needs_input"
    assert (server.did(lead, "key"), server.did(lead, "answer")) == ([], [])
    assert server.answer(lead, question, "Yes") == "ok"
    run.session("next")
    assert run.prompts("lead") == ["plan"]
    assert len(logged(run, "Its prompt is held")) == 1


def test_handoffs_wait_for_a_question_and_the_oldest_give_way(server):
    run = launch(server, member("core"), member("tests", "run make"), member("docs", manual=True))
    core, tests = run.session("core"), run.session("tests")
    question = server.question(tests, "make")
    for number in range(11):
        report(server, core, event="handoff", to="tests", message=f"part\n{number}")
    report(server, core, event="handoff", to="docs", message="early")
    report(server, core, event="handoff", to="nobody", message="astray")
    logged(run, 'Handoff not delivered, since "nobody" is not in this run: astray')
    assert "Handoff not delivered, since docs has not started: early" in run.log()
    assert "Handoff dropped, since 10 newer ones wait for tests: part 0" in run.log()
    assert (server.did(tests, "key"), server.did(tests, "answer")) == ([], [])

    server.answer(tests, question, "Yes")
    assert prompted(run, "tests", 11)[1:] == [f"Handoff from core: part {n}" for n in range(1, 11)]
    eventually(lambda: all(each["deliveredAt"] for each in run.get()["handoffs"]))


def test_a_broadcast_skips_those_who_ask_or_do_not_run(server):
    members = member("a"), member("b"), member("asks", "run make"), member("docs", manual=True)
    run = launch(server, *members)
    server.question(run.session("asks"), "make")
    told = run.post("broadcast", text="commit\nnow", members=["A", "asks", "docs"]).json()
    assert [tuple(each.values()) for each in told["results"]] == [
        ("a", "taken", ""),
        ("asks", "skipped", "it waits for an answer"),
        ("docs", "skipped", "it is not running"),
    ]
    assert (run.prompts("a"), run.prompts("b")) == (["commit now"], [])
    assert server.entries(run.session("a"), "input")[0]["by"]
    assert server.did(run.session("asks"), "key") == []
    assert refusal(run.post("broadcast", text="é" * 2049))[:2] == (413, "line_too_long")
    assert refusal(run.post("broadcast", text=" \n"))[1] == "empty_prompt"
    assert refusal(run.post("broadcast", text="hi", members=["c"]))[1] == "member_not_found"


def test_an_added_member_joins_the_run_and_not_the_crew(server):
    run = launch(server, member("lead", "plan"), repository=Repository(server), goal="users")
    run.done("lead")
    added = run.post("members", **member("late", "check $GOAL", after="lead"))
    assert added.json()["members"][1]["branch"] == f"crew/{run.id}/late"
    assert prompted(run, "late", 1) == ["check users"]
    assert len(server.api.get("/api/crews/team").json()["members"]) == 1

    for given, words in (
        (member("Lead"), "is another member's too"),
        (member("a b"), "becomes a branch's name"),
        (member("x", after="x"), "cycle"),
        (member("x", agent="amp"), '"agentId"'),
    ):
        assert words in refusal(run.post("members", **given))[2]
    for number in range(10):
        assert run.post("members", **member(f"m{number}", manual=True)).status_code == 201
    assert "at most 12 members" in refusal(run.post("members", **member("x")))[2]
    run.post("stop")
    assert refusal(run.post("members", **member("x")))[1] == "run_ended"


def test_a_run_ends_as_its_members_do(server):
    finished = launch(server, member("a", "quit"))
    failed = launch(server, member("a", agent="sh", args=["exit 3"]), member("b", after="a"))
    eventually(lambda: finished.get()["endedAt"] and failed.get()["endedAt"])
    assert (finished.get()["status"], failed.get()["status"]) == ("finished", "failed")
    assert "3" in failed.member("a")["error"]
    assert failed.member("b")["sessionId"] is None


def test_a_set_up_command_runs_first_in_each_worktree(server):
    repository = Repository(server, {"api/main.py": ""})
    setup = "echo installing in $PWD; until [ -e ~/project/go ]; do sleep 0.05; done; "
    setup += "[ $CONDUCTOR_MEMBER = good ] || [ -e mended ] || exit 7; echo once >> ready"
    members = member("good", "sh cp ready seen"), member("bad", "plan")
    run = launch(server, *members, repository=repository, cwd=f"{repository.path}/api", setup=setup)
    good, bad = (Path(run.member(name)["worktree"], "api") for name in ("good", "bad"))
    server.shows(run.session("good"), "installing in /")
    server.release()
    run.done("good")
    assert (good / "seen").read_text() == "once\n"
    failed = run.until("bad", lambda found: found["ending"])
    assert (failed["ending"], failed["error"]) == (
        "failed",
        "The set-up command failed with code 7",
    )
    assert "installing in /" in server.screen(failed["sessionId"])

    (bad / "mended").touch()
    server.api.delete(f"/api/sessions/{run.session('good')}")
    for name in ("good", "bad"):
        assert run.post(f"members/{name}/resume").status_code == 200
    assert prompted(run, "bad", 1) == ["plan"]
    server.shows(run.session("good"), "Stub agent")
    assert (good / "ready").read_text() == (bad / "ready").read_text() == "once\n"
