"""Merging the plan, which every councillor edits in every round."""

import random

from conductor.council import plans


def test_plans_that_were_begun_apart_follow_each_other():
    assert plans.merged("", "# a\n- [ ] one\n", "# b\r\n- [ ] two") == (
        "# a\n- [ ] one\n\n# b\n- [ ] two\n"
    )


def test_ticks_on_neighbouring_lines_are_both_kept():
    base = "- [ ] one\n- [ ] two\n"
    both = plans.merged(base, "- [x] one\n- [ ] two\n", "- [ ] one\n- [x] two\n")
    assert both == "- [x] one\n- [x] two\n"
    assert (plans.progress(base), plans.progress(both)) == ((0, 2), (2, 0))


def test_no_line_that_either_side_wrote_is_lost_and_none_that_it_removed_returns():
    chance = random.Random(2)

    def edited(lines, side):
        result = [line for line in lines if chance.random() < 0.7]
        for number in range(chance.randrange(4)):
            result.insert(chance.randint(0, len(result)), f"{side} {number}")
        return result

    for _ in range(500):
        base = [f"task {number}" for number in range(chance.randrange(8))]
        ours, theirs = edited(base, "ours"), edited(base, "theirs")
        merged = plans.merged(*map("\n".join, (base, ours, theirs))).splitlines()
        expected = {*ours} & {*theirs} | {*ours, *theirs} - {*base}
        assert sorted(merged) == sorted(expected)
        assert [line for line in merged if line in ours] == [x for x in ours if x in expected]
