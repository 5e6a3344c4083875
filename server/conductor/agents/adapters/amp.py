"""amp."""

from conductor.agents.adapters.base import Adapter


class Agent(Adapter):
    name = title = "amp"


ADAPTER = Agent()
