"""Our own URLs: paths under the base path, and the address that a share link is built on."""

from ipaddress import ip_address, ip_network
from typing import Literal, get_args
from urllib.parse import urlencode, urlsplit

from starlette.requests import HTTPConnection

from conductor.auth.links import Link
from conductor.edge.edge import Edge
from conductor.edge.reach import Whereabouts
from conductor.serving.guard import is_local
from conductor.serving.rendezvous import Rendezvous
from conductor.settings import Address

Reach = Literal["computer", "network", "internet"]

_CARRIER_NAT = ip_network("100.64.0.0/10")  # Tailscale's addresses among them


def url(connection: HTTPConnection, path: str, **query: str | None) -> str:
    """The one way to write a path of ours, so that a proxy's sub-path is never forgotten."""
    given = {name: value for name, value in query.items() if value}
    return f"{connection.scope.get('root_path', '')}{path}{'?' if given else ''}{urlencode(given)}"


def reach(base: str) -> Reach:
    """Who can get to this address, as far as its name tells."""
    host = urlsplit(base).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        if host == "localhost" or host.endswith(".localhost"):
            return "computer"
        private = "." not in host or host.endswith((".local", ".lan", ".internal", ".home.arpa"))
        return "network" if private else "internet"
    if address.is_loopback or address.is_unspecified:
        return "computer"
    return "network" if address.is_private or address in _CARRIER_NAT else "internet"


def _distance(base: str) -> int:
    return get_args(Reach).index(reach(base))


class Addresses:
    def __init__(self, listening: Address, public_url: str | None, edge: Edge) -> None:
        self.listening = listening
        self.edge = edge
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(listening.host, listening.host)
        self.own = f"http://{Address(host, listening.port)}"
        self.rendezvous: Rendezvous | None = None
        self.public = public_url or self.own
        self._elsewhere = public_url if public_url and reach(public_url) != "computer" else None

    @property
    def loopback_only(self) -> bool:
        return self.listening.host not in ("0.0.0.0", "::") and reach(self.own) == "computer"

    @property
    def secure(self) -> str | None:
        """Of the TLS listener's addresses, the first that reaches furthest."""
        return max(self.edge.urls, key=_distance, default=None)

    def link_base(self, connection: HTTPConnection) -> str:
        """`publicUrl` if it names another machine, and else the better of two others."""
        if self._elsewhere:
            return self._elsewhere
        opened, secure = self._opened_at(connection), self.secure
        if not secure or (reach(secure) == "computer" and reach(opened) != "computer"):
            return opened
        as_good = opened.startswith("https:") and _distance(opened) >= _distance(secure)
        return opened if as_good else secure + url(connection, "")

    def stale_since(self, links: list[Link]) -> Whereabouts | None:
        """The change of the public address, if one of these links was made on the old one."""
        move = None if self._elsewhere or self.rendezvous else self.edge.move
        at = move.changed_at if move else None
        return move if at and any(link.row.created_at < at for link in links) else None

    def _opened_at(self, connection: HTTPConnection) -> str:
        if is_local(connection.scope):
            return self.own
        headers, scheme = connection.headers, connection.scope["scheme"].replace("ws", "http")
        origin = headers.get("origin") or f"{scheme}://{headers['host']}"
        return origin + url(connection, "")

    def link_url(self, connection: HTTPConnection, link: Link) -> str:
        """The secret is the fragment, which a browser puts in no request."""
        return self.rendezvous.link_url(link) if self.rendezvous else self.own_url(connection, link)

    def own_url(self, connection: HTTPConnection, link: Link) -> str:
        """The same link at this server, whatever a switchyard does."""
        return f"{self.link_base(connection)}/join/{link.row.id}#{link.row.token}"

    def sign_in_url(self, code: str) -> str:
        return f"{self.own}/sign-in#{code}"
