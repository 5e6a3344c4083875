"""cursor."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "cursor"


ADAPTER = Agent()
