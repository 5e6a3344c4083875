import random
from functools import reduce

import pytest

from conductor.session.attention.statuses import with_status
from conductor.terminal.intake import BURST, MAX_REPORT_BYTES, PER_SECOND, SIGNAL_BURST, Intake
from conductor.terminal.journal import MAX_SURPLUS, Journal


def test_each_allowance_runs_out_by_itself_and_grows_back():
    now = [1000.0]
    intake = Intake(Journal(), lambda: now[0])

    def taken(report):
        return sum(intake.take(report) for _ in range(10 * BURST))

    assert BURST - 1 <= taken({"event": "progress"}) <= BURST
    assert BURST - 1 <= taken({"tool": "Read"}) <= BURST
    assert BURST - 1 <= taken({"state": "working"}) <= BURST
    now[0] += 1
    assert PER_SECOND - 1 <= taken({"event": "progress"}) <= PER_SECOND + 1
    now[0] += 60
    assert taken({"message": "x" * MAX_REPORT_BYTES}) == 0


def test_of_a_flood_of_signals_each_records_last_state_is_passed_on_in_order():
    intake = Intake(journal := Journal(), lambda: 0.0)
    for n in range(50 * SIGNAL_BURST):
        intake.signal("status", {"state": "working", "id": f"task/{n % 2}"})
        intake.signal("notification", {"body": str(n)})
    intake.signal("status", {"state": "blocked", "id": "task/0"})
    entries = [entry["fields"] for entry in journal.after(0)]
    assert len(entries) <= 2 * SIGNAL_BURST + 4
    assert entries[-3:] == [
        {"state": "working", "id": "task/1"},
        {"body": str(50 * SIGNAL_BURST - 1)},
        {"state": "blocked", "id": "task/0"},
    ]
    assert journal.newest("question") == journal.last


@pytest.mark.parametrize("seed", range(20))
def test_what_is_left_of_a_flood_leads_to_the_same_statuses(seed):
    chance, intake = random.Random(seed), Intake(journal := Journal(), lambda: 0.0)
    ids, states = ("", "a", "a/b", "c"), ("working", "blocked", "done", "clear", "unheard of")
    flood = [
        {"id": chance.choice(ids), "state": chance.choice(states), "message": str(n)}
        for n in range(2 * SIGNAL_BURST)
    ]
    for status in flood:
        intake.signal("status", status)
    left = [entry["fields"] for entry in journal.after(0)]
    assert len(left) < len(flood)
    assert reduce(with_status, left, {}) == reduce(with_status, flood, {})


def test_a_flood_under_ever_new_ids_is_bounded_too():
    intake = Intake(journal := Journal(), lambda: 0.0)
    for n in range(50 * SIGNAL_BURST):
        intake.signal("status", {"state": "working", "id": str(n)})
    assert len(journal.after(0)) <= SIGNAL_BURST + MAX_SURPLUS
