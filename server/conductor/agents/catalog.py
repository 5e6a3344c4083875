"""The catalog: the built-in agents, the configured ones over them, and the saved ones on top."""

import json
import threading
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from conductor.agents.agent import Agent
from conductor.errors import Invalid, NotFound, Unavailable
from conductor.json_files import read_json
from conductor.paths import DataDir, shipped, write_private
from conductor.settings import CatalogSettings, Settings, Table, validated

MASK = "***"

# What a saved entry takes from the one that it replaces, unless it says otherwise.
_INHERITED = (
    *("adapter", "signal", "site", "yolo", "session"),
    *("trustPrompt", "trustAnswers", "questions", "screen"),
)

Entry = dict[str, Any]
Source = Literal["built-in", "configured", "saved"]


class Saved(Table):
    """catalog.json in the data directory."""

    version: Literal[1] = 1
    agents: list[Entry] = Field([])
    hidden: list[str] = Field([])


def as_entry(agent: Agent) -> Entry:
    """The agent as a person would write it."""
    return agent.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def masked(agent: Agent) -> Entry:
    return as_entry(agent) | {"env": dict.fromkeys(agent.env, MASK)}


class Catalog:
    """Its changes write to disk, so make them from a thread."""

    def __init__(self, settings: Settings) -> None:
        layers = [("catalog.agents", settings.catalog)]
        if path := settings.catalog_path:
            file = validated(CatalogSettings, read_json(path), str(path))
            layers.append((f"{path}, agents", file))

        self._built_in = _parse("the built-in catalog", _built_in_entries())
        use_defaults = not any(layer.disable_defaults for _, layer in layers)
        self._originals = dict(self._built_in) if use_defaults else {}
        for source, layer in layers:
            self._originals |= _parse(source, layer.agents)

        self._path = DataDir(settings.data_dir).catalog
        self._changing = threading.Lock()
        exists = self._path.exists()
        self._saved = validated(Saved, read_json(self._path) if exists else {}, str(self._path))
        self._agents = self._layered(self._saved, f"{self._path}, agents")

    # Reading

    def __iter__(self) -> Iterator[Agent]:
        return (agent for agent in self._agents.values() if agent.id not in self._saved.hidden)

    @property
    def hidden(self) -> list[Agent]:
        return [agent for agent in self._agents.values() if agent.id in self._saved.hidden]

    def find(self, agent_id: str) -> Agent | None:
        """Hidden or not."""
        return self._agents.get(agent_id)

    def get(self, agent_id: str) -> Agent:
        if agent_id in self._saved.hidden:
            raise Invalid(
                "unknown_agent", f'"{agent_id}" is hidden. Restore it on the Agents page.'
            )
        if agent := self.find(agent_id):
            return agent
        known = ", ".join(agent.id for agent in self) or "none; add one on the Agents page"
        raise Invalid("unknown_agent", f'There is no agent "{agent_id}". The catalog has: {known}.')

    def as_engine(self, agent_id: str) -> Agent:
        """A built-in agent, or the user's entry in its place with what that leaves unsaid."""
        built_in = self._built_in[agent_id]
        agent = self.find(agent_id) or built_in
        unsaid = [name for name in ("adapter", "session", "yolo") if not getattr(agent, name)]
        filled = agent.model_copy(update={name: getattr(built_in, name) for name in unsaid})
        return self._with_adapters_eyes(filled)

    def source(self, agent_id: str) -> Source:
        if self.saved_entry(agent_id):
            return "saved"
        same = self._originals[agent_id] is self._built_in.get(agent_id)
        return "built-in" if same else "configured"

    def original(self, agent_id: str) -> Agent | None:
        """The built-in or configured agent of this id, whatever is saved over it."""
        return self._originals.get(agent_id)

    # Changing

    def save(self, entry: Entry) -> Agent:
        with self._changing:
            agent_id = validated(Agent, entry, "the agent").id
            if "env" in entry:
                entry = entry | {"env": self._env_to_store(agent_id, entry["env"])}
            agents = {saved["id"]: saved for saved in self._saved.agents} | {agent_id: entry}
            self._store(list(agents.values()), set(self._saved.hidden) - {agent_id})
            return self._agents[agent_id]

    def delete(self, agent_id: str) -> None:
        """Remove a saved entry, which brings back any original. An original is hidden instead."""
        with self._changing:
            if not self.saved_entry(agent_id):
                self._store(self._saved.agents, {*self._saved.hidden, self._known(agent_id)})
                return
            others = [entry for entry in self._saved.agents if entry["id"] != agent_id]
            self._store(others, set(self._saved.hidden) - {agent_id})

    def set_hidden(self, agent_id: str, hidden: bool) -> None:
        with self._changing:
            others = set(self._saved.hidden) - {self._known(agent_id)}
            self._store(self._saved.agents, others | {agent_id} if hidden else others)

    def _known(self, agent_id: str) -> str:
        if agent_id not in self._agents:
            raise NotFound("unknown_agent", "There is no such agent. It may have been deleted.")
        return agent_id

    def saved_entry(self, agent_id: str) -> Entry:
        return next((entry for entry in self._saved.agents if entry["id"] == agent_id), {})

    def _original_env(self, agent_id: object) -> dict[str, str]:
        original = self._originals.get(str(agent_id))
        return original.env if original else {}

    def _env_to_store(self, agent_id: str, env: dict[str, str]) -> dict[str, str]:
        """A value that is the original's is stored masked, so that it follows the config file."""
        original, earlier = self._original_env(agent_id), self.saved_entry(agent_id).get("env", {})
        known, stored = original | earlier, {}
        for name, value in env.items():
            if value == MASK and name not in known:
                raise Invalid(
                    "bad_setting", f'"env.{name}" has no earlier value to keep. Give one.'
                )
            kept = known[name] if value == MASK else value
            stored[name] = MASK if kept == original.get(name) else kept
        return stored

    def _store(self, agents: list[Entry], hidden: set[str]) -> None:
        saved = Saved(agents=agents, hidden=sorted(hidden))
        layered = self._layered(saved, "the agent")
        try:
            write_private(self._path, json.dumps(saved.model_dump(), indent=2).encode() + b"\n")
        except OSError as error:
            raise Unavailable(
                "not_saved", f"Cannot write {self._path}: {error.strerror}."
            ) from None
        self._saved, self._agents = saved, layered

    # Layering

    def _layered(self, saved: Saved, source: str) -> dict[str, Agent]:
        agents = self._originals | _parse(source, [self._completed(e) for e in saved.agents])
        return {agent.id: self._with_adapters_eyes(agent) for agent in agents.values()}

    def _completed(self, entry: Entry) -> Entry:
        if original := self._originals.get(str(entry.get("id"))):
            entry = {k: v for k, v in as_entry(original).items() if k in _INHERITED} | entry
        if isinstance(env := entry.get("env"), dict):
            below = self._original_env(entry.get("id"))
            kept = {name: value for name, value in env.items() if value != MASK or name in below}
            entry = entry | {"env": {n: below[n] if v == MASK else v for n, v in kept.items()}}
        return entry

    def _with_adapters_eyes(self, agent: Agent) -> Agent:
        """An agent that names an adapter draws that program's screens, unless it describes any."""
        if not (model := self._built_in.get(agent.adapter)):
            return agent
        unsaid = {"questions", "screen"} - agent.model_fields_set
        return agent.model_copy(update={name: getattr(model, name) for name in unsaid})


def _built_in_entries() -> list[Entry]:
    """The best tested first, and the shell last."""
    order = {"claude": -3, "codex": -2, "opencode": -1, "shell": 1}
    files = sorted(shipped("catalog").glob("*.json"), key=lambda f: (order.get(f.stem, 0), f.stem))
    return [read_json(file) for file in files]


def _parse(source: str, entries: list[Entry]) -> dict[str, Agent]:
    agents: dict[str, Agent] = {}
    for number, entry in enumerate(entries):
        agent = validated(Agent, entry, f"{source}[{number}]")
        if agents.setdefault(agent.id, agent) is not agent:
            raise Invalid("bad_setting", f'In {source}: two agents have the id "{agent.id}".')
    return agents
