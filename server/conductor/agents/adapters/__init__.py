"""One adapter for each agent: how its hooks are wired, installed and read.

`conductor notify` imports an adapter on every hook. So at import time an adapter needs nothing
beyond json, re and typing; the heavier work is in the objects that it is handed.
"""

from importlib import import_module

from conductor.agents.adapters.base import Adapter

NAMES = (
    *("claude", "codex", "opencode", "agy", "aider", "amp", "copilot"),
    *("cursor", "dsh", "gemini", "goose", "omp", "pi"),
)


def load(name: str) -> Adapter:
    """The adapter of this name. Without a name, one that does nothing."""
    if not name:
        return Adapter()
    adapter: Adapter = import_module(f"{__name__}.{name}").ADAPTER
    return adapter
