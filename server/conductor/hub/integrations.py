"""The adapters as the server's user has them: what is installed, and installing more."""

import logging
from typing import NamedTuple

from conductor.agents import adapters
from conductor.agents.adapters.base import Adapter
from conductor.agents.hook_files import HookFiles
from conductor.agents.installing import Installer, Result, Status, own_home
from conductor.errors import ConductorError, NotFound
from conductor.paths import absolute

log = logging.getLogger(__name__)


class Integration(NamedTuple):
    adapter: Adapter
    status: Status
    paths: list[str]
    snippets: list[tuple[str, str]]

    @property
    def reaches(self) -> bool:
        """Whether a session that the server starts gets our hooks."""
        return self.adapter.wired_at_launch or self.status == "installed"


class Integrations:
    """Every method blocks."""

    def __init__(self, hooks: HookFiles) -> None:
        self.hooks = hooks
        self._given_the_skill: set[str] = set()

    def all(self) -> list[Integration]:
        home = absolute("~")
        installers = [Installer(adapters.load(n), self.hooks.binary, home) for n in adapters.NAMES]
        return [
            Integration(i.adapter, i.status(), [*map(str, i.paths)], i.snippets) for i in installers
        ]

    def install(self, name: str) -> Result:
        if name not in adapters.NAMES:
            raise NotFound("unknown_adapter", f"The adapters are {', '.join(adapters.NAMES)}.")
        return Installer(adapters.load(name), self.hooks.binary, own_home()).install()

    def offer_skill(self, name: str) -> None:
        """One attempt for each adapter, for as long as this server runs."""
        if not name or name in self._given_the_skill:
            return
        self._given_the_skill.add(name)
        result = Result()
        try:
            Installer(adapters.load(name), self.hooks.binary, own_home()).install_skill(result)
        except ConductorError as error:
            result.left.append((error.message, ""))
        for problem, _ in result.left:
            log.warning("The skill was not installed: %s", problem)
