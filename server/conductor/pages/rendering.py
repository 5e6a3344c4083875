"""Templates, and the few words and pictures that they cannot make themselves."""

import gzip
import json
from datetime import datetime, timedelta
from functools import partial
from urllib.parse import urlsplit

import segno
from jinja2 import DictLoader, Environment, StrictUndefined
from markupsafe import Markup
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from conductor.pages.crews import graph
from conductor.pages.families import Family, shown_state
from conductor.pages.kinds import KINDS
from conductor.paths import abbreviate, shipped
from conductor.protocol import MAX_NAME_CHARS
from conductor.serving.addresses import url
from conductor.session.ending import ending_words
from conductor.session.session import owner_name
from conductor.session.state import now
from conductor.transport.endpoints import invite
from conductor.wording import counted


def _span(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 60:
        return f"{minutes}m" if minutes > 0 else "<1m"
    return f"{minutes // 60}h" if minutes < 48 * 60 else f"{minutes // (24 * 60)}d"


def age(moment: datetime) -> str:
    return _span((now() - moment).total_seconds())


def lasting(seconds: float) -> str:
    """Such as 42s, 12m or 1h 05m."""
    hours, minutes = divmod(int(seconds // 60), 60)
    return f"{hours}h {minutes:02}m" if hours else f"{minutes}m" if minutes else f"{int(seconds)}s"


def count(number: float) -> str:
    """Such as 950, 12.4k or 1.2M."""
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if number >= size:
            return f"{number / size:.1f}{letter}"
    return f"{number:.0f}"


def dollars(amount: float) -> str:
    return "<$0.01" if 0 < amount < 0.005 else f"${amount:.2f}"


def duration(length: timedelta) -> str:
    """Such as 7 days or 90 minutes."""
    seconds = int(length.total_seconds())
    units = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    unit = next(unit for unit, size in units.items() if seconds % size == 0)
    return counted(seconds // units[unit], unit)


def origin(address: str | None) -> str:
    """Without a user and password, or anything else that might be secret."""
    parts = urlsplit(address or "")
    return parts.netloc and f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def is_web_address(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def qr_code(text: str) -> Markup:
    code = segno.make(text, micro=False)
    return Markup(code.svg_inline(omitsize=True, border=3, light="#fff", title="QR code"))


def _sources() -> dict[str, str]:
    """Read at the start: an upgrade may replace them with ones that this code cannot fill."""
    folder = shipped("web") / "templates"
    return {
        f"{path.relative_to(folder)}": path.read_text("utf-8") for path in folder.rglob("*.html")
    }


_templates = Environment(
    loader=DictLoader(_sources()),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "age": age,
    "abbreviate": abbreviate,
    "count": count,
    "dollars": dollars,
    "duration": duration,
    "ending_words": ending_words,
    "invite": invite,
    "lasting": lasting,
    "counted": counted,
    "layouts": graph.layouts,
    "origin": origin,
    "qr_code": qr_code,
    "shown_state": shown_state,
}
_templates.globals |= {"kinds": KINDS, "node_size": graph.Point(graph.WIDTH, graph.HEIGHT)}
_templates.globals |= {"owner_name": owner_name, "max_name_chars": MAX_NAME_CHARS}
_templates.globals["kinds_json"] = json.dumps(
    {name: {"title": kind.title, "routes": kind.routes.split()} for name, kind in KINDS.items()}
)
_templates.tests |= {"holding": Family.holds, "web_address": is_web_address}


def render(connection: HTTPConnection, template: str, **context: object) -> str:
    return _templates.get_template(template).render(url=partial(url, connection), **context)


def page(
    connection: HTTPConnection, template: str, status: int = 200, /, **context: object
) -> HTMLResponse:
    return HTMLResponse(render(connection, template, **context), status)


def large_page(connection: HTTPConnection, template: str, /, **context: object) -> HTMLResponse:
    """Compressed, so not for one that shows a secret: its length would tell on it."""
    html = render(connection, template, **context)
    if "gzip" not in connection.headers.get("accept-encoding", ""):
        return HTMLResponse(html)
    body = gzip.compress(html.encode(), compresslevel=3)
    return HTMLResponse(body, headers={"Content-Encoding": "gzip"})
