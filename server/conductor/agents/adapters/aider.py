"""aider."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "aider"


ADAPTER = Agent()
