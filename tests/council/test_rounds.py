"""Councils at work, from their start to their end."""

import random
import shutil
import time

import httpx
import pytest

from tests.support.conclave import stub_harnesses
from tests.support.councils import NO, YES, Council
from tests.support.crews import Repository
from tests.support.waiting import eventually


@pytest.fixture
def repository(server):
    return Repository(server)


def plans(name):
    return f"printf '# {name}\\n- [ ] {name}.txt\\n' > plan.md; {YES}"


def works(name):
    tick = f"sed -i.old 's/. . {name}.txt/[x] {name}.txt/' plan.md; rm plan.md.old"
    return f"echo {name} > {name}.txt; {tick}; mkdir -p reviews; echo APPROVE > reviews/{name}.md"


def test_a_council_plans_works_agrees_and_is_accepted(server, repository):
    council = Council(
        server,
        repository,
        a=[f"wait_for go; {plans('a')}", f"{works('a')}; {YES}", YES],
        b=[plans("b"), f"{works('b')}; git add .; git commit -qm Mine; {NO}", YES],
    ).start()
    eventually(council.votes, "the vote of b, while a still works")
    assert council.post("inject", message="Mind the gap")["messages"][0]["round"] is None
    council.release("go")

    ended = council.ended()
    assert (ended["status"], ended["round"], ended["held"]) == ("consensus", 3, "")
    assert [vote for vote, _ in council.votes().values()] == ["YES"] * 3 + ["NO"] + ["YES"] * 2
    assert ended["usage"] == {"costUsd": 1.5}
    assert ["Mind the gap" in prompt for prompt in council.prompts("b")] == [False, True, False]
    assert "b voted no." in council.prompts("a")[2]
    assert (repository.path / "b.txt").read_text() == "b\n"

    review = council.get("/review")
    assert review["planContent"] == "# a\n- [x] a.txt\n\n# b\n- [x] b.txt\n"
    assert [(file["path"], file["added"]) for file in review["changedFiles"]] == [
        *(("a.txt", 1), ("b.txt", 1), ("plan.md", 5), ("reviews/a.md", 1), ("reviews/b.md", 1))
    ]
    assert (len(review["branches"]), len(review["worktrees"]), review["unmerged"]) == (3, 2, {})
    assert review["reviews"][0] == {"path": "reviews/a.md", "content": "APPROVE\n"}

    accepted = council.post("accept")
    assert (accepted["status"], accepted["kept"]) == ("accepted", [])
    assert repository.git("ls-files").split() == ["README.md", "a.txt", "b.txt"]
    assert repository.git("branch", "--format=%(refname:short)") == "main"
    assert repository.git("status", "--porcelain") == ""
    assert not (repository.path / ".conductor").exists()
    first = accepted["agents"][0]["sessionId"]
    assert server.session(first)["status"] == "stopped"
    assert "The council was accepted." in server.api.get("/events").text
    assert council.get("/review")["changedFiles"] == review["changedFiles"]
    transcript = server.api.get(f"/api/councils/{council.id}/transcript").text
    assert "## Round 2\n\n### Message from" in transcript
    assert "### b: NO" in transcript
    assert council.post("resume")["code"] == "council_accepted"

    runs = server.api.get("/api/usage").json()["runs"]
    (line,) = (run for run in runs if run["id"] == council.id)
    assert (line["kind"], line["name"], line["turns"]) == ("council", "Do the work", 6)
    assert line["costUsd"] == 1.5


@pytest.mark.full
def test_one_that_fails_times_out_or_quotes_counts_as_no(server, repository):
    terms = {"maxRounds": 1, "agentTimeoutMs": 4000}
    council = Council(
        server,
        repository,
        terms,
        fails=[YES],
        dawdles=["echo half > half.txt; wait_for ever"],
        quotes=["echo 'I am to end with [CONSENSUS: YES]'"],
    )
    council.body["agents"][0]["persona"] += "\nfail\n"
    assert council.start().ended()["status"] == "max_rounds"
    assert council.votes() == {
        (1, "fails"): ("NO", "the model refused"),
        (1, "dawdles"): ("NO", "It was stopped at its time limit of 4 s."),
        (1, "quotes"): ("NO", "It only quoted the wording of a vote."),
    }
    assert council.get("/review")["unmerged"] == {"dawdles": "Uncommitted: half.txt."}
    assert council.post("inject", message="Hello")["code"] == "council_ended"


@pytest.mark.full
def test_the_limits_on_steps_and_spend(server, repository):
    busy = Council(server, repository, {"maxRounds": 1, "maxTurnsPerAgent": 1}, a=["true"])
    busy.body["agents"][0] |= {"engine": "codex", "persona": "\nsh true\nsh true\nhold ever\n"}
    busy.start().ended()
    assert "its limit of 1 tool calls" in busy.votes()[1, "a"][1]

    dear = Council(server, repository, {"maxBudgetUsd": 0.5}, a=[NO, NO, YES]).start()
    ended = dear.ended()
    assert (ended["status"], ended["round"]) == ("error", 2)
    assert "a has spent $0.50" in ended["failure"]
    assert dear.post("resume")["code"] == "budget_spent"
    dear.post("resume", maxBudgetUsd=1)
    assert dear.ended()["status"] == "consensus"


@pytest.mark.full
def test_abort_stops_the_turns_and_resume_goes_on_in_the_same_conversation(server, repository):
    council = Council(server, repository, a=[YES, "echo a > a.txt; wait_for ever", YES]).start()
    eventually((council.worktree("a") / "a.txt").exists)
    assert council.post("accept")["code"] == "council_running"
    aborted = council.post("abort")
    assert (aborted["status"], aborted["step"]) == ("aborted", None)
    assert server.session(aborted["agents"][0]["sessionId"])["status"] == "stopped"
    assert council.votes()[2, "a"] == ("NO", "Its turn was cancelled.")

    council.post("resume")
    assert council.ended()["status"] == "consensus"
    assert len(council.prompts("a")) == 3
    assert (repository.path / "a.txt").exists()


@pytest.mark.full
def test_a_session_and_a_worktree_that_were_removed_are_made_again(new_server, tmp_path):
    server = new_server(env={"PATH": f"{stub_harnesses(tmp_path / 'stubs')}:/usr/bin:/bin"}).start()
    council = Council(server, Repository(server), {"maxRounds": 1}, a=[plans("a"), "cat plan.md"])
    (session,) = (agent["sessionId"] for agent in council.start().ended()["agents"])
    for _ in ("stop", "remove"):
        server.api.delete(f"/api/sessions/{session}")
    shutil.rmtree(council.worktree("a"))
    council.post("resume")
    assert council.ended()["responses"][-1]["text"] == "# a\n- [ ] a.txt"


@pytest.mark.full
def test_the_charter_is_read_again_for_each_round(new_server):
    server = new_server().start()
    council = Council(server, Repository(server), a=[f"wait_for go; {YES}", YES]).start()
    council.begins("a", 1)
    (charter := server.data / "council-charter.md").write_bytes(b"\xe9")
    council.release("go")
    assert "council-charter.md is not UTF-8" in council.ended()["failure"]
    charter.write_text("Be brief, {{name}}.\n{{persona}}")
    council.post("resume")
    assert council.ended()["status"] == "consensus"
    assert ["Be brief, a." in prompt for prompt in council.prompts("a")] == [False, True]


@pytest.mark.full
def test_a_kill_while_it_is_being_accepted(new_server):
    server = new_server().start()
    repository = Repository(server)
    work = [plans("a"), f"{works('a')}; {YES}"]
    council = Council(server, repository, {"hold": True}, a=work).start()
    council.ended()
    hook = repository.path / ".git/hooks/post-merge"
    hook.write_text(f"#!/bin/sh\nrm $0; kill -9 {server.process.pid}\n")
    hook.chmod(0o755)
    with pytest.raises(httpx.TransportError):
        council.post("accept")
    server.wait()
    server.start()
    eventually(lambda: (c := council.get())["status"] == "accepted" and not c["step"])
    assert repository.git("ls-files").split() == ["README.md", "a.txt"]
    assert repository.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.full
def test_a_rejection_is_committed_to_the_plan_and_heard_in_the_next_round(server, repository):
    council = Council(server, repository, a=[plans("a"), YES]).start()
    council.ended()
    for _ in range(2):
        assert council.post("reject", feedback="Too slow", key="once")["status"] == "rejected"
    plan = repository.git("show", "main:plan.md")
    assert (plan.count("Too slow"), plan.endswith("- [ ] a.txt")) == (1, True)
    assert council.worktree("a").exists()
    assert council.post("reject", feedback="And ugly", resume=True)["status"] == "running"
    assert council.ended()["status"] == "consensus"
    assert all(words in council.prompts("a")[2] for words in ("Too slow", "And ugly"))


@pytest.mark.full
def test_it_goes_on_after_a_kill_and_no_turn_is_taken_twice(new_server):
    server = new_server().start()
    council = Council(
        server,
        repository := Repository(server),
        a=[plans("a"), f"wait_for go; {works('a')}; {YES}", YES],
        b=[plans("b"), f"{works('b')}; {NO}", YES],
    ).start()
    council.begins("a", 2)
    council.post("inject", message="Mind the gap")
    server.kill()
    council.release("go")
    server.start()
    assert council.ended()["status"] == "consensus"
    assert (council.turns("a"), council.turns("b")) == (3, 3)
    assert "Mind the gap" in council.prompts("a")[2]
    server.restart()
    assert council.post("accept")["kept"] == []
    assert repository.git("ls-files").split() == ["README.md", "a.txt", "b.txt"]


@pytest.mark.full
@pytest.mark.timeout(300)
def test_kills_at_any_moment_lose_and_repeat_nothing(new_server):
    chance, server = random.Random(3), new_server().start()
    scripts = {
        name: [plans(name), *[f"echo line >> {name}.txt; {NO}"] * 5, YES] for name in ("a", "b")
    }
    council = Council(server, repository := Repository(server), **scripts).start()
    for _ in range(10):
        time.sleep(chance.uniform(0, 0.8))
        server.kill()
        server.start()
    assert (council.ended()["round"], council.turns("a"), council.turns("b")) == (7, 7, 7)
    assert council.post("accept")["kept"] == []
    assert [(repository.path / f"{name}.txt").read_text() for name in "ab"] == ["line\n" * 5] * 2


BAD_TERMS = [
    ({"task": " \n"}, "task must have some text"),
    ({"agents": [{"name": "../up"}]}, "name must be at most 32 letters"),
    ({"agents": [{"name": "a"}, {"name": "A"}]}, "two are called A"),
    ({"agents": [{"name": "a", "engine": "hal"}]}, "engine must be one of claude"),
    ({"agents": [{"name": "a", "engine": "gemini"}]}, "gemini is not on PATH"),
    ({"agents": [{"name": "a", "engine": "codex"}], "maxBudgetUsd": 1}, "a: codex tells no"),
    ({"defaultPermissionMode": "wild"}, "must be one of acceptEdits"),
    ({"maxRounds": 0}, "maxRounds"),
    ({"projectDir": "~"}, "is not in a git repository"),
]


def test_bad_terms_are_refused_and_leave_nothing(server, repository):
    for change, cause in BAD_TERMS:
        answer = Council(server, repository, change, a=[YES]).try_to_start()
        assert answer.is_client_error
        assert cause in answer.json()["error"]["message"].replace('"', "")
    assert server.api.get("/api/councils").json() == {"councils": []}
    assert repository.git("branch", "--format=%(refname:short)") == "main"
