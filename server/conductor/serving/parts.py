"""How a route gets the parts of the server that it needs, and learns who is calling."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Depends
from starlette.requests import HTTPConnection

from conductor.agents.catalog import Catalog
from conductor.agents.probes import Probes
from conductor.auth.gate import Caller, Credentials, Gate
from conductor.auth.links import Links
from conductor.auth.sign_ins import SignIns
from conductor.commons.commons import Commons
from conductor.commons.knowledge import Knowledge
from conductor.commons.pads.pads import Pads
from conductor.council.chair import Chair
from conductor.council.councils import Councils
from conductor.crews.control import Control
from conductor.crews.launching import Launching
from conductor.crews.run import Run
from conductor.crews.runs import Runs
from conductor.crews.saved import Crews
from conductor.errors import Forbidden, Unauthorized
from conductor.gateway.gateway import Gateway
from conductor.hub.events import Events
from conductor.hub.integrations import Integrations
from conductor.hub.launcher import Launcher
from conductor.hub.sessions import Sessions
from conductor.hub.webhooks import Webhooks
from conductor.hub.worktrees import Worktrees
from conductor.protocol import plain
from conductor.serving.addresses import Addresses
from conductor.serving.door import Door
from conductor.serving.guard import cookie_for, is_local, needs_origin
from conductor.session.session import Session, owner_name
from conductor.settings import Settings
from conductor.studies.studies import Studies
from conductor.switchyard.exchange import Exchange
from conductor.turns.headless import Headless
from conductor.workspace.roots import Roots
from conductor.workspace.worktrees import Worktree

KEY_HEADER = "X-Conductor-Key"
NAME_HEADER = "X-Conductor-Name"  # percent-encoded


@dataclass(frozen=True)
class Instance:
    """The running server itself."""

    cookie_name: str
    on_demand: bool
    shut_down: Callable[[], None]


def part(kind: type) -> Any:
    """A dependency on the one object of this class that the server was built with."""

    async def provide(connection: HTTPConnection) -> object:
        return connection.app.state.parts[kind]

    return Depends(provide)


TheAddresses = Annotated[Addresses, part(Addresses)]
TheCatalog = Annotated[Catalog, part(Catalog)]
TheChair = Annotated[Chair, part(Chair)]
TheCommons = Annotated[Commons, part(Commons)]
TheControl = Annotated[Control, part(Control)]
TheCouncils = Annotated[Councils, part(Councils)]
TheCrews = Annotated[Crews, part(Crews)]
TheDoor = Annotated[Door, part(Door)]
TheEvents = Annotated[Events, part(Events)]
TheExchange = Annotated[Exchange, part(Exchange)]
TheGate = Annotated[Gate, part(Gate)]
TheGateway = Annotated[Gateway, part(Gateway)]
TheHeadless = Annotated[Headless, part(Headless)]
TheInstance = Annotated[Instance, part(Instance)]
TheIntegrations = Annotated[Integrations, part(Integrations)]
TheKnowledge = Annotated[Knowledge, part(Knowledge)]
TheLauncher = Annotated[Launcher, part(Launcher)]
TheLaunching = Annotated[Launching, part(Launching)]
TheLinks = Annotated[Links, part(Links)]
ThePads = Annotated[Pads, part(Pads)]
TheProbes = Annotated[Probes, part(Probes)]
TheRoots = Annotated[Roots, part(Roots)]
TheRuns = Annotated[Runs, part(Runs)]
TheSessions = Annotated[Sessions, part(Sessions)]
TheSettings = Annotated[Settings, part(Settings)]
TheSignIns = Annotated[SignIns, part(SignIns)]
TheStudies = Annotated[Studies, part(Studies)]
TheWebhooks = Annotated[Webhooks, part(Webhooks)]
TheWorktrees = Annotated[Worktrees, part(Worktrees)]


async def _credentials(connection: HTTPConnection, instance: TheInstance) -> Credentials:
    headers = connection.headers
    scheme, _, token = headers.get("authorization", "").partition(" ")
    local = is_local(connection.scope)
    if scheme.lower() != "bearer":
        token = ""  # perhaps a proxy's own Basic
    if local and scheme and not token.strip():  # meant as a token, so not the owner's request
        raise Unauthorized("unauthorized", "Send the token as `Authorization: Bearer <token>`.")
    # The guard has refused a foreign Origin. A browser's write never lacks one.
    from_our_page = "origin" in headers or not needs_origin(connection.scope)
    cookie = connection.cookies.get(cookie_for(connection.scope, instance.cookie_name), "")
    return Credentials(
        address=connection.client.host if connection.client else "local",
        local=local,
        token=token.strip(),
        cookie=cookie if from_our_page else "",
        key=headers.get(KEY_HEADER, ""),
        user_agent=headers.get("user-agent", ""),
    )


Presented = Annotated[Credentials, Depends(_credentials)]


async def _caller(credentials: Presented, gate: TheGate) -> Caller:
    return gate.identify(credentials)


AnyCaller = Annotated[Caller, Depends(_caller)]


async def _owner(caller: AnyCaller) -> Caller:
    caller.require_owner()
    return caller


Owner = Annotated[Caller, Depends(_owner)]
owner_only = Depends(_owner)


async def _director(caller: AnyCaller) -> Caller:
    if caller.kind != "agent":
        caller.require_owner()
    return caller


Director = Annotated[Caller, Depends(_director)]  # the owner, or an agent for its own children


async def _voice(connection: HTTPConnection, caller: AnyCaller, sessions: TheSessions) -> str:
    if caller.link:
        return caller.grant.label or "A guest"
    if caller.session_id:
        return sessions.get(caller.session_id).profile.name
    return plain(unquote(connection.headers.get(NAME_HEADER, ""))) or owner_name()


TheVoice = Annotated[str, Depends(_voice)]  # the caller's name, for the activity


async def _visible_session(session_id: str, caller: AnyCaller, sessions: TheSessions) -> Session:
    caller.require_session(session_id)
    return sessions.get(session_id)


async def _owned_session(session_id: str, _: Owner, sessions: TheSessions) -> Session:
    return sessions.get(session_id)


VisibleSession = Annotated[Session, Depends(_visible_session)]
OwnedSession = Annotated[Session, Depends(_owned_session)]


async def _controlled_session(session: VisibleSession, caller: AnyCaller) -> Session:
    if caller.grant.role != "control":
        raise Forbidden("view_only", "This token cannot type. Ask for a control link.")
    return session


ControlledSession = Annotated[Session, Depends(_controlled_session)]


async def _owned_run(run_id: str, _: Owner, runs: TheRuns) -> Run:
    return runs.get(run_id)


async def _owned_worktree(worktree_id: str, _: Owner, worktrees: TheWorktrees) -> Worktree:
    return worktrees.get(worktree_id)


OwnedRun = Annotated[Run, Depends(_owned_run)]
OwnedWorktree = Annotated[Worktree, Depends(_owned_worktree)]
