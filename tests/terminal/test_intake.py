from conductor.terminal.intake import BURST, MAX_REPORT_BYTES, PER_SECOND, Intake
from conductor.terminal.journal import Journal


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
