"""What an engine is asked."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from conductor.agents.engines.options import MODES, Options, flag
from conductor.agents.engines.reader import Reader
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid

# Conductor itself sees to these, where an engine does not.
_FOR_EVERY_ENGINE = ("model", "permissionMode", "maxTurns", "maxBudget")


@dataclass(frozen=True)
class Brief:
    """What one turn is to do, beside its message."""

    options: Options
    conversation: str  # the one to go on with, if any
    spent_usd: float = 0

    @property
    def mode(self) -> str:
        return str(self.options.get("permissionMode", MODES[0]))

    def flags(self, names: Mapping[str, str]) -> list[str]:
        """`names` gives the engine's flag for each option. With "=", a value may begin with "-"."""
        given = [(word, self.options[name]) for name, word in names.items() if name in self.options]
        return [word if value is True else f"{word}={value}" for word, value in given]


class Engine(ABC):
    name: str
    reader: type[Reader]
    takes: tuple[str, ...] = ()  # options beyond those of every engine
    modes: Mapping[str, list[str]]  # its flags for each permission mode that it has
    needs_version = False
    tells_cost = False
    keeps_limits = False  # it stops itself at maxTurns and maxBudget
    runs_commands = False  # a message that begins with "/" would not reach the model
    compact_command = ""

    def check(self, options: Options) -> None:
        if lacking := [flag(n) for n in options if n not in (*_FOR_EVERY_ENGINE, *self.takes)]:
            raise Invalid("option_unsupported", f"{self.name} has no {', '.join(lacking)}.")
        if (mode := Brief(options, "").mode) not in self.modes:
            raise Invalid(
                "option_unsupported",
                f"{self.name} has no --permission-mode {mode}. It has {', '.join(self.modes)}.",
            )

    @abstractmethod
    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        """What follows the catalog's command, with `wiring.args` in their place. May block.

        The message comes on standard input. This may add to `wiring.env` and `wiring.files`.
        """

    def terminal_arguments(self, options: Options) -> list[str]:
        """What carries over to the agent's own interface, when a person takes it over."""
        return Brief(options, "").flags({"model": "--model"})

    def forget(self, conversation: str, env: Mapping[str, str]) -> None:  # noqa: B027
        """Delete the agent's own record, for an engine that takes skipPersistence. Blocks."""
