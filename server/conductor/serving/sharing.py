"""What links are made to, so that sessions and runs share their routes and their dialog."""

from typing import NamedTuple

from fastapi import Depends

from conductor.auth.links import Target
from conductor.crews.run import Run
from conductor.errors import Conflict
from conductor.serving.parts import OwnedRun, OwnedSession
from conductor.session.session import Session


class Shared(NamedTuple):
    target: Target
    name: str
    running: bool

    @classmethod
    def of(cls, it: Session | Run) -> "Shared":
        if isinstance(it, Run):
            return cls(Target("run", it.id), it.title, it.live)
        return cls(Target("session", it.id), it.profile.name, it.state.running)

    @property
    def path(self) -> str:
        return f"/{self.target.kind}s/{self.target.id}"

    def while_running(self) -> Target:
        if not self.running:
            raise Conflict("session_ended", f"This {self.target.kind} has ended. Resume it first.")
        return self.target


async def _session(session: OwnedSession) -> Shared:
    return Shared.of(session)


async def _run(run: OwnedRun) -> Shared:
    return Shared.of(run)


# Each path's prefix, and what it is a path of.
SHAREABLE = {"/sessions/{session_id}": Depends(_session), "/runs/{run_id}": Depends(_run)}
