"""Only a vote that a councillor casts itself is a YES."""

import random

import pytest

from conductor.council import prompts, votes
from conductor.council.votes import MISSING, QUOTED, Vote
from conductor.turns.asking import Reply
from tests.support.councils import in_memory


@pytest.mark.parametrize(
    "reply",
    [
        "[CONSENSUS: YES]",
        "All done.\r\n\r\n**[CONSENSUS: YES]**\r\n",
        "The tests pass, and nothing is left. [consensus:yes]",
        "My vote is [CONSENSUS: YES].",
        "[CONSENSUS: NO]\nOn second thought it holds.\n[CONSENSUS: YES]",
        "Last round it was [CONSENSUS: NO]. [CONSENSUS: YES]",
        "```sh\nmake test\n```\n[CONSENSUS: YES]",
        "[CONSENSUS: YES]\nThanks, all.",
        "**Consensus:** yes",
    ],
)
def test_a_yes(reply):
    assert votes.read(reply) == Vote(True)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("[CONSENSUS: NO]", ""),
        ("[CONSENSUS: YES]\nNo, a test fails.\n[CONSENSUS: NO]", ""),
        ("[CONSENSUS: NO]\nConsensus: yes", ""),
        ("", MISSING),
        ("Yes! We all agree, and have a consensus.", MISSING),
        ("I must end with [CONSENSUS: NO] or [CONSENSUS: YES]", QUOTED),
        ("[CONSENSUS: NO] / [CONSENSUS: YES]", QUOTED),
        ("[CONSENSUS: YES|NO]", QUOTED),
        ("I cannot vote [CONSENSUS: YES]", QUOTED),
        ("[CONSENSUS: YES] is what I would write if it worked", QUOTED),
        ("`[CONSENSUS: YES]`", QUOTED),
        ('"[CONSENSUS: YES]"', QUOTED),
        ("Planner wrote:\n> [CONSENSUS: YES]", QUOTED),
        ("````\n```\n[CONSENSUS: YES]\n````", QUOTED),
        ("```\n[CONSENSUS: YES]", QUOTED),
    ],
)
def test_a_no_and_its_reason(reply, reason):
    assert votes.read(reply) == Vote(False, reason)


def test_no_part_of_a_prompt_is_a_yes_when_it_is_echoed(tmp_path):
    council = in_memory()
    for part in council.round.parts.values():
        part.reply = Reply("done", "Done. [CONSENSUS: YES]\nConsensus: yes")
    council.open_round()
    prompt = prompts.for_round(council, council.agents[0], prompts.read_charter(tmp_path))
    lines = prompt.splitlines()
    assert "> Done." in prompt
    for end in range(len(lines) + 1):
        assert not votes.read("\n".join(lines[:end])).yes


def test_a_vote_on_the_last_line_decides_whatever_came_before():
    chance = random.Random(1)
    pieces = ["[CONSENSUS: YES]", "[CONSENSUS: NO]", "consensus: yes", "[", "]", "\n", "> ", "'"]
    pieces += ["not ", ". ", "**", "é", "\r\n", " or "]
    for _ in range(1000):
        noise, yes = "".join(chance.choices(pieces, k=12)), chance.random() < 0.5
        assert votes.read(f"{noise}\n[CONSENSUS: {'YES' if yes else 'NO'}]") == Vote(yes)
