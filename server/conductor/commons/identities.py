"""From all that a caller can say of itself to the one participant that it is."""

from pathlib import Path
from typing import NamedTuple

from conductor.auth.gate import Caller
from conductor.commons.commons import Commons, actor_of
from conductor.commons.places import Place
from conductor.commons.visit import Actor
from conductor.errors import Forbidden
from conductor.hub.sessions import Sessions
from conductor.protocol import plain
from conductor.session.session import Session

SHORT_ID_CHARS = 6


class Rungs(NamedTuple):
    """The ladder, from the top."""

    given: str = ""  # by --session
    native: str = ""  # the harness's own id
    ours: str = ""
    terminal: str = ""


class Identities:
    def __init__(self, commons: Commons, sessions: Sessions) -> None:
        self._commons = commons
        self._sessions = sessions

    def identify(self, caller: Caller, place: Place, rungs: Rungs, harness: str) -> Actor | None:
        if caller.kind == "agent":
            self._require_its_own(self._sessions.get(caller.session_id or ""), place)
        rungs = rungs._replace(ours=caller.session_id or rungs.ours)
        if not (key := next(filter(None, rungs), "")):
            return None
        inside = self._running(rungs.ours)
        session = self._known_as(key, place)
        if inside and not (rungs.given and (session or self._is_other(inside, rungs, place))):
            session = inside
        if not session:
            return Actor(key, _name(key, rungs, harness), harness)
        if caller.kind == "agent" and not caller.reaches(session.id):
            raise Forbidden("forbidden", f'"{plain(key)}" is another session. Use your own name.')
        actor = actor_of(session)
        others = {"native": key} if key == rungs.native else {}
        others |= {"given": rungs.given, "native": rungs.native} if session is inside else {}
        aliases = {rung: alias for rung, alias in others.items() if alias not in ("", session.id)}
        return Actor(actor.key, actor.name, actor.harness, actor.session_id, aliases)

    def _require_its_own(self, session: Session, place: Place) -> None:
        """The commons of the repository that it started in, and of any below its directory."""
        home, cwd, root = self._commons.homes.get(session.id), Path(session.profile.cwd), place.root
        within = place.checkout and (cwd.is_relative_to(root) or Path(root).is_relative_to(cwd))
        if not (within or (home and home.repo == place.repo)):
            words = "Start one in that repository, or use a terminal outside Conductor."
            raise Forbidden("forbidden", f"A session reaches only its own commons. {words}")

    def _running(self, session_id: str) -> Session | None:
        session = self._sessions.find(session_id)
        return session if session and session.state.running and session.files else None

    def _known_as(self, key: str, place: Place) -> Session | None:
        """The session of ours that has this id, or whose agent has gone by it."""
        for participant in self._commons.board(place.repo).participants.values():
            if participant.session_id and key in participant.aliases.values():
                return self._running(participant.session_id)
        sessions = filter(None, map(self._running, self._commons.homes))
        talking = (s for s in sessions if s.state.knowledge.conversation.id == key)
        return self._running(key) or next(talking, None)

    def _is_other(self, session: Session, rungs: Rungs, place: Place) -> bool:
        """A session takes the first name that is given in it. Any other is someone else's."""
        participants = self._commons.board(place.repo).participants
        own = participants.get(session.id)
        taken = own is not None and "given" in own.aliases
        return rungs.given != rungs.native and (taken or rungs.given in participants)


def _name(key: str, rungs: Rungs, harness: str) -> str:
    if key == rungs.given and key != rungs.native:
        return plain(key)
    if key == rungs.terminal:
        return plain(f"{harness or 'shell'} on {key.partition('@')[0]}")
    return plain(f"{harness or 'agent'}-{key[-SHORT_ID_CHARS:]}")  # ids of a time begin alike
