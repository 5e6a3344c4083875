"""A run goes on across `kill -9` of the server."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.crews import Repository, Run, hands_off, launch, member, prompted, refusal, save
from tests.support.waiting import eventually

SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 25))]
UNTIL_GO = "until [ -e ~/project/go ]; do sleep 0.05; done"


@pytest.mark.parametrize("seed", SEEDS)
def test_kills_at_random_moments_repeat_nothing_and_lose_nothing(new_server, seed):
    rng, server = random.Random(seed), new_server().start()
    prompts = {
        "lead": "sh echo lead >> work.txt",
        "desk": "listen",
        "core": f"sh {hands_off('desk', 'one')}; {hands_off('lead', 'two')}",
        "tests": f"sh {hands_off('desk', 'three')}",
    }
    leaders = {"core": "lead", "tests": "core"}
    members = [member(name, text, after=leaders.get(name)) for name, text in prompts.items()]
    crew = save(server, *members, repository=Repository(server), setup="echo once >> set-up.txt")
    with ThreadPoolExecutor() as pool:
        pool.submit(server.request, server.token, "POST", f"/api/crews/{crew}/launch")
        run = Run(server, eventually(lambda: server.api.get("/api/runs").json()["runs"])[0]["id"])
        for _ in range(8 if seed else 2):
            time.sleep(rng.random() ** 2 * 0.9)
            server.restart()

    run.done("tests")
    handed = {"lead": ["core: two"], "desk": ["core: one", "tests: three"]}
    for name, text in prompts.items():
        wanted = [text, *(f"Handoff from {words}" for words in handed.get(name, []))]
        assert prompted(run, name, len(wanted)) == wanted
        assert Path(run.member(name)["worktree"], "set-up.txt").read_text() == "once\n"
    eventually(lambda: [bool(each["deliveredAt"]) for each in run.get()["handoffs"]] == [True] * 3)
    assert len(server.api.get("/api/sessions").json()["sessions"]) == len(server.keepers()) == 4
    assert [len(server.did(log.stem, "arguments")) for log in server.project.glob("*.log")] == [
        1
    ] * 4
    assert sum(len(run.prompts(name)) for name in prompts) == 7


def test_what_happens_with_no_server_counts_and_records_last(new_server):
    server = new_server(config={"maxSessions": 4}).start()
    ended = launch(server, member("a"), repository=Repository(server))
    record = ended.post("stop").json()
    run = launch(
        server,
        member("lead", f"sh {UNTIL_GO}; {hands_off('desk', 'in the dark')}"),
        member("desk"),
        member("next", "follow", after="lead"),
        member("spare", manual=True),
    )
    token = run.post("links", role="view").json()["token"]
    lead = run.session("lead")
    agent = psutil.Process(server.session(lead)["pid"])
    eventually(agent.children, "its command to start")
    server.kill()
    server.release()
    eventually(lambda: not agent.children(), "its turn to end")

    server.start()
    assert prompted(run, "next", 1) == ["follow"]
    assert prompted(run, "desk", 1) == ["Handoff from lead: in the dark"]
    assert ended.get() == record
    assert server.request(token, "GET", f"/api/sessions/{run.session('next')}").status_code == 200

    # With no room for a session, a start is refused and changes nothing.
    server.shell()
    before = [(each["name"], each["status"]) for each in run.get()["members"]]
    assert refusal(run.post("members/spare/start"))[1] == "too_many_sessions"
    assert refusal(run.post("members", **member("extra")))[1] == "too_many_sessions"
    assert refusal(server.api.post("/api/crews/team/launch"))[1] == "too_many_sessions"
    assert [(each["name"], each["status"]) for each in run.get()["members"]] == before


@pytest.mark.full
def test_a_done_under_a_busy_footer_starts_nobody_after_a_restart(new_server):
    server = new_server().start()
    run = launch(server, member("lead"), member("next", after="lead"))
    lead = run.session("lead")
    server.shows(lead, "─")
    terminal = server.view(lead)
    terminal.type("work\r")
    server.becomes(lead, "working")
    server.kill()
    with Path(server.did(lead, "terminal")[0]).open("w") as tty:
        tty.write("\x1b]7501;state=done\a")
    server.start()
    shown_at = float(server.screen(lead).split()[-4])  # the stub's clock
    eventually(lambda: float(server.screen(lead).split()[-4]) > shown_at + 2)
    assert run.member("next")["status"] == "pending"
    server.release()
    run.session("next")


@pytest.mark.full
def test_after_a_reboot_resume_all_takes_the_run_up_again(new_server):
    server = new_server().start()
    run = launch(server, member("lead", "work"), member("next", "follow", after="lead"))
    run.until("lead", lambda lead: lead["attention"] == "working")
    server.stop()
    for keeper in server.keepers():
        for process in (keeper, *keeper.children(recursive=True)):
            process.kill()
    server.start()
    assert run.until("lead", lambda lead: lead["ending"])["ending"] == "lost"
    assert run.get()["status"] == "stopped"
    assert server.api.post("/api/sessions/resume-all").json()["failed"] == []
    assert server.submit(run.session("lead"), "go on") == "taken"
    assert prompted(run, "next", 1) == ["follow"]
