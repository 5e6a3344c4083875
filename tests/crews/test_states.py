"""The run's state machine and a crew's shape, over seeded random crews and events."""

import random
from time import time

import pytest
from pydantic import TypeAdapter

from conductor.crews import handoffs
from conductor.crews.plan import Plan
from conductor.crews.run import MAX_LOG, Run
from conductor.crews.shape import Shape
from conductor.session.progress import Handed
from conductor.session.state import now
from tests.support.crews import member

STORED = TypeAdapter(Run)


def plan_of(*members):
    return Plan.model_validate({"name": "team", "members": list(members)})


def random_plan(rng):
    members = []
    for number in range(rng.randint(1, 12)):
        leader = rng.choice(members)["name"] if members and rng.random() < 0.6 else None
        members.append(member(f"m{number}", after=leader, manual=rng.random() < 0.3))
    rng.shuffle(members)
    return plan_of(*members)


def run_of(plan):
    run = Run("team-1", "team", "", plan, "/", None, False)
    for role in plan.members:
        run.join(role)
    return run


def befall(run, one, rng):
    """Something that can happen to this member as it is. Returns whether a person started it."""
    if one.status == "starting":
        if run.stopping or rng.random() < 0.1:
            one.give_up("stopped" if run.stopping else "failed")
        else:
            one.status = "running"
    elif one.status == "running":
        if run.stopping or rng.random() < 0.3:
            one.end(rng.choice(["exited", "exited", "failed", "stopped", "lost"]), now())
        else:
            one.set_waiting(rng.random() < 0.5, now())
            one.done_at = one.done_at or now()
    elif not run.stopping and rng.random() < 0.1:
        run.reopen()
        one.begin()
        return True
    return False


@pytest.mark.parametrize("seed", range(20))
def test_members_start_by_their_rules_and_a_run_ends_when_nothing_can(seed):
    rng = random.Random(seed)
    run, started = run_of(random_plan(rng)), set()
    for _ in range(150):
        if rng.random() < 0.02:
            run.stop()
        elif befall(run, one := rng.choice(run.members), rng):
            started.add(one.name)
        for one in run.due():
            assert one.name not in started
            assert not run.stopped_at
            assert one.role.start.when == "immediately" or run.member(one.role.leader).done_at
            started.add(one.name)
            one.begin()
        run.settle()

        waits_for_a_person = any(
            m.status == "pending" and m.role.start.when == "manual" for m in run.members
        )
        assert run.live == (waits_for_a_person or any(m.live for m in run.members))
        if not run.live:
            assert (run.status == "failed") == any(m.ending == "failed" for m in run.members)
            assert run.status != "finished" or not run.stopped_at
        for one in run.members:
            assert (one.status == "ended") == bool(one.ending) == bool(one.ended_at)
            assert all(wait.ended_at for wait in one.waits[: -1 if one.live else None])
        if rng.random() < 0.1:  # a restart
            stored = STORED.validate_python(STORED.dump_python(run, mode="json", by_alias=True))
            assert stored == run
            run = stored


@pytest.mark.parametrize("seed", range(10))
def test_each_handoff_waits_is_delivered_or_is_noted(seed):
    rng = random.Random(seed)
    run = run_of(plan_of(member("a"), member("b"), member("unstarted", manual=True)))
    for one in run.due():
        one.begin()
    for seq in range(1, MAX_LOG):
        to = rng.choice(["a", "B", "b", "unstarted", "nobody", ""])
        handed = Handed(seq, time(), to, str(seq))
        handoffs.accept(run, rng.choice(run.members[:2]), handed, imminent=set())
        one = rng.choice(run.members)
        if (waiting := handoffs.waiting_for(run, one)) and rng.random() < 0.3:
            handoffs.mark_delivered(run, one, [waiting[0].key])
        assert len(waiting) <= handoffs.MAX_WAITING
    kept = [int(each.message) for each in run.handoffs]
    noted = [int(entry.message.rpartition(" ")[2]) for entry in run.log]
    assert kept == sorted(kept)
    assert sorted(kept + noted) == list(range(1, MAX_LOG))
    assert {each.to for each in run.handoffs} == {"a", "b"}


def test_usage_goes_on_across_a_resume_and_adds_up_across_conversations():
    run = run_of(plan_of(member("a"), member("b")))
    one = run.member("a")
    for conversation, totals in (("", [5, 5, 9]), ("kept", [9, 12]), ("", [20])):
        one.conversation = conversation
        one.begin()
        for total in totals:
            one.count({"inputTokens": total, "contextPercent": 40})
    run.member("b").count({"inputTokens": 1, "costUsd": 0.5})
    assert run.usage == {"inputTokens": 33, "costUsd": 0.5}


def test_the_log_keeps_the_newest_entries():
    run = run_of(plan_of(member("a")))
    for number in range(MAX_LOG + 1):
        run.note(str(number))
    assert [entry.message for entry in run.log] == [str(n + 1) for n in range(MAX_LOG)]


def test_a_shape_gives_each_member_a_cell_of_its_own_behind_its_leader():
    rng = random.Random(1)
    for _ in range(200):
        roles = random_plan(rng).members
        shape = Shape.of(roles)
        cells = {(node.depth, node.lane) for node in shape.nodes}
        assert len(cells) == len(shape.nodes) == len(roles)
        assert {depth for depth, _ in cells} == set(range(shape.depths))
        assert {lane for _, lane in cells} == set(range(shape.lanes))
        edges = {(role.leader, role.name) for role in roles if role.leader}
        assert {(leader.name, node.name) for leader, node in shape.edges} == edges
        assert all(node.depth == leader.depth + 1 for leader, node in shape.edges)
        assert all(role.name in shape.sentence for role in roles)


def test_a_shape_in_words():
    chain = member("lead"), member("core", after="lead"), member("tests", after="core")
    shape = Shape.of(plan_of(*chain, member("docs", manual=True), member("review")).members)
    assert shape.summary == "5 · a chain of 3, 1 by hand, 1 alone"
    assert shape.sentence == (
        "lead → core → tests start in a chain; docs waits for you; review starts at once"
    )
    tree = Shape.of(plan_of(*chain, member("web", after="lead")).members)
    assert tree.sentence == "core and web start after lead; tests starts after core"
