"""Working out exactly what a launch runs, where, and in which environment. These calls block."""

import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from conductor.agents.agent import Agent
from conductor.agents.command_line import compose
from conductor.agents.environment import TERMINAL, environment, find_program
from conductor.agents.probes import Finding
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid
from conductor.hub.integrations import Integrations
from conductor.protocol import Size
from conductor.session.progress import after_set_up
from conductor.session.typist.prompts import Prompt
from conductor.settings import Settings
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Launch
from conductor.workspace.repository.history import Start
from conductor.workspace.roots import Roots

DEFAULT_SIZE = Size(120, 32)


@dataclass(frozen=True)
class Order:
    agent_id: str
    name: str = ""
    cwd: str = ""
    args: list[str] = field(default_factory=list)
    size: Size = DEFAULT_SIZE
    yolo: bool | None = None  # None leaves it to the settings
    prompt: str = ""
    by: str = ""  # whose prompt it is
    anywhere: bool = False  # not bound by the allowed roots
    resumed_from: str | None = None
    conversation: str = ""  # the agent's own, to go on with
    inherited: list[Prompt] = field(default_factory=list)  # a role's, or an earlier session's
    env: dict[str, str] | None = None  # in place of the server's own
    variables: dict[str, str] = field(default_factory=dict)  # beside those
    session_id: str = ""  # chosen by a caller that must know, after a crash, whether it started
    set_up: str = ""  # a shell command to run first
    start: Start | None = None  # of its commits, if that is before the launch


class Prepared(NamedTuple):
    launch: Launch
    files: dict[str, str]  # for the session's folder
    conversation: str
    yolo: bool
    notes: list[str]


@dataclass
class Preparer:
    settings: Settings
    roots: Roots
    integrations: Integrations
    base_url: str

    def prepare(
        self, agent: Agent, order: Order, finding: Finding, folder: KeeperFolder, token: str
    ) -> Prepared:
        cwd = self.roots.directory(order.cwd or agent.cwd, anywhere=order.anywhere)
        env = self.environment(agent) if order.env is None else order.env | TERMINAL
        env |= order.variables
        env |= self.identity(agent, cwd, folder.path.name, token, env.get("PATH", ""))
        env["CONDUCTOR_NOTIFY_SOCKET"] = str(folder.socket_path)
        program = find_program(agent, env, cwd)
        if finding.verdict == "impostor":
            raise Invalid("agent_not_found", f"{agent.title} is not installed. {finding.words}.")
        notes = [finding.words] if finding.verdict == "mismatch" else []

        wants_yolo = self.settings.yolo if order.yolo is None else order.yolo
        if wants_yolo and not agent.yolo:
            notes.append(f"{agent.title} has no yolo recipe, so it starts as it always does")
        wiring = Wiring(
            adapter=agent.adapter,
            hooks=self.integrations.hooks,
            folder=folder.path,
            cwd=cwd,
            version=finding.version,
            yolo=wants_yolo and bool(agent.yolo),
            mcp=self.settings.agents.mcp,
            env=env,
            command=list(agent.command),
            args=list(order.args),
        )
        arguments, conversation = compose(agent, wiring, order.conversation)
        if self.settings.agents.install_skill:
            self.integrations.offer_skill(agent.adapter)
        scrollback = self.settings.scrollback_bytes
        argv = [program, *arguments]
        argv = after_set_up(order.set_up, argv) if order.set_up else argv
        launch = Launch(argv, str(cwd), wiring.env, *order.size, scrollback)
        return Prepared(launch, wiring.files, conversation, wiring.yolo, notes + wiring.notes)

    def environment(self, agent: Agent) -> dict[str, str]:
        return environment(agent, self.settings.env_passthrough, os.environ)

    def identity(
        self, agent: Agent, cwd: Path, session_id: str, token: str, search_path: str
    ) -> dict[str, str]:
        """What tells an agent's commands which session they are in, and where ours are."""
        hooks = self.integrations.hooks
        if not shutil.which("conclave", path=search_path):
            search_path = os.pathsep.join(filter(None, (search_path, str(hooks.commands))))
        return {
            "PWD": str(cwd),
            "PATH": search_path,
            "CONCLAVE_BIN": str(hooks.commands / "conclave"),
            "CONDUCTOR_SESSION_ID": session_id,
            "CONDUCTOR_AGENT": agent.id,
            "CONDUCTOR_BIN": hooks.binary,
            "CONDUCTOR_SKILL": str(hooks.skill),
            "CONDUCTOR_DATA_DIR": str(self.settings.data_dir),
            "CONDUCTOR_NOTIFY_URL": f"{self.base_url}/api/sessions/{session_id}/attention",
            "CONDUCTOR_NOTIFY_TOKEN": token,
        }
