"""One viewer at a session's files, for as long as its connection lasts."""

from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from dataclasses import dataclass, field

from conductor.errors import Limited
from conductor.session.chat import Chatter
from conductor.session.files.desk import Desk
from conductor.session.viewer import Viewer
from conductor.transport.parcels import NEWS, Departures, Parcel
from conductor.workspace.files.policy import Policy

MAX_UNSENT_BYTES = 64 * 1024 * 1024


@dataclass
class Reader:
    desk: Desk
    viewer: Viewer
    chatter: Chatter
    departures: Departures = field(default_factory=Departures)
    on_leaving: ExitStack = field(default_factory=ExitStack)

    @property
    def policy(self) -> Policy:
        return self.desk.rules.policy(self.desk.root, self.viewer.grant)

    def tell(self, news: Parcel) -> None:
        """What it has not asked for. News keeps its order."""
        self.send(NEWS, news.packed())

    def send(self, number: int, packed: bytes, gone: Callable[[], None] = lambda: None) -> None:
        if self.departures.held_bytes > MAX_UNSENT_BYTES:
            self.viewer.evict(Limited("too_slow", "This connection fell too far behind."))
        else:
            self.departures.put(number, packed, gone)
            self.viewer.wake.set()


Operation = Callable[[Reader, Parcel], Awaitable[Parcel]]
