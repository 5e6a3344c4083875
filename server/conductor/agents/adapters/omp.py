"""omp."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "omp"


ADAPTER = Agent()
