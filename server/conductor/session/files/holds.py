"""The Neovims of one session. Each holds a file for one viewer, and outlasts its connection."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path

from conductor.errors import Conflict, Limited, NotFound, Unavailable
from conductor.protocol import Message
from conductor.transport.parcels import Parcel
from conductor.workspace.neovim.editor import Editor

MAX_NEOVIMS = 16
KEEP_SAVED_S = 30.0  # for a viewer that has gone
KEEP_UNSAVED_S = 15 * 60.0

Tell = Callable[[Parcel], None]


class Hold:
    def __init__(
        self, name: str, on_written: Callable[[str], None], forget: Callable[[], object]
    ) -> None:
        self.name = name
        self.path: Path | None = None
        self.tell: Tell | None = None  # None while its viewer is away
        self._editor: Editor | None = None
        self._on_written, self._forget = on_written, forget
        self._expiry: asyncio.TimerHandle | None = None
        self._given_up = False

    @property
    def editor(self) -> Editor:
        if not self._editor:
            raise Conflict("neovim_starting", "Neovim is still starting.")
        return self._editor

    async def start(self, program: str, path: Path, cwd: Path, env: Mapping[str, str]) -> None:
        self.path = path
        self._editor = await Editor.start(program, path, cwd, env, self)
        if self._given_up:
            self.abandon("Neovim was closed while it started.")

    def attach(self, tell: Tell) -> None:
        self.tell = tell
        if self._expiry:
            self._expiry.cancel()

    def detach(self, tell: Tell) -> None:
        """A connection has ended. The viewer may have come back on another already."""
        if self.tell is tell:
            self.tell = None
            self._expire(KEEP_SAVED_S, unless_unsaved=True)

    def abandon(self, why: str) -> None:
        self._given_up = True
        if self._editor:
            self._editor.abandon(why)

    def _expire(self, after_s: float, *, unless_unsaved: bool) -> None:
        def expire() -> None:
            if unless_unsaved and self._editor and self._editor.unsaved:
                self._expire(KEEP_UNSAVED_S - after_s, unless_unsaved=False)
            else:
                self.abandon("Neovim was left alone for too long.")

        self._expiry = asyncio.get_running_loop().call_later(after_s, expire)

    # What its editor reports

    def on_view(self, changes: Message) -> None:
        self._tell(view=changes)

    def on_written(self, path: str) -> None:
        self._on_written(path)
        if Path(path) == self.path:
            self._tell(written=True)

    def on_ended(self, problem: str) -> None:
        self._tell(ended=problem)
        self.forget()

    def forget(self) -> None:
        if self._expiry:
            self._expiry.cancel()
        self.tell = None
        self._forget()

    def _tell(self, **fields: object) -> None:
        if self.tell:
            self.tell(Parcel({"news": "neovim", "id": self.name, **fields}))


class Holds:
    def __init__(self) -> None:
        self._holds: dict[tuple[str, str], Hold] = {}
        self._closed = False

    def add(self, viewer_id: str, name: str, on_written: Callable[[str], None]) -> Hold:
        key = (viewer_id, name)
        if self._closed:
            raise Unavailable("session_gone", "The session is gone.")
        if key in self._holds:
            raise Conflict("neovim_exists", 'This viewer already has a Neovim with that "id".')
        if len(self._holds) >= MAX_NEOVIMS:
            words = f"This session already has {MAX_NEOVIMS} Neovims. Close a tab first."
            raise Limited("too_many_neovims", words)
        self._holds[key] = Hold(name, on_written, lambda: self._holds.pop(key))
        return self._holds[key]

    def find(self, viewer_id: str, name: str) -> Hold:
        if not (hold := self._holds.get((viewer_id, name))):
            raise NotFound("neovim_gone", "Neovim has ended.")
        return hold

    async def vacate(self, path: Path) -> None:
        """A page that was reloaded must not find the file held by the Neovim that it left."""
        for hold in list(self._holds.values()):
            if hold.path == path and not hold.tell:
                hold.abandon("The file was opened in another window.")
                await hold.editor.ended()

    def close(self) -> None:
        self._closed = True
        for hold in self._holds.values():
            hold.abandon("Neovim ended with its session, or with the server.")
