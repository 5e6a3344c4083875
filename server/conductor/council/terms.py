"""What a council is asked to do, by whom, and within which limits."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from conductor.agents import engines
from conductor.agents.engines.options import Options, changed
from conductor.agents.recipes import os_text

MAX_COUNCILLORS = 12
MAX_NAME_CHARS = 32
MAX_TEXT_BYTES = 100_000  # of a task, a message or feedback
MAX_PERSONA_BYTES = 10_000
MAX_ROUNDS = 100
MAX_TIMEOUT_MS = 24 * 3600 * 1000


def _name(name: str) -> str:
    """It becomes a folder, a branch and a file."""
    if not re.fullmatch(rf"[^\W_][\w-]{{0,{MAX_NAME_CHARS - 1}}}", name):
        raise ValueError(
            f"must be at most {MAX_NAME_CHARS} letters, digits, '_' and '-', "
            "and begin with a letter or a digit"
        )
    return name


def _engine(name: str) -> str:
    if name not in engines.NAMES:
        raise ValueError(f"must be one of {', '.join(engines.NAMES)}")
    return name


def _some_words(text: str) -> str:
    if not (words := text.replace("\r\n", "\n").strip("\ufeff \t\n")):
        raise ValueError("must have some text")
    return words


Words = Annotated[str, os_text(MAX_TEXT_BYTES), AfterValidator(_some_words)]
Rounds = Annotated[int, Field(ge=1, le=MAX_ROUNDS)]
Budget = Annotated[float, Field(gt=0, allow_inf_nan=False, description="For each councillor.")]


class _Given(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")


class Councillor(_Given):
    name: Annotated[str, AfterValidator(_name)]
    persona: Annotated[str, os_text(MAX_PERSONA_BYTES)] = ""
    emoji: Annotated[str, os_text(32)] = ""
    engine: Annotated[str, AfterValidator(_engine)] = "claude"
    model: str | None = None
    effort: str | None = None
    permission_mode: str | None = None


def _named_apart(agents: list[Councillor]) -> list[Councillor]:
    """In any case, since some file systems ignore it."""
    names = [agent.name.casefold() for agent in agents]
    if twice := [agent.name for agent in agents if names.count(agent.name.casefold()) > 1]:
        raise ValueError(f"must have different names, but two are called {twice[-1]}")
    return agents


DEFAULT_COUNCILLORS = (
    Councillor(
        name="Planner",
        emoji="🟠",
        persona="You break the task down, choose the design, and keep the plan true.",
    ),
    Councillor(
        name="Generator",
        emoji="🟢",
        persona="You write the code and its tests, as the plan has them.",
    ),
    Councillor(
        name="Evaluator",
        emoji="🔵",
        persona="You check the others' work by running it, and pass only what you saw succeed.",
    ),
)


class Terms(_Given):
    task: Words
    agents: Annotated[list[Councillor], AfterValidator(_named_apart)] = Field(
        default=list(DEFAULT_COUNCILLORS), min_length=1, max_length=MAX_COUNCILLORS
    )
    max_rounds: Rounds = 15
    agent_timeout_ms: int = Field(default=30 * 60 * 1000, ge=1000, le=MAX_TIMEOUT_MS)
    max_turns_per_agent: int = Field(default=30, ge=1)
    max_budget_usd: Budget | None = None
    default_permission_mode: str = "bypassPermissions"
    hold: bool = Field(default=False, description="Land nothing until it is accepted.")

    @property
    def limits(self) -> Options:
        """Those that the turn engine keeps."""
        return changed({}, {"maxTurns": self.max_turns_per_agent, "maxBudget": self.max_budget_usd})

    def mode(self, agent: Councillor) -> str:
        return agent.permission_mode or self.default_permission_mode

    def options(self, agent: Councillor) -> Options:
        own = {"model": agent.model, "effort": agent.effort, "permissionMode": self.mode(agent)}
        return changed(self.limits, own)
