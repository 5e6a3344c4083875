"""dsh."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "dsh"


ADAPTER = Agent()
