"""What makes the workbench an app that can be installed: its manifest and its service worker."""

import json

from fastapi import APIRouter, Request, Response
from starlette.responses import JSONResponse

from conductor.pages.kinds import KINDS
from conductor.pages.rendering import render
from conductor.paths import shipped
from conductor.serving.addresses import url

router = APIRouter()


@router.get("/manifest.webmanifest")
async def manifest(request: Request) -> Response:
    icons = [
        {
            "src": url(request, f"/static/icons/{purpose}-{size}.png"),
            "type": "image/png",
            "sizes": f"{size}x{size}",
            "purpose": purpose,
        }
        for purpose, size in (("any", 192), ("any", 512), ("maskable", 512))
    ]
    described = {
        "id": url(request, "/"),
        "name": "Conductor",
        "description": "A workbench for coding agents",
        "scope": url(request, "/"),
        "start_url": url(request, "/"),
        "display": "standalone",
        "background_color": "#0f1013",
        "theme_color": "#16181d",
        "icons": icons,
    }
    return JSONResponse(described, media_type="application/manifest+json")


@router.get("/service-worker.js")
def service_worker(request: Request) -> Response:
    """Served from the base path, which is therefore its scope.

    It carries all that it shows, so it keeps no cache: when any of this changes, so do the
    worker's bytes, and browsers replace it.
    """
    scripts = shipped("web") / "static" / "js" / "app"
    carried = {
        "awayPage": render(request, "away.html"),
        "awayScript": (scripts / "away.js").read_text("utf-8"),
        "titles": {name: kind.title for name, kind in KINDS.items()},
    }
    source = (scripts / "worker.js").read_text("utf-8")
    return Response(
        f"self.carried = {json.dumps(carried)};\n{source}", media_type="text/javascript"
    )
