"""copilot."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "copilot"


ADAPTER = Agent()
