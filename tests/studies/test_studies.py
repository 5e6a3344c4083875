"""The stub harness takes its steps from the task or the focus."""

import json
import sqlite3
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from tests.support.crews import Repository, refusal
from tests.support.trees import fingerprint
from tests.support.waiting import PATIENCE_S, eventually, finished

FAULT = {"file": "app.py", "line": 1, "severity": "high", "title": "It divides by zero"}
REPLY = json.dumps({"findings": [FAULT], "verdicts": [{"finding": 1, "real": True}]})


def start(shell, kind, **body):
    body |= {"projectDir": str(body.get("projectDir", shell.cwd)), "env": shell.env}
    status, answer = shell.server.over_socket("POST", f"/api/{kind}", body)
    assert status == 201, answer
    return answer


def ended(server, kind, study):
    answer = server.api.get(f"/api/{kind}/{study['id']}?wait={PATIENCE_S - 1}").json()
    assert answer["endedAt"], answer
    return answer


def conductor(shell, *arguments, **how):
    return shell.run(*arguments, command=shell.server.command, **how)


def held(server, study):
    """Waits until each agent has said "holding"."""
    for agent in study["agents"]:
        eventually(lambda a=agent: "\nholding" in server.screen(a["sessionId"]))


def test_a_review_sees_uncommitted_work_touches_nothing_and_outlives_the_server(new_shell):
    server = (shell := new_shell()).server.start()
    project = Repository(server, {"app.py": "print(1)\n"})
    project.write({"app.py": "print(1 / 0)\n"})
    before, seen, go = fingerprint(project.path), shell.cwd / "seen", shell.cwd / "go"
    vandalism = "echo x > app.py; git add -A; git branch -D main; git branch ours; git tag ours"
    steps = [f"sh cat *.diff >> {seen}; {vandalism}", "say holding", f"hold {go}", f"say {REPLY}"]
    terms = {"projectDir": project.path, "angles": ["logic", "memory"], "focus": "\n".join(steps)}
    review = start(shell, "reviews", **terms, key="once")
    held(server, review)
    assert server.api.get("/api/commons/repositories").json() == {"repositories": []}
    server.kill()
    go.touch()
    server.start()
    assert start(shell, "reviews", **terms, key="once")["id"] == review["id"]

    code, report, _ = conductor(shell, "review", "--wait", review["id"])
    assert (code, report.count("It divides by zero")) == (0, 1)
    assert "the uncommitted changes" in report
    assert "**High** · `app.py:1` · found by logic, memory\n" in report
    assert seen.read_text().count("+print(1 / 0)") == 4  # two reviewers, two rounds, none twice
    assert fingerprint(project.path) == before
    assert list((server.data / "copies").iterdir()) == []
    assert {server.session(each["sessionId"])["status"] for each in review["agents"]} == {"stopped"}
    [run] = server.api.get("/api/usage").json()["runs"]
    assert (run["id"], run["kind"], run["turns"], run["costUsd"]) == (review["id"], "review", 4, 1)


def test_a_planner_is_in_plan_mode_at_its_greatest_effort(shell):
    code, plan, _ = conductor(shell, "plan", "-", stdin=b"\xef\xbb\xbfargv")
    wanted = {"--permission-mode=plan", "--model=opus", "--effort=max", "--tools=Read,Grep,Glob"}
    assert (code, wanted - set(json.loads(plan))) == (0, set())


@pytest.mark.full
def test_the_command_chooses_angles_and_an_engine_and_shows_a_review_again(shell):
    server, project = shell.server, Repository(shell.server)
    project.write({"app.py": "print(1 / 0)\n"})
    flags = ["--angles", "tests,memory", "--reviewers", "3", "--engine", "codex"]
    code, report, _ = conductor(
        shell, "review", "-d", project.path, *flags, "--focus", f"\nsay {REPLY}"
    )
    (review,) = server.api.get("/api/reviews").json()["reviews"]
    sessions = server.api.get("/api/sessions").json()["sessions"]
    assert [session["agentId"] for session in sessions] == ["codex"] * 3
    assert (code, "found by tests, memory, " in report) == (0, True)
    assert conductor(shell, "review", "--status", review["id"])[:2] == (0, report)


def test_only_its_asker_and_the_owner_reach_a_plan_and_an_abort_ends_it(shell):
    server, plan = shell.server, start(shell, "plans", task="say holding\nhold never")
    held(server, plan)
    token = server.variables(server.sh("read x"))["CONDUCTOR_NOTIFY_TOKEN"]
    assert server.request(token, "GET", "/api/plans").json() == {"plans": []}
    assert server.request(token, "POST", f"/api/plans/{plan['id']}/abort").status_code == 403
    aborted = server.api.post(f"/api/plans/{plan['id']}/abort").json()
    assert (aborted["status"], aborted["plan"], aborted["failures"]) == ("aborted", None, [])


def test_a_planner_whose_copy_is_gone_is_not_resumed(shell):
    server = shell.server
    plan = start(shell, "plans", projectDir=Repository(server).path, task="say the plan")
    [planner] = ended(server, "plans", plan)["agents"]
    error = server.api.post(f"/api/sessions/{planner['sessionId']}/resume").json()["error"]
    assert (error["code"], error["message"].endswith(" is gone.")) == ("cwd_missing", True)
    assert server.session(plan["agents"][0]["sessionId"])["status"] == "stopped"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"reviewers": 21}, "20"),
        ({"reviewers": 0}, "reviewers"),
        ({"timeoutMinutes": 4}, "timeoutMinutes"),
        ({"angles": ["vibes"]}, "security, logic"),
        ({"angles": ["logic", "tests"], "reviewers": 1}, "outnumber"),
        ({"engine": "gemini"}, "kept from writing"),
        ({"engine": "codex", "maxBudgetUsd": 1}, "needs a price"),
        ({"base": "main"}, "not in a git repository"),
        ({"base": "main", "all": True}, "cannot go with"),
        ({"projectDir": "missing"}, "not a directory"),
        ({"projectDir": "/etc"}, "allowedRoots"),
    ],
)
def test_a_review_that_cannot_be_is_refused_and_leaves_nothing(server, folder, body, words):
    before = server.api.get("/api/reviews").json()
    answer = server.api.post("/api/reviews", json={"projectDir": str(folder)} | body)
    assert words in refusal(answer)[2]
    assert server.api.get("/api/reviews").json() == before
    assert server.api.get("/api/sessions").json()["sessions"] == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["review", "--timeout", "2"], "--timeout should be greater than or equal to 5."),
        (["review", "--all", "--base", "main"], "--all cannot go with --base."),
        (["plan", "--list", "Tidy up"], "A task cannot go with --list"),
    ],
)
def test_a_commands_refusal_names_its_flags(server, arguments, words):
    refused = server.run(*arguments)
    assert (refused.returncode, words in refused.stderr) == (1, True), refused


@pytest.mark.full
def test_a_reviewer_that_fails_is_named_and_if_all_do_so_does_the_command(shell):
    review = start(shell, "reviews", reviewers=2, focus=f"say holding\nhold go\nsay {REPLY}")
    held(shell.server, review)
    shell.server.api.delete(f"/api/sessions/{review['agents'][0]['sessionId']}")
    shell.release("go")
    review = ended(shell.server, "reviews", review)
    assert "incomplete\n\n- security: Its turn was cancelled." in review["report"]
    assert (review["status"], review["findings"][0]["foundBy"]) == ("done", ["logic"])

    code, output, errors = conductor(shell, "review", "-n", "1", "--focus", "crash")
    assert (code, output, errors.splitlines()[-1]) == (1, "", "conductor: security: out of cheese")


@pytest.mark.full
def test_a_time_limit_runs_on_while_no_server_does_and_a_half_made_study_is_cleared(new_shell):
    server = (shell := new_shell()).server.start()
    terms = {"task": "say holding\nhold never", "projectDir": Repository(server).path}
    late, unmade = start(shell, "plans", **terms), start(shell, "plans", **terms)
    held(server, late)
    server.kill()
    with closing(sqlite3.connect(server.data / "conductor.db")) as db, db:
        db.execute("UPDATE turns SET started_at = datetime('now', '-31 minutes')")
        starting = "json_set(document, '$.status', 'starting')"
        db.execute(f"UPDATE studies SET document = {starting} WHERE id = ?", (unmade["id"],))
    late = ended(server.start(), "plans", late)
    assert late["status"] == "error"
    assert late["failures"] == ["planner: It was stopped at its time limit of 30 min."]
    assert len(server.api.get("/api/plans").json()["plans"]) == 1
    assert len(server.api.get("/api/sessions").json()["sessions"]) == 1
    assert list((server.data / "copies").iterdir()) == []


@pytest.mark.full
def test_an_agent_gets_twenty_reviewers_and_a_plan_by_mcp(shell):
    asker = shell.server.sh("read x")
    command = StdioServerParameters(
        command=shell.server.command, args=["mcp"], env=shell.inside(asker).env, cwd=shell.cwd
    )

    async def study(client, name, **terms):
        answer = json.loads((await client.call_tool(f"{name}_start", terms)).content[0].text)
        while answer["status"] == "running":
            told = await client.call_tool(f"{name}_status", {"id": answer["id"]})
            answer = json.loads(told.content[0].text)
        return answer

    async def both():
        async with Client(command) as client:
            plan = await study(client, "ultraplan", task="say Step one")
            return plan, await study(client, "ultrareview", reviewers=20, focus=f"say {REPLY}")

    plan, review = finished(both())
    assert plan["plan"] == "Step one"
    assert [agent["status"] for agent in review["agents"]] == ["done"] * 20
    assert "## Findings (1)" in review["report"]
    assert shell.server.session(plan["agents"][0]["sessionId"])["parentId"] == asker
