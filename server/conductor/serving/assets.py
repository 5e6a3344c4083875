"""Scripts, style sheets and the like, compressed once and off the event loop."""

import asyncio
import gzip
from functools import lru_cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

_COMPRESSIBLE = (".css", ".js", ".mjs", ".svg", ".ttf")


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if not path.endswith(_COMPRESSIBLE):
            return response
        response.headers["Vary"] = "Accept-Encoding"
        asked = Headers(scope=scope)
        takes_it = "gzip" in asked.get("accept-encoding", "") and "range" not in asked
        if not (takes_it and isinstance(response, FileResponse) and scope["method"] == "GET"):
            return response
        body = await asyncio.to_thread(_compressed, str(response.path), response.headers["etag"])
        changed = {"content-encoding": "gzip", "content-length": str(len(body))}
        return Response(body, headers=dict(response.headers) | changed)


@lru_cache(maxsize=512)
def _compressed(path: str, _version: str) -> bytes:
    return gzip.compress(Path(path).read_bytes(), compresslevel=6)
