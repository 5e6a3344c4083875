"""goose."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "goose"


ADAPTER = Agent()
