"""The terminal's output and snapshots, on their way to every viewer's outbox."""

import asyncio

from conductor import protocol
from conductor.protocol import SNAPSHOT_PREFIX, Message, Size
from conductor.session.audience import Audience
from conductor.session.outbox import Phase, output_frames
from conductor.session.state import State
from conductor.session.viewer import Viewer
from conductor.terminal.client import KeeperClient
from conductor.terminal.folder import KeeperFolder
from conductor.terminal.wire import Snapshot

RESIZE_SETTLE_S = 0.3

_NOBODY = {"by": "", "viewer": ""}


class Feed:
    def __init__(
        self, audience: Audience, state: State, keeper: KeeperClient, folder: KeeperFolder
    ) -> None:
        self._audience = audience
        self._state = state
        self._keeper = keeper
        self._folder = folder
        self._asked: set[bool] = set()  # which snapshots are on their way: full, screen-only
        self._sizer = _NOBODY
        self.last: Snapshot | None = None  # of an ended session, while anyone watches it

    def output(self, data: bytes) -> None:
        for frame in output_frames(data):
            self._put(frame)

    def resize(self, size: Size, sizer: Message | None) -> None:
        changed, self._state.size = size != self._state.size, size
        self._sizer = {"by": sizer["name"], "viewer": sizer["viewer"]} if sizer else _NOBODY
        self._put(protocol.control("size", **size._asdict(), **self._sizer))
        for viewer in self._audience:
            rewraps = changed and not viewer.outbox.lossless  # and no two terminals do it alike
            if rewraps and viewer.outbox.phase is Phase.LIVE:
                viewer.refresh(full=viewer.scrollback, after_s=RESIZE_SETTLE_S)

    def _put(self, frame: bytes) -> None:
        for viewer in self._audience:
            viewer.put(frame)

    async def repaint(self, viewer: Viewer) -> None:
        """See to it that a viewer that is behind gets a snapshot."""
        if not self._state.running:
            viewer.outbox.put_snapshot(self._frames(await self._last_screen()))
            return
        viewer.outbox.phase = Phase.WAITING
        # Whoever waits has ignored all output since, so one snapshot serves them all.
        if (full := viewer.outbox.wants_scrollback) not in self._asked:
            self._asked.add(full)
            self._keeper.request_snapshot(full=full)

    def deliver(self, snapshot: Snapshot) -> None:
        self._asked.discard(snapshot.full)
        frames = self._frames(snapshot)
        for viewer in self._audience:
            outbox = viewer.outbox
            if outbox.phase is Phase.WAITING and outbox.wants_scrollback == snapshot.full:
                outbox.put_snapshot(frames)
                viewer.wake.set()

    def start_over(self, *, output_missed: bool) -> None:
        """No snapshot that was asked for can be counted on, so those who wait must ask again."""
        self._asked.clear()
        for viewer in self._audience:
            if output_missed or viewer.outbox.phase is Phase.WAITING:
                viewer.outbox.fall_behind()
                viewer.wake.set()

    async def _last_screen(self) -> Snapshot:
        if not self.last:
            stored = await asyncio.to_thread(self._folder.last_screen)
            blank = Snapshot(True, *self._state.size, SNAPSHOT_PREFIX)
            self.last = stored._replace(full=True) if stored else blank  # there is no more to have
        return self.last

    def _frames(self, snapshot: Snapshot) -> list[bytes]:
        full, cols, rows, data = snapshot
        head = protocol.control("snapshot", full=full, cols=cols, rows=rows, **self._sizer)
        return [head, *output_frames(data)]
