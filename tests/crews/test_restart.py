"""A run goes on across `kill -9` of the server."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support.crews import (
    Repository,
    Run,
    commits,
    hands_off,
    launch,
    member,
    prompted,
    refusal,
    save,
)
from tests.support.server import alive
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
@pytest.mark.fault(23)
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


@pytest.mark.full
@pytest.mark.fault(23)
def test_a_done_and_a_new_turn_with_no_server_start_nobody_early(new_server):
    server = new_server().start()
    run = launch(server, member("lead", "work"), member("next", after="lead"))
    server.becomes(lead := run.session("lead"), "working")
    server.kill()
    with Path(server.did(lead, "terminal")[0]).open("w") as tty:  # a background task reports back
        tty.write("\x1b]7501;state=done\a\x1b]7501;state=working\a")
    server.start()
    shown_at = float(server.screen(lead).split()[-4])  # the stub's clock
    eventually(lambda: float(server.screen(lead).split()[-4]) > shown_at + 2)
    assert run.member("next")["status"] == "pending"
    server.release()
    run.session("next")


def test_a_member_that_is_killed_has_failed_and_can_be_resumed(server):
    run = launch(server, member("a", agent="shell"))
    psutil.Process(server.session(run.session("a"))["pid"]).kill()
    assert "signal 9" in run.until("a", lambda a: a["ending"] == "failed")["error"]
    assert run.get()["status"] == "failed"
    assert run.post("members/a/resume").is_success


@pytest.mark.full
@pytest.mark.parametrize("method", ["merge", "squash"])
@pytest.mark.parametrize("accepted", [True, False])
def test_a_kill_during_land_leaves_it_whole_or_undone(new_server, method, accepted):
    server = new_server().start()
    repository = Repository(server)
    run = launch(server, member("a", commits("work.txt", "done")), repository=repository)
    run.done("a")
    run.post("stop")
    (worktree,) = server.api.get("/api/worktrees").json()["worktrees"]
    address, waiting = f"/api/worktrees/{worktree['id']}", server.project / "waiting"
    script = (
        f"#!/bin/sh\necho $PPID > {waiting}\n{UNTIL_GO}\necho Checked\nexit {int(not accepted)}"
    )
    repository.write({".git/hooks/commit-msg": script})
    (repository.path / ".git/hooks/commit-msg").chmod(0o755)
    with ThreadPoolExecutor() as pool:
        pool.submit(
            server.request, server.token, "POST", f"{address}/land", json={"method": method}
        )
        git = psutil.Process(int(eventually(lambda: waiting.exists() and waiting.read_text())))
        landing = [
            process.pid for process in (git, git.parent()) if process.pid != server.process.pid
        ]
        server.kill()
    server.release()
    eventually(lambda: not any(map(alive, landing)), "the landing to end")

    server.start()
    assert repository.git("status", "--porcelain") == ""
    assert (repository.path / "work.txt").exists() == accepted
    assert bool(server.api.get(address).json()["commits"]) != accepted
    assert bool(server.api.post(f"{address}/tidy").json()["removed"]) == accepted


@pytest.mark.full
def test_a_kill_during_stop_still_stops_every_member(new_server):
    server = new_server().start()
    stubborn = "trap '' HUP; trap 'echo asked' TERM; echo ready; while :; do sleep 0.05; done"
    run = launch(
        server,
        *(member(name, agent="sh", args=[stubborn]) for name in "ab"),
        member("later", after="a"),
    )
    for name in "ab":
        server.shows(run.session(name), "ready")
    with ThreadPoolExecutor() as pool:
        pool.submit(server.request, server.token, "POST", f"/api/runs/{run.id}/stop")
        server.shows(run.session("a"), "asked")
        server.restart()
    eventually(lambda: run.get()["status"] == "stopped" and not server.keepers(), "the stop")
    endings = [each["ending"] for each in run.get()["members"]]
    assert endings == ["stopped", "stopped", "not_started"]
