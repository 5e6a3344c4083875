"""What an engine is asked."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType

from conductor.agents.engines.options import MODES, Options, flag
from conductor.agents.engines.reader import Reader
from conductor.agents.wiring import Wiring
from conductor.errors import Invalid
from conductor.terminal.wire import PipeLaunch

# Conductor itself sees to these, where an engine does not.
_FOR_EVERY_ENGINE = ("model", "permissionMode", "maxTurns", "maxBudget")


@dataclass(frozen=True)
class Brief:
    """What one turn is to do, beside its message."""

    options: Options
    conversation: str  # the one to go on with, if any
    spent_usd: float = 0
    # A conversation may keep an earlier turn's choice until it is told another.
    chosen_before: Collection[str] = ()  # names of options and modes
    usual_model: str = ""
    confined: bool = False  # its tools reach nothing outside its directory

    @property
    def mode(self) -> str:
        return str(self.options.get("permissionMode", "plan" if self.read_only else MODES[0]))

    @property
    def read_only(self) -> bool:
        return "readOnly" in self.options

    def flags(self, names: Mapping[str, str]) -> list[str]:
        """`names` gives the engine's flag for each option. With "=", a value may begin with "-"."""
        given = [(word, self.options[name]) for name, word in names.items() if name in self.options]
        return [word if value is True else f"{word}={value}" for word, value in given]


class Engine(ABC):
    name: str
    reader: type[Reader]
    takes: tuple[str, ...] = ()  # options beyond those of every engine
    modes: Mapping[str, list[str]]  # its flags for each permission mode that it has
    settled: tuple[str, ...] = ()  # options that a conversation takes from its first turn
    lasting: tuple[str, ...] = ()  # options that it can be given anew, but never be rid of
    terminal_flags: Collection[str] = ()  # of a turn's own flags, those that its terminal takes too
    deepest: Mapping[str, str] = MappingProxyType({})  # the options with which it thinks hardest
    needs_version = False
    tells_cost = False
    keeps_limits = False  # it stops itself at maxTurns and maxBudget
    confines = False  # it can keep its tools inside their directory
    compact_command = ""
    false_start = ""  # in the error of a first turn that would do if it were tried again

    def check(self, options: Options) -> None:
        if lacking := [flag(n) for n in options if n not in (*_FOR_EVERY_ENGINE, *self.takes)]:
            raise Invalid("option_unsupported", f"{self.name} has no {', '.join(lacking)}.")
        if (mode := Brief(options, "").mode) not in self.modes:
            raise Invalid(
                "option_unsupported",
                f"{self.name} has no --permission-mode {mode}. It has {', '.join(self.modes)}.",
            )
        if "readOnly" in options and mode != "plan":
            raise Invalid("bad_option", f"--read-only cannot go with --permission-mode {mode}.")

    def check_change(self, before: Options, after: Options) -> None:
        """Refuse what a conversation that has had a turn would ignore."""
        for name in self.settled:
            if before.get(name) != after.get(name):
                words = f"{self.name} keeps the {flag(name)} that a conversation began with."
                raise Invalid("option_unsupported", f"{words} Start another session.")
        for name in self.lasting:
            if name in before and name not in after:
                words = f"{self.name} cannot go back to having no {flag(name)}."
                raise Invalid("option_unsupported", f"{words} Switch the session to one by name.")

    @abstractmethod
    def arguments(self, wiring: Wiring, brief: Brief) -> list[str]:
        """What follows the catalog's command, with `wiring.args` in their place. May block.

        The message comes on standard input. This may add to `wiring.env` and `wiring.files`.
        """

    def as_words(self, message: str) -> str:
        """In a form that the program passes to its model, and takes for no command of its own."""
        return message

    def make_worktree(self, launch: PipeLaunch, options: Options) -> Path:
        """Where a new session that has the option `worktree` is to work. Blocks."""
        return Path(launch.cwd)

    def options_in(self, cwd: Path, options: Options) -> Options:
        """Without those that its being in this directory has fulfilled."""
        return options

    def terminal_arguments(self, brief: Brief, version: str, env: dict[str, str]) -> list[str]:
        """What carries over to the agent's own interface at a take-over. This may add to `env`."""
        return brief.flags({"model": "--model"})

    def for_terminal(self, words: list[str]) -> tuple[list[str], list[str]]:
        """Of the words that every turn is given: those that carry over, and the other flags."""
        carried, left, keeping = [], [], False
        for word in words:
            if word.startswith("-") and " " not in (name := word.partition("=")[0]):
                keeping = name in self.terminal_flags
                left += [] if keeping else [name]
            carried += [word] if keeping else []
        return carried, left

    def forget(self, conversation: str, env: Mapping[str, str]) -> None:  # noqa: B027
        """Delete the agent's own record, for an engine that takes skipPersistence. Blocks."""
