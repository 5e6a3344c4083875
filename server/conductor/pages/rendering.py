"""Templates, and the few words and pictures that they cannot make themselves."""

from datetime import datetime
from functools import partial

import segno
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from conductor.paths import abbreviate, shipped
from conductor.serving.addresses import url
from conductor.session.signals import ending_words
from conductor.session.state import now


def _span(seconds: float) -> str:
    minutes = int(seconds // 60)
    if minutes < 60:
        return f"{minutes}m" if minutes > 0 else "<1m"
    return f"{minutes // 60}h" if minutes < 48 * 60 else f"{minutes // (24 * 60)}d"


def age(moment: datetime) -> str:
    return _span((now() - moment).total_seconds())


def qr_code(text: str) -> Markup:
    code = segno.make(text, micro=False)
    return Markup(code.svg_inline(omitsize=True, border=3, light="#fff", title="QR code"))


_templates = Environment(
    loader=FileSystemLoader(shipped("web") / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters |= {
    "age": age,
    "abbreviate": abbreviate,
    "ending_words": ending_words,
    "qr_code": qr_code,
}


def render(connection: HTTPConnection, template: str, **context: object) -> str:
    return _templates.get_template(template).render(url=partial(url, connection), **context)


def page(
    connection: HTTPConnection, template: str, status: int = 200, /, **context: object
) -> HTMLResponse:
    return HTMLResponse(render(connection, template, **context), status)
