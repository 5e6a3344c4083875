"""A picture under any sequence of findings."""

import random
from datetime import UTC, datetime, timedelta
from pathlib import Path

from pydantic import TypeAdapter

from conductor.commons.radar import wording
from conductor.commons.radar.conflicts import REMEMBERED, Party, Picture
from conductor.workspace.trials.merges import ConflictedFile, Hunk
from conductor.workspace.trials.survey import Branches, Findings, Pair

A, B, C = map(Path, "abc")
PAIRS = [Pair(A, B), Pair(A, C), Pair(B, C), Pair(A, None)]
OCCUPANTS = {root: [Party(root.name, root.name)] for root in (A, B, C)}
BRANCHES = dict.fromkeys(OCCUPANTS, Branches("topic", "main"))
START = datetime(2026, 1, 1, tzinfo=UTC)


def file(path="x", text="ours"):
    return ConflictedFile(path, "content", [Hunk(1, [text], ["theirs"])])


def ids(picture):
    return {conflict.pair: conflict.id for conflict in picture.open}


def test_a_conflict_keeps_its_id_while_it_lasts_through_doubt_and_restarts():
    chance, picture, adapter = random.Random(9), Picture("repo"), TypeAdapter(Picture)
    for minute in range(500):
        before, paths = ids(picture), {c.pair: set(c.paths) for c in picture.open}
        found = Findings(branches=BRANCHES, undecided=set(chance.sample(PAIRS, 1)))
        for pair in chance.sample(PAIRS, 2):
            if pair not in found.undecided:
                names = chance.sample("xyz", chance.randint(1, 2))
                found.conflicts[pair] = [file(name, chance.choice("12")) for name in names]
        if chance.random() < 0.2:
            picture = adapter.validate_json(adapter.dump_json(picture))
        picture.update(found, OCCUPANTS, START + timedelta(minutes=minute))

        after = ids(picture)
        assert len(after) == len(picture.open)
        assert after.keys() == found.conflicts.keys() | (before.keys() & found.undecided)
        for pair in after.keys() & before.keys():
            files = found.conflicts.get(pair)
            lasts = not files or any(each.path in paths[pair] for each in files)
            assert (after[pair] == before[pair]) == lasts


def test_only_one_that_comes_back_soon_and_unchanged_is_the_same():
    def comes_back(files, after):
        picture = Picture("repo")
        picture.update(Findings({PAIRS[0]: [file()]}, branches=BRANCHES), OCCUPANTS, START)
        before = ids(picture)
        picture.update(Findings(branches=BRANCHES), OCCUPANTS, START)
        picture.update(Findings({PAIRS[0]: files}, branches=BRANCHES), OCCUPANTS, START + after)
        return ids(picture) == before

    assert comes_back([file()], REMEMBERED / 2)
    assert not comes_back([file()], REMEMBERED)
    assert not comes_back([file(text="other")], REMEMBERED / 2)


def test_no_hunk_is_stored_and_no_name_can_type_a_key():
    picture = Picture("repo")
    files = [file("x\r\x1b[201~\ny", "a secret")]
    picture.update(Findings({PAIRS[0]: files}, branches=BRANCHES), OCCUPANTS, START)
    assert b"a secret" not in TypeAdapter(Picture).dump_json(picture)
    assert wording.warning(picture.open, "a").isprintable()
