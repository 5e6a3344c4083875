"""A session's file, as a download."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import parse_qs, quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Send

from conductor.errors import Conflict
from conductor.protocol import plain
from conductor.serving.parts import AnyCaller, VisibleSession
from conductor.session.files.threads import for_files
from conductor.session.grant import Grant
from conductor.text import readable
from conductor.workspace.files.policy import Opened

CHUNK_BYTES = 256 * 1024

router = APIRouter(prefix="/sessions", tags=["sessions"])


async def _opened(
    session: VisibleSession, caller: AnyCaller, request: Request, path: str
) -> AsyncIterator[Opened]:
    """It stays open until the answer has been sent, or broken off."""
    if not (desk := session.files):
        raise Conflict(
            "hosted", "A hosted session's files are on its own machine. Open them in its Files tab."
        )
    if "\ufffd" in path:  # a name that is not UTF-8
        path = parse_qs(request.url.query, errors="surrogateescape")["path"][-1]
    policy = desk.rules.policy(desk.root, caller.grant)
    with ExitStack() as stack:
        yield await for_files.run(stack.enter_context, policy.open(path))


@router.get(
    "/{session_id}/files",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
async def download_file(file: Annotated[Opened, Depends(_opened)], caller: AnyCaller) -> Response:
    """A file of a server session's working directory, as a download."""
    return _Download(file, caller.grant)


class _Download(StreamingResponse):
    def __init__(self, file: Opened, grant: Grant) -> None:
        headers = {
            "Content-Length": str(file.stat.st_size),
            "Content-Disposition": _attachment(PurePosixPath(file.path).name),
            "Content-Security-Policy": "sandbox; default-src 'none'",
        }
        super().__init__((), headers=headers, media_type="application/octet-stream")
        self._file = file
        self._grant = grant

    async def stream_response(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
        offset, size = 0, self._file.stat.st_size
        while wanted := min(CHUNK_BYTES, size - offset):
            chunk = await for_files.run(os.pread, self._file.fd, wanted, offset)
            if not chunk or self._grant.withdrawn:
                return  # unfinished, so the client knows that it has too little
            await send({"type": "http.response.body", "body": chunk, "more_body": True})
            offset += len(chunk)
        await send({"type": "http.response.body"})


def _attachment(name: str) -> str:
    name = plain(readable(name), 255) or "file"
    simple = re.sub(r"[^A-Za-z0-9. _-]", "_", name)
    return f"attachment; filename=\"{simple}\"; filename*=UTF-8''{quote(name, safe='')}"
