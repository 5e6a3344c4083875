"""What a caller's connection leads to, the same whichever way it has come."""

from dataclasses import dataclass
from functools import partial

from conductor.auth.gate import Caller
from conductor.auth.links import Link
from conductor.crews.lobby import Lobbies
from conductor.crews.runs import Runs
from conductor.errors import NotFound
from conductor.host.hosted import HostedSession
from conductor.host.visits import INVITATION_PATH, Admission, inviting
from conductor.hub.sessions import Sessions
from conductor.protocol import Hello, Message
from conductor.transport.channel import Channel


@dataclass
class Door:
    sessions: Sessions
    runs: Runs
    lobbies: Lobbies

    def admit(self, caller: Caller, path: str) -> Admission:
        folder, _, wanted = path.rpartition("/")
        if folder == "/ws/sessions":
            caller.require_session(wanted)
            session = self.sessions.get(wanted)

            async def serve(channel: Channel, hello: Hello) -> None:
                await session.serve(channel, caller.grant, hello)

            return Admission(serve, dials=not isinstance(session, HostedSession))
        if folder == "/ws/runs":
            caller.require_run(wanted)
            return Admission(partial(self.lobbies.serve, self.runs.get(wanted), caller.grant))
        if path == INVITATION_PATH and caller.link:
            return Admission(inviting(self.invitation(caller.link)))
        raise NotFound("not_found", '"path" must name a session or a run.')

    def invitation(self, link: Link) -> Message:
        """What it leads to. Nothing of a terminal is in it."""
        row = link.row
        if row.run_id:
            run = self.runs.get(row.run_id)
            name, agents = run.title, ", ".join(each.name for each in run.members)
        else:
            profile = self.sessions.get(link.target.id).profile
            name, agents = profile.name, profile.agent_name
        return {
            "sessionId": row.session_id,
            "runId": row.run_id,
            "name": name,
            "agentName": agents,
            "role": row.role,
            "expiresAt": row.expires_at.isoformat() if row.expires_at else None,
        }
