"""The catalog: built-in agents from data files, with the user's own laid over them."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field

from conductor.errors import Invalid
from conductor.paths import shipped
from conductor.settings import CatalogSettings, EnvName, Settings, Table, read_json, validated

MAX_ARGUMENTS = 32
MAX_ARGUMENT_BYTES = 4096
MAX_ENV_VALUE_BYTES = 16384


def _os_text(limit: int) -> AfterValidator:
    def check(text: str) -> str:
        if "\0" in text or len(text.encode()) > limit:
            raise ValueError(f"must be at most {limit} bytes, without NUL")
        return text

    return AfterValidator(check)


def _names_a_program(command: list[str]) -> list[str]:
    if not command[0].strip():
        raise ValueError("must begin with a program")
    return command


Argument = Annotated[str, _os_text(MAX_ARGUMENT_BYTES)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=128)]


class Agent(Table):
    model_config = ConfigDict(str_strip_whitespace=False)  # arguments are passed as they are

    id: str = Field(pattern=r"^[a-z0-9-]{1,32}$")
    name: str = Field("", max_length=60)
    initials: str = Field("", max_length=2)
    description: str = Field("", max_length=200)
    command: Annotated[list[Argument], AfterValidator(_names_a_program)] = Field(
        min_length=1, max_length=MAX_ARGUMENTS
    )
    allow_args: bool = False
    cwd: Argument = ""
    env: dict[Variable, Annotated[str, _os_text(MAX_ENV_VALUE_BYTES)]] = Field({}, max_length=32)
    env_passthrough: list[EnvName] = Field([], max_length=32)
    icon: str = Field("i-lucide-bot", pattern=r"^[a-z0-9][a-z0-9:-]{0,63}$")
    site: str | None = Field(None, pattern=r"^https://[^\s/@]+(/\S*)?$", max_length=200)

    @property
    def title(self) -> str:
        return self.name.strip() or self.id

    @property
    def badge(self) -> str:
        """Two letters that stand for the agent in a list."""
        first, *rest = self.title.split()
        return self.initials or (first[0] + rest[0][0] if rest else first[:2]).upper()


class Catalog:
    def __init__(self, settings: Settings) -> None:
        layers = [("catalog.agents", settings.catalog)]
        if path := settings.catalog_path:
            layers.append(
                (f"{path}, agents", validated(CatalogSettings, read_json(path), str(path)))
            )

        self._agents: dict[str, Agent] = {}
        if not any(layer.disable_defaults for _, layer in layers):
            for file in sorted(shipped("catalog").glob("*.json")):
                self._add(file.name, [read_json(file)])
        for source, layer in layers:
            self._add(source, layer.agents)

    def _add(self, source: str, entries: list[dict[str, Any]]) -> None:
        agents = [validated(Agent, entry, f"{source}[{n}]") for n, entry in enumerate(entries)]
        ids = [agent.id for agent in agents]
        for agent in agents:
            if ids.count(agent.id) > 1:
                raise Invalid("bad_setting", f'In {source}: two agents have the id "{agent.id}".')
            self._agents[agent.id] = agent

    def __iter__(self) -> Iterator[Agent]:
        return iter(self._agents.values())

    def get(self, agent_id: str) -> Agent:
        if agent := self._agents.get(agent_id):
            return agent
        known = ", ".join(self._agents) or "none; add one to catalog.agents"
        raise Invalid("unknown_agent", f'There is no agent "{agent_id}". The catalog has: {known}.')
