import json
import random

from conductor.studies.findings import Findings


def found(*faults):
    keys = ("file", "line", "title", "severity")
    listed = [dict(zip(keys, fault, strict=False)) for fault in faults]
    return f'I looked at {{"findings": …}}.\n```json\n{json.dumps({"findings": listed})}\n```'


def judged(*verdicts):
    keys = ("finding", "real", "sameAs")
    return json.dumps({"verdicts": [dict(zip(keys, each, strict=False)) for each in verdicts]})


def test_like_words_about_the_same_lines_are_one_finding_and_others_are_not():
    findings = Findings(
        {
            "a": found(
                ("x.py", 10, "SQL injection in search"), ("x.py", 11, "SQL injection in search")
            ),
            "b": found(("./x.py", "12-14", "sql injection in the search", "HIGH")),
            "c": found(("y.py", 10, "SQL injection in search"), ("x.py", 10, "Slow query")),
        },
        {},
    )
    assert [f.found_by for f in findings.all] == [["a", "b"], ["c"], ["a"], ["c"]]
    assert findings.all[0].lead.severity == "high"


def test_the_cross_check_merges_other_wordings_and_rejects_by_a_majority():
    first = {seat: found(("x.py", 10 * n, f"Fault {seat}")) for n, seat in enumerate("abc", 1)}
    second = {
        "a": judged((1, True), (2, False, 1), (3, False)),
        "b": judged((1, True, 2), (2, True, "#1"), (3, False)),
        "c": judged((1, True), (2, True), (3, True, 1), (99, False)),
    }
    merged, doubted = Findings(first, second).all
    assert (set(merged.found_by), merged.confirmed_by, merged.objections) == ({"a", "b"}, ["c"], [])
    assert (merged.rejected, doubted.rejected, doubted.found_by) == (False, True, ["c"])


def test_a_reply_without_findings_is_kept_and_is_not_taken_for_a_clean_bill():
    findings = Findings({"a": 'The lock is wrong. {"findings": [{"title": "cut', "b": found()}, {})
    assert (findings.all, list(findings.unread)) == ([], ["a"])


def test_whatever_is_said_no_claim_is_lost_or_doubled():
    chance = random.Random(11)
    odd = [None, True, False, 0, 1, 2, 3, 4, -1, 1e99, "", "2", "x.py", "\ud800", [], {}, [1]]
    for _ in range(200):
        counts = {seat: chance.randint(0, 4) for seat in "abc"}
        first = {s: found(*(chance.choices(odd, k=4) for _ in range(n))) for s, n in counts.items()}
        second = {s: judged(*(chance.choices(odd, k=3) for _ in range(8))) for s in counts}
        claims = [claim for finding in Findings(first, second).all for claim in finding.claims]
        assert {seat: sum(claim.by == seat for claim in claims) for seat in counts} == counts
        assert not any("\ud800" in claim.title + claim.file for claim in claims)
