"""From what a request presents to what it may do."""

import hmac
from dataclasses import dataclass
from typing import Literal, Protocol

from pydantic import SecretStr

from conductor.auth.links import Link, Links
from conductor.auth.sign_ins import SignIn, SignIns
from conductor.auth.throttle import Throttle
from conductor.auth.tokens import digest
from conductor.errors import Forbidden, Unauthorized
from conductor.session.connection import session_ended
from conductor.session.grant import Grant


class SessionDirectory(Protocol):
    def is_running(self, session_id: str) -> bool: ...
    def is_confined(self, session_id: str) -> bool: ...
    def children_ids(self, session_id: str) -> frozenset[str]: ...
    def holder_of(self, token_hash: str) -> str | None:
        """The running session whose agent was given this token."""


class RunDirectory(Protocol):
    def open_sessions(self, run_id: str) -> frozenset[str]:
        """Those of its members. Raises if the run has ended."""


@dataclass(frozen=True)
class Credentials:
    address: str
    local: bool = False  # over the data directory's socket
    token: str = ""
    cookie: str = ""
    key: str = ""
    user_agent: str = ""


@dataclass(frozen=True)
class Caller:
    kind: Literal["owner", "link", "agent"]
    grant: Grant
    session_id: str | None = None  # the one session that a link or an agent reaches
    local: bool = False
    sign_in: SignIn | None = None
    link: Link | None = None
    children: frozenset[str] = frozenset()  # an agent reaches these too
    members: frozenset[str] = frozenset()  # and a link to a run reaches these

    def require_owner(self) -> None:
        if self.kind == "link":
            raise Forbidden("forbidden", "A share link cannot do this. Use the workbench token.")
        if self.kind == "agent":
            raise Forbidden(
                "forbidden", "A session's own token cannot do this. Run it outside the session."
            )

    def reaches(self, session_id: str) -> bool:
        within = session_id == self.session_id or session_id in self.children | self.members
        return within or self.kind == "owner"

    def require_session(self, session_id: str) -> None:
        if not self.reaches(session_id):
            raise Forbidden("forbidden", "This token belongs to another session.")

    def require_run(self, run_id: str) -> None:
        if not (self.link and self.link.row.run_id == run_id):
            self.require_owner()

    def require_child(self, session_id: str) -> None:
        """The owner may direct any session, and an agent those that it has started."""
        if self.kind != "agent":
            self.require_owner()
        elif session_id not in self.children:
            raise Forbidden("forbidden", "A session's own token covers only its own children.")


class Gate:
    def __init__(
        self,
        token: str,
        sign_ins: SignIns,
        links: Links,
        sessions: SessionDirectory,
        runs: RunDirectory,
    ) -> None:
        self._token_hash = digest(token)
        self._sign_ins = sign_ins
        self._links = links
        self._sessions = sessions
        self._runs = runs
        self._throttle = Throttle()
        self._owner = Grant("owner", "control", owner=True)

    def identify(self, credentials: Credentials) -> Caller:
        if credentials.token:
            return self._by_token(credentials)
        if credentials.local:
            return Caller("owner", self._owner, local=True)
        sign_in = self._sign_ins.find(credentials.cookie)
        if sign_in and self._sign_ins.has_key(sign_in, credentials.key):
            self._sign_ins.see(sign_in, credentials.user_agent)
            return Caller("owner", sign_in.grant, sign_in=sign_in)
        raise Unauthorized(
            "unauthorized", "Sign in, or send a token as `Authorization: Bearer <token>`."
        )

    def require_host(self, credentials: Credentials, host_tokens: list[SecretStr]) -> None:
        """A host token is no token for anything else, so only this knows of them."""
        if credentials.local and not credentials.token:
            return
        if not credentials.token:
            raise Unauthorized(
                "unauthorized",
                "This server takes a host only with a token. Set CONDUCTOR_HOST_TOKEN.",
            )
        self._throttle.check(credentials.address)
        known = {self._token_hash, *(digest(token.get_secret_value()) for token in host_tokens)}
        if (given := digest(credentials.token)) not in known:
            self._throttle.fail(credentials.address, given)
            raise Unauthorized("bad_token", "This server does not know that host token.")

    def require_monitor(self, credentials: Credentials, token: SecretStr | None) -> None:
        """The metrics token is no token for anything else. The owner needs none."""
        if token and credentials.token:
            self._throttle.check(credentials.address)
            if hmac.compare_digest(digest(credentials.token), digest(token.get_secret_value())):
                return
        self.identify(credentials).require_owner()

    def link_holder(self, token: str) -> Caller:
        """Where only a link will do, a wrong token is no guess at the owner's."""
        if not (link := self._links.find(token)):
            raise Unauthorized("bad_token", "This server does not know that link. Is it complete?")
        return self._by_link(link)

    def _by_link(self, link: Link) -> Caller:
        if link.refusal:
            raise link.refusal
        if run_id := link.row.run_id:
            return Caller("link", link.grant, link=link, members=self._runs.open_sessions(run_id))
        if not self._sessions.is_running(link.target.id):
            raise session_ended()
        return Caller("link", link.grant, link.row.session_id, link=link)

    def _by_token(self, credentials: Credentials) -> Caller:
        token_hash = digest(credentials.token)
        if link := self._links.find(credentials.token):
            return self._by_link(link)
        if session_id := self._sessions.holder_of(token_hash):
            if self._sessions.is_confined(session_id):
                raise Forbidden("forbidden", "An agent that works for an API key cannot do this.")
            grant, children = Grant(f"agent:{session_id}", "view"), self._sessions.children_ids
            return Caller(
                "agent", grant, session_id, credentials.local, children=children(session_id)
            )
        # Only this token can be short enough to guess, so only this one is held back.
        self._throttle.check(credentials.address)
        if hmac.compare_digest(token_hash, self._token_hash):
            return Caller("owner", self._owner, local=credentials.local)
        self._throttle.fail(credentials.address, token_hash)
        raise Unauthorized("bad_token", "This server does not know that token. Is it complete?")
