"""The live parts of Settings: the signed-in browsers, and how each pairing stands."""

from datetime import timedelta
from typing import NamedTuple

from markupsafe import Markup
from starlette.requests import HTTPConnection

from conductor.auth.sign_ins import SignIn, SignIns
from conductor.hub.push.subscriptions import Failure, Subscriptions
from conductor.pages.rendering import render
from conductor.serving.guard import cookie_for
from conductor.session.state import now

JUST_NOW = timedelta(minutes=1)


class Listed(NamedTuple):
    sign_in: SignIn
    own: bool
    pushed: bool
    failure: Failure | None

    @property
    def active(self) -> bool:
        seen_at = self.sign_in.seen_at
        return self.own or (seen_at is not None and now() - seen_at < JUST_NOW)


class Browsers:
    def __init__(self, sign_ins: SignIns, subscriptions: Subscriptions, cookie_name: str) -> None:
        self._sign_ins = sign_ins
        self._subscriptions = subscriptions
        self._cookie_name = cookie_name

    def regions(self, connection: HTTPConnection) -> dict[str, Markup]:
        """HTML by element id, with no secret in it."""
        cookie = connection.cookies.get(cookie_for(connection.scope, self._cookie_name), "")
        own = self._sign_ins.find(cookie)
        failures, pushed = self._subscriptions.failures, self._subscriptions.of
        listed = [
            Listed(each, each is own, pushed(each.id) is not None, failures.get(each.id))
            for each in self._sign_ins
        ]
        listed.sort(key=lambda each: (each.own, each.sign_in.row.created_at), reverse=True)
        regions = {"browsers": render(connection, "regions/browsers.html", listed=listed)}
        for code in self._sign_ins.codes:
            if own and code.issuer is own.grant:
                regions[f"pairing-{code.id}"] = render(
                    connection, "regions/pairing.html", code=code
                )
        return {name: Markup(html) for name, html in regions.items()}
