"""pi."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "pi"


ADAPTER = Agent()
