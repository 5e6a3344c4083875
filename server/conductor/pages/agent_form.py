"""Between a catalog entry and the fields of the form that edits it."""

import json
import shlex

from pydantic import BaseModel

from conductor.agents.agent import Agent
from conductor.agents.catalog import MASK, Entry, as_entry
from conductor.errors import Invalid

_ADVANCED = ("session", "trustPrompt", "trustAnswers", "questions", "screen")


class AgentForm(BaseModel):
    """All is text here. The entry that it makes is what gets validated."""

    editing: bool = False
    id: str = ""
    name: str = ""
    initials: str = ""
    description: str = ""
    command: str = ""
    allow_args: bool = False
    cwd: str = ""
    icon: str = "i-lucide-bot"
    site: str = ""
    adapter: str = ""
    probe: bool = False
    signal: str = "bell"
    pattern: str = ""
    tool_events: bool = False
    env: str = ""
    env_passthrough: str = ""
    yolo_args: str = ""
    yolo_env: str = ""
    advanced: str = ""

    @classmethod
    def of(cls, agent: Agent, saved: Entry) -> "AgentForm":
        advanced = {key: saved[key] for key in _ADVANCED if key in saved}
        same = ("id", "name", "initials", "description", "allow_args", "cwd", "icon", "adapter")
        return cls(
            **agent.model_dump(include={*same, "probe"}),
            editing=True,
            command=shlex.join(agent.command),
            site=agent.site or "",
            signal=agent.signal_kind,
            pattern=(agent.signal and agent.signal.pattern) or "",
            tool_events=bool(agent.signal and agent.signal.tool_events),
            env="\n".join(f"{name}={MASK}" for name in agent.env),
            env_passthrough=" ".join(agent.env_passthrough),
            yolo_args=shlex.join(agent.yolo.args),
            yolo_env="\n".join(f"{name}={value}" for name, value in agent.yolo.env.items()),
            advanced=json.dumps(advanced, indent=2, ensure_ascii=False) if advanced else "",
        )

    def argv(self) -> list[str]:
        return _words(self.command, "Command")

    def entry(self, original: Agent | None) -> Entry:
        yolo = {
            "args": _words(self.yolo_args, "Yolo arguments"),
            "env": _variables(self.yolo_env, "Yolo variables"),
        }
        signal = {"kind": self.signal, "pattern": self.pattern, "toolEvents": self.tool_events}
        entry = self._advanced() | {
            "id": self.id.strip(),
            "name": self.name.strip(),
            "initials": self.initials.strip(),
            "description": self.description.strip(),
            "command": self.argv(),
            "allowArgs": self.allow_args,
            "cwd": self.cwd.strip(),
            "icon": self.icon,
            "site": self.site.strip() or None,
            "adapter": self.adapter,
            "probe": self.probe,
            "signal": {key: value for key, value in signal.items() if value},
            "env": _variables(self.env, "Variables"),
            "envPassthrough": self.env_passthrough.replace(",", " ").split(),
            "yolo": {key: value for key, value in yolo.items() if value},
        }
        if original and entry["yolo"] == as_entry(original).get("yolo", {}):
            del entry["yolo"]  # so that it follows the original's
        return entry

    def _advanced(self) -> Entry:
        try:
            advanced = json.loads(self.advanced.strip() or "{}")
        except (ValueError, RecursionError) as error:
            raise Invalid("bad_setting", f"Recipes is not valid JSON: {error}.") from None
        if not isinstance(advanced, dict) or not advanced.keys() <= {*_ADVANCED}:
            raise Invalid(
                "bad_setting", f"Recipes is an object with any of {', '.join(_ADVANCED)}."
            )
        return advanced


def _words(line: str, field: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError:
        raise Invalid(
            "bad_setting", f"{field} has a quote or a backslash that is not closed."
        ) from None


def _variables(text: str, field: str) -> dict[str, str]:
    variables = {}
    for number, line in enumerate(text.splitlines(), start=1):
        name, equals, value = line.partition("=")
        if equals:
            variables[name.strip()] = value
        elif line.strip():
            raise Invalid("bad_setting", f"Line {number} of {field} must be NAME=value.")
    return variables
