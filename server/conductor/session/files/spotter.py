"""Finds, through git, the changes that no hook and no save has named."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from time import monotonic

from conductor.background import set_within, spawn
from conductor.session.files.lookout import Lookout
from conductor.session.files.touched import SEEN_BY_GIT, Touched
from conductor.session.state import Activity, Profile, State
from conductor.session.touches import MAX_TOUCHED
from conductor.workspace.repository import moves
from conductor.workspace.repository.moves import Look, Move
from conductor.workspace.repository.running import GitFailed

START_S = 3  # output in this time is a program starting up
QUIET_S = 0.7  # output that pauses for this long may have been a command's
MAX_OUTPUT_S = 10  # output that never pauses gets a look this often
MIN_REST_S = 1
REST_PER_LOOK = 10  # times as long as the last look took


class Spotter:
    """Each look has a cause, so a session at rest costs nothing."""

    def __init__(
        self,
        profile: Profile,
        state: State,
        repository: Lookout,
        touched: Touched,
        note: Callable[..., None],
    ) -> None:
        self._root = Path(profile.cwd)
        self._profile = profile
        self._state = state
        self._repository = repository
        self._touched = touched
        self._note = note
        self._hooked = False  # the agent tells of its tool calls, so its output need not
        self._started_at = monotonic() + START_S
        self._quiet_at = self._due_at = inf  # the next look comes at the earlier of these
        self._rested_at = 0.0
        self._hurry = asyncio.Event()
        self._looking: asyncio.Task[None] | None = None
        if state.running and not state.touches.look:
            self._look_within(inf)

    def close(self) -> None:
        if self._looking:
            self._looking.cancel()
            self._looking = None

    # Causes

    def on_tool(self, *, by_hook: bool) -> None:
        self._hooked |= by_hook
        self._look_within(0)

    def on_activity(self, entry: Activity) -> None:
        session_ended = entry.type == "status" and not self._state.running
        if session_ended or entry.event in ("tool_use", "done", "error", "idle"):
            self._look_within(0)

    def on_output(self) -> None:
        if not self._hooked and self._state.attention.state != "needs_input":
            self._quiet_at = max(monotonic() + QUIET_S, self._started_at)
            self._look_within(MAX_OUTPUT_S)

    def on_request(self) -> None:
        if self._state.running:
            self._look_within(0)

    def _look_within(self, seconds: float) -> None:
        if (due_at := monotonic() + seconds) < self._due_at:
            self._due_at = due_at
            self._hurry.set()
        if not self._looking or self._looking.done():
            self._looking = spawn(self._run())

    # Looking

    async def _run(self) -> None:
        if not self._state.touches.look:
            with suppress(GitFailed):
                self._keep(await self._repository.read(lambda: moves.first_look(self._root)))
        while self._due_at < inf:
            self._hurry.clear()
            began = monotonic()
            if (wait := max(min(self._quiet_at, self._due_at), self._rested_at) - began) > 0:
                await set_within(self._hurry, wait)
                continue
            self._quiet_at = self._due_at = inf
            with suppress(GitFailed):
                await self._look()
            self._rested_at = monotonic() + max(MIN_REST_S, REST_PER_LOOK * (monotonic() - began))

    async def _look(self) -> None:
        status, last = await self._repository.status(fresh=True), self._state.touches.look
        if status.failure or not last:
            return
        look, moved = await self._repository.read(lambda: moves.compare(self._root, last, status))
        news = sorted(filter(self._is_news, moved), key=lambda move: move.at or inf)
        for path, op, at in news[-MAX_TOUCHED:]:
            self._touched.add(path, op, tool=SEEN_BY_GIT, by=self._profile.agent_name, at=at)
        if look != last:
            self._keep(look)

    def _keep(self, look: Look) -> None:
        self._state.touches.put_look(look)
        self._note()

    def _is_news(self, move: Move) -> bool:
        if move.at is None:
            known = self._state.touches.by_path.get(move.path)
            return not known or known.op != "delete"
        change, ended_at = self._touched.last_change(move.path), self._state.ended_at
        since = change.at if change else self._profile.created_at.timestamp()
        return since < move.at <= (ended_at.timestamp() if ended_at else inf)
