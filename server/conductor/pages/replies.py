"""The usual answers of a page's route: a whole page, a few words, or another address."""

import asyncio
import json
from urllib.parse import quote

from fastapi import Request, Response

from conductor.pages.regions import Regions
from conductor.pages.rendering import large_page
from conductor.pages.view import View
from conductor.serving.addresses import url
from conductor.serving.assets import edition


def say(toast: str, response: Response | None = None) -> Response:
    """Have the page say a few words."""
    response = response or Response(status_code=204)
    response.headers["X-Conductor-Toast"] = quote(toast)
    return response


def go_to(request: Request, path: str, toast: str = "") -> Response:
    """Have htmx navigate within the shell."""
    swap = {"path": url(request, path), "target": "#main", "select": "#main", "swap": "outerHTML"}
    response = say(toast)
    response.headers["HX-Location"] = json.dumps(swap)
    return response


async def show_page(request: Request, regions: Regions, view: View, **context: object) -> Response:
    """A shell from before an upgrade may lack what the page needs, so it is loaded anew with it."""
    ours = await asyncio.to_thread(edition)
    if "hx-request" in request.headers and request.headers.get("x-conductor-edition") != ours:
        wanted = f"{quote(request.scope['path'])}?{request.url.query}".removesuffix("?")
        return Response(headers={"HX-Redirect": wanted})
    shown = await regions.of(request, view)
    context |= {"view": view, "regions": shown, "edition": ours}
    return large_page(request, f"{view.page}.html", **context)
