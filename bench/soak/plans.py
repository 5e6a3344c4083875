"""How large a soak is."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    sessions: int  # that run throughout
    viewers: int
    churners: int  # each launches one short session after another
    crews: int
    parents: int  # half of them wait for their results, and half have them pushed
    kills: int
    fills: int
    victims: int  # sessions whose keeper is killed
    work: int  # prompts, turns and snapshots between two kills, on average
    pause_s: float  # between two prompts to one session, and a viewer's life
    false_starts: float  # the share of kills after which the next server is killed as it starts
    rounds: int  # of churn without faults, in which growth is measured
    minutes: float = math.inf  # after which no more faults begin


PLANS = {
    "full": Plan(100, 200, 4, 2, 8, 50, 6, 1, 100, 60.0, 0.2, 30),
    "middle": Plan(12, 24, 2, 1, 4, 10, 3, 1, 30, 8.0, 0.2, 21),
    "short": Plan(3, 5, 1, 1, 2, 3, 1, 1, 6, 2.0, 0.0, 0),
}
