"""Scripts, style sheets and the like, compressed once and off the event loop."""

import asyncio
import gzip
import hashlib
import re
from functools import cache, lru_cache
from pathlib import Path

from starlette.datastructures import Headers
from starlette.responses import FileResponse, Response
from starlette.staticfiles import NotModifiedResponse, StaticFiles
from starlette.types import Scope

from conductor import __version__
from conductor.paths import shipped

ALL_SHEETS = "css/all.css"

_COMPRESSIBLE = (".css", ".js", ".mjs", ".svg", ".ttf")


@cache
def edition() -> str:
    """Changes with the scripts and styles, so that a page can be known to have older ones."""
    digest = hashlib.sha256(__version__.encode())
    for path in sorted((shipped("web") / "static").rglob("*.*")):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        asked = Headers(scope=scope)
        takes_gzip = "gzip" in asked.get("accept-encoding", "") and "range" not in asked
        takes_gzip &= scope["method"] == "GET"
        if path == ALL_SHEETS and takes_gzip:
            return await self._all_sheets(asked)
        response = await super().get_response(path, scope)
        if not path.endswith(_COMPRESSIBLE):
            return response
        response.headers["Vary"] = "Accept-Encoding"
        if not (takes_gzip and isinstance(response, FileResponse)):
            return response
        body = await asyncio.to_thread(_compressed, str(response.path), response.headers["etag"])
        changed = {"content-encoding": "gzip", "content-length": str(len(body))}
        return Response(body, headers=dict(response.headers) | changed)

    async def _all_sheets(self, asked: Headers) -> Response:
        body, version = await asyncio.to_thread(
            _with_imports, Path(str(self.directory), ALL_SHEETS)
        )
        headers = {"etag": f'"{version}"', "vary": "Accept-Encoding"}
        if self.is_not_modified(Headers(headers), asked):
            return NotModifiedResponse(Headers(headers))
        return Response(body, headers=headers | {"content-encoding": "gzip"}, media_type="text/css")


@lru_cache(maxsize=512)
def _compressed(path: str, _version: str) -> bytes:
    return gzip.compress(Path(path).read_bytes(), compresslevel=6)


def _with_imports(sheet: Path) -> tuple[bytes, str]:
    names = re.findall(r'@import "(.+)";', sheet.read_text())
    return _packed(b"".join(sheet.with_name(name).read_bytes() for name in names))


@lru_cache(maxsize=1)
def _packed(text: bytes) -> tuple[bytes, str]:
    return gzip.compress(text, compresslevel=6), hashlib.sha256(text).hexdigest()[:32]
