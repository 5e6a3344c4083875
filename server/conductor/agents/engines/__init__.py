"""Agents without a terminal: one engine for each, which words a turn's command and reads it."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from conductor.errors import Invalid

if TYPE_CHECKING:  # the commands import this package for its names alone
    from conductor.agents.engines.base import Engine

NAMES = ("claude", "codex", "opencode", "gemini", "cursor")
READ_ONLY = NAMES[:3]  # those that take the option readOnly


def load(name: str) -> Engine:
    if name not in NAMES:
        raise Invalid("unknown_engine", f"The engine must be one of {', '.join(NAMES)}.")
    engine: Engine = import_module(f"{__name__}.{name}").ENGINE
    return engine
