"""How far an agent has come. It is stored with the journal entries that it reflects, so whoever
reads it, however late, misses nothing.
"""

from dataclasses import dataclass, field

MAX_HANDOFFS = 120  # as many as can wait in a full run
SET_UP_SIGNAL = {"title": "conductor", "body": "set up"}
SET_UP_LINE = "Set up. Starting the agent."

_AFTER_SET_UP = rf"""
printf '\033[2m$ %s\033[0m\n' "$1"
/bin/sh -c "$1" || {{ code=$?; echo "The set-up command failed with code $code."; exit $code; }}
printf '\n\033[2m{SET_UP_LINE}\033[0m\n\033]777;notify;{";".join(SET_UP_SIGNAL.values())}\007'
shift
exec "$@"
"""


def after_set_up(command: str, argv: list[str]) -> list[str]:
    """Both in one terminal, so that the command's output shows and it outlives the server."""
    return ["/bin/sh", "-c", _AFTER_SET_UP, "set-up", command, *argv]


@dataclass(frozen=True)
class Handed:
    seq: int  # in the keeper's journal
    at: float
    to: str
    message: str


@dataclass
class Progress:
    setting_up: bool = False
    set_up_at: float = 0
    prompted_at: float = 0  # when its opening prompt was typed
    done_at: float = 0  # the end of its latest turn since then
    handoffs: list[Handed] = field(default_factory=list)

    def hand_off(self, handed: Handed) -> None:
        self.handoffs = [*self.handoffs, handed][-MAX_HANDOFFS:]
