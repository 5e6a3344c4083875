"""The limits on crews, their runs, and landing their work."""

import json
from functools import partial
from time import time
from unittest.mock import Mock

import pytest

from conductor.crews import handoffs
from conductor.crews.runs import Runs
from conductor.session.progress import Handed
from conductor.workspace import diffs
from conductor.workspace.git import Git
from tests.crews.test_states import plan_of, run_of
from tests.support import crews
from tests.support.browsers import Browser
from tests.support.crews import member
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    refused,
    text_of,
    within,
)
from tests.support.waiting import finished
from tests.workspace.test_landing import landing, work

trial = Trials()


def team(*members, **fields):
    return {"name": "team", "members": members or [member("a", manual=True)]} | fields


PLANS = {
    "Members of a crew": ("MAX_MEMBERS", lambda n: team(*(member(f"m{i}") for i in range(n)))),
    "A crew's goal": ("MAX_GOAL_CHARS", lambda n: team(goal="é" * n)),
    "A member's prompt": ("MAX_PROMPT_CHARS", lambda n: team(member("a", "é" * n))),
    "The two as they are typed": (
        "MAX_TYPED_BYTES",
        lambda n: team(member("a", "${GOAL}" * 8 + "x" * (n - 32_000)), goal="é" * 2000),
    ),
    "A member's arguments": ("MAX_ARGUMENTS", lambda n: team(member("a", args=["x"] * n))),
    "Those arguments together": (
        "MAX_ARGUMENT_BYTES",
        lambda n: team(member("a", args=["x" * 4000] * 2 + [text_of(n - 8000)])),
    ),
}


def saving(plan, server, n):
    return complaint(server.api.post("/api/crews", json=plan(n)))


for what, (constant, plan) in PLANS.items():
    trial(refused, what, f"crews.plan.{constant}", partial(saving, plan))


@trial(refused, "A crew's file, as the page imports it", "crews.plan.MAX_FILE_BYTES")
def imported(server, n):
    file = {"file": ("crew.json", json.dumps(team()).encode().ljust(n))}
    answer = Browser(server).sign_in().ask("POST", "/crews/import", files=file)
    return answer.text if answer.is_error else ""


@pytest.fixture
def run(server):
    return crews.launch(server, member("m1", manual=True))


@trial(counted, "Members of a run", "crews.plan.MAX_MEMBERS")
def members(server, run, n):
    return complaint(run.post("members", **member(f"m{n}", manual=True))) if n > 1 else ""


trial(
    refused,
    "A broadcast",
    "crews.control.MAX_BROADCAST_BYTES",
    lambda server, run, n: complaint(run.post("broadcast", text=text_of(n))),
)


@pytest.fixture
def saved(server):
    return crews.save(server, member("a", manual=True))


trial(
    counted,
    "Live runs",
    "crews.launching.MAX_LIVE_RUNS",
    lambda server, saved, n: complaint(server.api.post(f"/api/crews/{saved}/launch")),
    full=True,
)


@trial(newest, "Ended runs that are kept", at=3)
def ended_runs(database, n):
    runs = Runs(database, Mock(), Mock(), kept=3)
    for number in range(n):
        run = run_of(plan_of(member("a", manual=True)))
        run.id = str(number)
        run.stop()
        run.settle()
        finished(runs.add(run))
    return reversed([int(run.id) for run in runs])


@trial(newest, "Handoffs that wait for a member", "crews.handoffs.MAX_WAITING")
def waiting(n):
    run = run_of(plan_of(member("a"), member("b")))
    for number in range(n):
        handoffs.accept(
            run, run.member("a"), Handed(number, time(), "b", str(number)), imminent={"b"}
        )
    assert len(run.handoffs) + len(run.log) == n, "one that gives way is noted"
    return (int(handoff.message) for handoff in run.handoffs)


@trial(newest, "A run's log", "crews.run.MAX_LOG")
def log(n):
    run = run_of(plan_of(member("a")))
    for number in range(n):
        run.note(str(number))
    return (int(entry.message) for entry in run.log)


@pytest.fixture
def as_agent(server, session):
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]
    return lambda route, **body: complaint(
        server.request(token, "POST", f"/api/sessions/{session}/{route}", json=body)
    )


trial(
    counted,
    "Crews that one agent forms in an hour",
    "crews.forming.MAX_CREWS_AN_HOUR",
    lambda server, as_agent, n: as_agent("crew", **team()),
)
trial(
    counted,
    "Links that one agent makes in a day",
    "crews.forming.MAX_LINKS_A_DAY",
    lambda server, as_agent, n: as_agent("links/agent"),
)
trial(
    refused,
    "The lifetime of an agent's link",
    "crews.forming.MAX_LINK_S",
    lambda server, as_agent, n: as_agent("links/agent", ttlSeconds=n),
)


def diff_of(repository, sizes):
    """Of a commit that adds a file of each of these numbers of lines."""
    folder = repository.git("rev-parse", "HEAD")
    repository.commit({f"{folder}/{i:03}": "a\n" * size for i, size in enumerate(sizes)})
    diff = diffs.between(Git(repository.path), "HEAD~..HEAD")
    assert (diff.total_files, diff.added) == (len(sizes), sum(sizes))
    return diff


trial(
    capped,
    "Files in a diff, as Land shows it",
    "workspace.diffs.MAX_FILES",
    lambda repository, n: len(diff_of(repository, [1] * n).files),
    full=True,
)
trial(
    within,
    "Changed lines of one file there",
    "workspace.diffs.MAX_FILE_LINES",
    lambda repository, n: bool(diff_of(repository, [n]).files[0].lines),
)
trial(
    within,
    "Changed lines there in all",
    "workspace.diffs.MAX_LINES",
    lambda repository, n: bool(diff_of(repository, [900] * 4 + [n - 3600]).files[-1].lines),
)


@trial(newest, "Commits that Land lists", "workspace.landing.MAX_COMMITS_SHOWN", at=2, full=True)
def commits(repository, n):
    worktree = repository.worktree(f"w{n}")
    for number in range(n):
        work(repository, worktree, {"a": str(number)}, str(number))
    return reversed([int(commit.subject) for commit in landing(worktree).preview().commits])


@trial(refused, "Crews in one page of the API", "api.crews.MAX_PAGE")
def page(server, n):
    return complaint(server.api.get(f"/api/crews?limit={n}"))


test_at_the_limit_and_one_over = trial.as_test()
