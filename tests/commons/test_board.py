"""Expiry and renewal, on a clock of the test's own."""

import random
from datetime import UTC, datetime, timedelta

from conductor.commons import overlaps
from conductor.commons.areas import Area
from conductor.commons.board import Board, Claim, Edit
from conductor.commons.places import Place
from conductor.commons.repositories import Repository
from conductor.commons.visit import Actor

START = datetime(2030, 1, 1, tzinfo=UTC)
FILE = Area("src/a.py", is_glob=False)


def at(minutes):
    return START + timedelta(minutes=minutes)


def new_board(at_work=lambda *_: False):
    return Board(Repository("r", "r", "/r"), at_work)


def attend(board, key, minute, checkout="here", session=None):
    place = Place("r", "r", checkout, f"/{checkout}")
    return board.attend(Actor(key, key, session_id=session), place, at(minute))


def claim(board, key, minute, ttl=30, checkout="here", session=None):
    held = Claim("src/**", "", at(minute), timedelta(minutes=ttl), at(minute + ttl))
    board.claim(attend(board, key, minute, checkout, session), checkout, held)


def levels(board, minute, checkout="here"):
    found = overlaps.of_areas(board, [FILE], None, checkout, at(minute))
    return {overlap.mark.participant.key: overlap.level for overlap in found}


def test_a_claim_is_stale_once_its_holder_or_it_has_expired():
    board = new_board()
    claim(board, "silent", 0)
    claim(board, "brief", 0, ttl=2)
    assert levels(board, 1) == {"silent": "hard", "brief": "hard"}
    attend(board, "brief", 3)
    assert levels(board, 14) == {"silent": "hard", "brief": "stale"}
    assert levels(board, 15) == {"silent": "stale", "brief": "stale"}
    board.prune(at(25 * 60))
    assert board.participants == {}


def test_a_session_of_ours_is_live_while_it_runs_but_its_claim_still_expires():
    board = new_board(at_work=lambda *_: True)
    claim(board, "ours", 0, session="ours")
    assert (levels(board, 29), levels(board, 30)) == ({"ours": "hard"}, {"ours": "stale"})


def test_work_is_soft_while_it_is_recent():
    board = new_board()
    attend(board, "worker", 0)
    board.note("worker", "here", Edit(FILE, "edit", "", at(0)))
    attend(board, "worker", 10)
    assert (levels(board, 19), levels(board, 20)) == ({"worker": "soft"}, {})
    assert levels(board, 19, "there") == {"worker": "elsewhere"}


def test_any_history_agrees_with_a_plain_model():
    seen_levels = set()
    for seed in range(60):
        chance, board, minute = random.Random(seed), new_board(), 0
        seen, expiry = {}, {}
        for _ in range(40):
            minute += chance.choice((0, 1, 4, 9))
            key, verb = chance.choice("abc"), chance.choice(("attend", "claim", "done"))
            if verb == "done" and key in seen:
                board.leave(board.participants[key], "here")
                del seen[key]
                expiry.pop(key, None)
            elif verb != "done":
                seen[key] = minute
                claim(board, key, minute, ttl=10) if verb == "claim" else attend(board, key, minute)
                if verb == "claim" or minute < expiry.get(key, 0):
                    expiry[key] = minute + 10
            board.prune(at(minute))
            expected = {who: "hard" if minute < end else "stale" for who, end in expiry.items()}
            assert levels(board, minute) == expected, seed
            live = {who for who, last in seen.items() if minute < last + 15}
            assert {participant.key for participant in board.live(at(minute))} == live, seed
            seen_levels |= set(expected.values())
    assert seen_levels == {"hard", "stale"}


def test_overlaps_between_worktrees_crowd_out_no_conflict():
    board = new_board()
    for number in range(25):
        claim(board, f"a{number}", 0, checkout=f"tree{number}")
    claim(board, "z", 0, checkout="tree24")
    first, *others = overlaps.among_participants(board, at(1))
    assert (first.level, first.other.participant.key) == ("hard", "z")
    assert [pair.level for pair in others] == ["elsewhere"] * overlaps.MAX_PAIRS


def test_a_claim_that_holds_anywhere_conflicts_once_with_each_other():
    board = new_board()
    for key in "abc":
        claim(board, key, 0, checkout=key)
    attend(board, "b", 0, "another")
    pairs = overlaps.among_participants(board, at(1))
    found = [(p.level, p.claim.participant.key, p.other.participant.key) for p in pairs]
    assert found == [("hard", "a", "b"), ("hard", "b", "c"), ("elsewhere", "a", "c")]
