"""`conductor:` invites. The app's own join page opens one, so no page comes from its server."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from conductor.errors import Invalid
from conductor.transport.endpoints import in_the_clear

SCHEME = "conductor"

_INVITE = re.compile(
    r"(?i:conductor)://(?P<host>(?:[\w.-]+|\[[0-9a-fA-F:]+\])(?::\d{1,5})?)(?P<base>(?:/[\w.~%-]+)*)"
    r"/join/(?P<id>\w[\w.-]*|-[\w.-]*)/?(?P<plain>\?http=1)?#(?P<secret>[\w-]+)",
    re.ASCII,
)


class Invite(NamedTuple):
    server: str
    id: str
    secret: str

    def page(self, origin: str) -> str:
        """The path of its join page on the workbench at `origin`."""
        query = "" if self.server == origin else f"?{urlencode({'server': self.server})}"
        return f"/join/{self.id}{query}#{self.secret}"


def parse(text: str) -> Invite:
    """No error repeats the text, which holds a secret."""
    if not (found := _INVITE.fullmatch(text.strip())):
        raise _incomplete()
    server = f"{'http' if found['plain'] else 'https'}://{found['host']}{found['base']}"
    try:
        exposed = in_the_clear(server)
    except ValueError:  # brackets round what is no address
        raise _incomplete() from None
    if exposed:
        raise Invalid(
            "insecure",
            f"That invite asks for plain HTTP to {found['host']}, which is not this machine. "
            "Ask for one from a server with HTTPS.",
        )
    return Invite(server, found["id"], found["secret"])


def _incomplete() -> Invalid:
    return Invalid(
        "bad_invite", "That is not a whole invite. One looks like conductor://HOST/join/ID#SECRET."
    )
