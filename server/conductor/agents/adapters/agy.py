"""agy."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "agy"


ADAPTER = Agent()
