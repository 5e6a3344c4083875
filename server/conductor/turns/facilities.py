"""What the headless sessions of a server share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from conductor.agents.probes import Probes
from conductor.errors import Unavailable
from conductor.hub.changes import Changes
from conductor.hub.preparation import Preparer
from conductor.hub.records import Records
from conductor.ledger.ledger import Ledger
from conductor.settings import Settings
from conductor.turns.rows import TurnLog


@dataclass
class Facilities:
    settings: Settings
    records: Records
    log: TurnLog
    preparer: Preparer
    probes: Probes
    ledger: Ledger
    running: set[str] = field(default_factory=set)  # the sessions whose turn has a process
    room: Changes = field(default_factory=Changes)  # one of those has ended
    on_result: list[Callable[[str], None]] = field(default_factory=list)  # told the session's id
    closed: bool = False

    @property
    def full(self) -> bool:
        return len(self.running) >= self.settings.headless.max_running

    def require_open(self) -> None:
        if self.closed:
            raise Unavailable("server_stopping", "The server is stopping. The turns run on.")
