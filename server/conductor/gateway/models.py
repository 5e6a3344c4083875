"""From a model's name to the engine that runs it."""

import re
from collections.abc import Collection
from typing import NamedTuple

from conductor.agents import engines
from conductor.gateway.errors import UnknownModel
from conductor.protocol import plain

MAX_MODEL_CHARS = 200

_ALIASES = dict.fromkeys(("opus", "sonnet", "haiku"), "claude")
_FAMILIES = {"claude": "claude", "gpt": "codex", "composer": "cursor", "gemini": "gemini"}
_NAME = re.compile(r"\w[\w.:/@\[\]-]*", re.ASCII)
_DISOWNED = re.compile(r"not found|not exist|not supported|unavailable", re.IGNORECASE)


class Route(NamedTuple):
    name: str  # as the client knows it
    engine: str
    model: str  # empty for the engine's own choice

    def is_disowned_by(self, error: str) -> bool:
        """Only the engine knows every model, and it says so in its provider's words."""
        return bool(self.model and self.model in error and _DISOWNED.search(error))


def route(name: str) -> Route:
    if name in engines.NAMES:
        return Route(name, name, "")
    engine, _, model = name.partition("/")
    if engine not in engines.NAMES:
        family, _, version = name.partition("-")
        engine, model = _FAMILIES.get(family, "") if version else _ALIASES.get(name, ""), name
    if not (engine and _NAME.fullmatch(model) and len(name) <= MAX_MODEL_CHARS):
        raise UnknownModel(
            f'The model "{plain(name, MAX_MODEL_CHARS)}" does not exist here. '
            f"Name an engine ({', '.join(engines.NAMES)}), ENGINE/MODEL, {', '.join(_ALIASES)}, "
            f"or one of {', '.join(f'{family}-*' for family in _FAMILIES)}."
        )
    return Route(name, engine, model)


def listed(further: Collection[str]) -> list[Route]:
    return [route(name) for name in dict.fromkeys((*further, *engines.NAMES, *_ALIASES))]
