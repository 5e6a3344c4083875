"""The links that `conductor host` makes for a switchyard. They go with the process."""

import asyncio
from datetime import datetime, timedelta
from typing import NamedTuple

from conductor.auth.tokens import digest, new_id, new_secret
from conductor.errors import Limited, Unauthorized
from conductor.protocol import Role
from conductor.session.grant import Grant
from conductor.session.state import now
from conductor.transport.registration import LinkNotice, link_expired

TTL_S = 2 * 3600
CLOCK_CHECK_S = 5  # timers stand still while a laptop sleeps


class OwnLink(NamedTuple):
    grant: Grant
    expires_at: datetime


class OwnLinks:
    def __init__(self) -> None:
        self.notices: list[LinkNotice] = []
        self._by_token: dict[str, OwnLink] = {}

    def make(self, role: Role, most: int | None) -> str:
        """Returns its token."""
        if most and sum(not link.grant.withdrawn for link in self._by_token.values()) >= most:
            raise Limited("link_refused", f"This switchyard allows a host {most} links.")
        link = OwnLink(Grant(f"link:{new_id()}", role), now() + timedelta(seconds=TTL_S))
        self._by_token[digest(token := new_secret())] = link
        self.notices.append(LinkNotice.of(token, link.expires_at))
        self._watch(link)
        return token

    def get(self, token: str) -> OwnLink:
        if not (link := self._by_token.get(digest(token))):
            raise Unauthorized("bad_token", "This host does not know that link. Is it complete?")
        _expire(link)
        if link.grant.withdrawn:
            raise link.grant.withdrawn.with_traceback(None)
        return link

    def _watch(self, link: OwnLink) -> None:
        _expire(link)
        if not link.grant.withdrawn:
            asyncio.get_running_loop().call_later(CLOCK_CHECK_S, self._watch, link)


def _expire(link: OwnLink) -> None:
    if link.expires_at <= now():
        link.grant.withdraw(link_expired())
