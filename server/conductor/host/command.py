"""From the command that follows `conductor host --` to a launch. These calls block."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from conductor.agents.agent import Agent
from conductor.agents.catalog import Catalog
from conductor.agents.command_line import compose
from conductor.agents.environment import TERMINAL, find_program
from conductor.agents.hook_files import HookFiles
from conductor.agents.identity import without_identity
from conductor.agents.probes import Probes
from conductor.agents.recipes import Signal
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid
from conductor.paths import DataDir
from conductor.protocol import Size, plain
from conductor.settings import Settings, validated
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Launch

_SHELLS = ("sh", "bash", "zsh", "fish", "dash", "ksh", "csh", "tcsh", "nu")
_OWN_SECRETS = ("CONDUCTOR_HOST_TOKEN", "CONDUCTOR_WORKBENCH_TOKEN")


class Command(NamedTuple):
    agent: Agent
    args: list[str]

    @classmethod
    def recognise(
        cls, words: list[str], catalog: Catalog, agent_id: str, pattern: str
    ) -> "Command":
        """It runs as it was typed. The catalog only says how to understand it."""
        typed = [Path(words[0]).name, *words[1:]]

        def shared(agent: Agent) -> int:
            known = [Path(agent.command[0]).name, *agent.command[1:]]
            return len(known) if typed[: len(known)] == known else 0

        if agent_id:
            agent = catalog.get(agent_id)
        else:
            agent = max(filter(shared, catalog), key=shared, default=None) or _unknown(typed[0])
        length = shared(agent) or 1
        changes: dict[str, object] = {"command": words[:length]}
        if pattern:
            changes["signal"] = validated(
                Signal, {"kind": "pattern", "pattern": pattern}, "--signal-pattern"
            )
        return cls(agent.model_copy(update=changes), words[length:])

    def launch(
        self, settings: Settings, folder: KeeperFolder, session_id: str, size: Size
    ) -> tuple[Launch, Wiring, str]:
        """Also the agent's own id for its conversation, if that is known already."""
        agent, cwd, hooks = self.agent, _here(), HookFiles(DataDir(folder.path))
        own = {k: v for k, v in without_identity(os.environ).items() if k not in _OWN_SECRETS}
        env = {"PATH": os.defpath} | agent.env | own | TERMINAL
        try:
            program = find_program(agent, env, cwd)
        except Invalid:
            words = f'"{agent.command[0]}" is not a program that can be run here.'
            raise Invalid("agent_not_found", words) from None
        hooks.write()
        env |= {
            "CONDUCTOR_SESSION_ID": session_id,
            "CONDUCTOR_AGENT": agent.id,
            "CONDUCTOR_BIN": hooks.binary,
            "CONDUCTOR_SKILL": str(hooks.skill),
            "CONDUCTOR_NOTIFY_SOCKET": str(folder.socket_path),
        }
        wiring = Wiring(
            adapter=agent.adapter,
            hooks=hooks,
            folder=folder.path,
            cwd=cwd,
            version=Probes().examine(agent).version if agent.adapter else "",
            yolo=False,
            mcp=False,
            env=env,
            command=list(agent.command),
            args=list(self.args),
        )
        arguments, conversation = compose(agent, wiring, "")
        scrollback = settings.scrollback_bytes
        launch = Launch([program, *arguments], str(cwd), wiring.env, *size, scrollback, tied=True)
        return launch, wiring, conversation


def _here() -> Path:
    try:
        return Path.cwd()
    except OSError:
        raise Invalid("bad_cwd", "The current directory is gone. Change to another.") from None


def _unknown(program: str) -> Agent:
    entry = {
        "id": "-".join(re.findall(r"[a-z0-9]+", program.lower()))[:32] or "program",
        "name": plain(program),
        "command": ["unknown"],
        "signal": {"kind": "none" if program in _SHELLS else "bell"},
    }
    return Agent.model_validate(entry)
