"""The state machine alone."""

import random
from contextlib import suppress

import pytest
from pydantic import TypeAdapter

from conductor.council.council import MAX_BARREN_ROUNDS, MAX_REPLY_CHARS, Council, Message
from conductor.errors import ConductorError
from conductor.turns.asking import Reply
from tests.support.councils import in_memory

YES, NO = (Reply("done", f"[CONSENSUS: {vote}]", {"costUsd": 1}) for vote in ("YES", "NO"))
FAILED = Reply("failed", "[CONSENSUS: YES]")


def play(council, *replies):
    council.advance("preparing", "working")
    for part, reply in zip(council.round.parts.values(), replies, strict=True):
        part.reply, part.merged = reply, reply.outcome == "done"
    council.advance("working", "merging")
    council.close_round()
    return council.status


def test_a_plan_alone_is_no_consensus_and_a_waiting_message_gets_its_round():
    council = in_memory()
    assert play(council, YES, YES, YES) == "running"
    council.inject(Message("k", "Owner", "Wait"))
    assert play(council, YES, YES, YES) == "running"
    assert play(council, YES, FAILED, YES) == "running"
    assert play(council, YES, YES, YES) == "consensus"
    assert council.messages[0].round == 3


def test_planning_is_tried_again_and_given_up_when_no_turn_ever_ends():
    council = in_memory()
    statuses = [play(council, FAILED, FAILED, FAILED) for _ in range(MAX_BARREN_ROUNDS)]
    assert statuses == ["running", "running", "error"]
    assert council.failure == "No councillor has finished a turn in 3 rounds."
    council.resume()
    assert council.round.planning
    play(council, YES, FAILED, FAILED)
    assert not council.round.planning


def test_a_spent_budget_ends_it_until_the_budget_is_raised():
    council = in_memory(maxBudgetUsd=2)
    assert [play(council, NO, NO, NO) for _ in range(2)] == ["running", "error"]
    with pytest.raises(ConductorError, match=r"Planner has spent \$2.00, and its limit is \$2 "):
        council.resume()
    council.resume(1, 5)
    assert play(council, NO, NO, NO) == "max_rounds"


def test_a_budget_that_is_refused_is_not_kept():
    council = in_memory(maxRounds=1)
    assert play(council, NO, NO, NO) == "max_rounds"
    with pytest.raises(ConductorError, match=r"its limit is \$0.5 "):
        council.resume(budget_usd=0.5)
    assert council.terms.max_budget_usd is None
    council.resume()
    assert council.running


@pytest.mark.parametrize("seed", range(10))
def test_whatever_is_asked_in_whatever_order(seed):
    chance, council = random.Random(seed), in_memory(maxRounds=3)
    stored = TypeAdapter(Council)

    def take_the_step():
        match council.step:
            case "preparing":
                play(council, *chance.choices([YES, NO, FAILED], [8, 1, 1], k=3))
            case "rejecting":
                council.finish_rejecting()
            case "accepting" if council.status != "accepted" and chance.random() < 0.8:
                council.refuse_accepting("The checkout is not ready.")
            case "accepting":
                council.finish_landing()
                council.advance("accepting", None)
            case "stopping":
                council.advance("stopping", None)

    moves = [
        *[take_the_step] * 6,
        lambda: council.step and council.give_up(council.step, "No disk."),
        lambda: council.inject(Message("k", "Owner", "Hello")),
        lambda: council.reject(Message("k", "Owner", "No", "rejection"), resume=seed < 5),
        lambda: council.abort(),
        lambda: council.resume(),
        lambda: council.accept("tip"),
    ]
    for _ in range(150):
        before = council.status
        with suppress(ConductorError):
            chance.choice(moves)()
        assert council.running == (council.step == "preparing") == (not council.ended_at)
        assert council.round.number <= council.last_round
        assert council.status != "consensus" or council.round.unanimous
        assert before != "accepted" or council.status == "accepted"
    assert stored.validate_json(stored.dump_json(council, by_alias=True)) == council


def test_a_vote_outlasts_the_cutting_of_a_long_reply():
    council, half = in_memory(), "words\n" * (MAX_REPLY_CHARS // 6)
    for part in council.round.parts.values():
        part.hear(Reply("done", f"```\n{half}```\n{half}[CONSENSUS: YES]"))
        assert part.reply.text.count("```") == 1
    stored = TypeAdapter(Council)
    assert stored.validate_json(stored.dump_json(council, by_alias=True)).round.unanimous


def test_a_message_is_repeated_to_a_councillor_whose_turn_failed():
    council, message = in_memory(), Message("key", "Owner", "Count per user")
    council.inject(message)
    play(council, NO, NO, NO)
    assert [council.news_for(agent.name) for agent in council.agents] == [[message]] * 3
    play(council, NO, FAILED, NO)
    assert [council.news_for(agent.name) for agent in council.agents] == [[], [message], []]
    play(council, NO, NO, NO)
    assert not any(council.news_for(agent.name) for agent in council.agents)
