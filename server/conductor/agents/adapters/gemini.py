"""gemini."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "gemini"


ADAPTER = Agent()
