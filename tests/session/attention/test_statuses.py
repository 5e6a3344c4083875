import pytest

from conductor.session.attention.statuses import MAX_RECORDS, most_urgent, with_status


def state_after(*reports):
    kept = {}
    for report in reports:
        state, _, record = report.partition(" ")
        kept = with_status(kept, {"state": state, "id": record})
    return most_urgent(kept).state


@pytest.mark.parametrize(
    ("reports", "expected"),
    [
        ((), "idle"),
        (("working", "blocked"), "needs_input"),
        (("blocked", "idle"), "idle"),
        (("working", "done"), "done"),
        (("blocked startup/trust", "idle"), "needs_input"),
        (("blocked startup/trust", "working", "clear startup/trust"), "working"),
        (("blocked startup/trust", "clear startup"), "idle"),
        (("blocked startup2", "clear startup"), "needs_input"),
        (("blocked a", "error", "clear"), "idle"),
        (("error", "dancing"), "error"),
    ],
)
def test_the_most_urgent_record_counts(reports, expected):
    assert state_after(*reports) == expected


def test_records_are_bounded():
    kept = {}
    for number in range(1000):
        kept = with_status(kept, {"state": "idle", "id": str(number)})
    assert len(kept) == MAX_RECORDS
