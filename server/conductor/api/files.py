"""A session's file, as a download."""

import os
import re
from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Annotated
from urllib.parse import parse_qs, quote

from fastapi import APIRouter, Depends, Request
from fastapi.responses import StreamingResponse

from conductor.errors import Conflict
from conductor.protocol import plain
from conductor.serving.parts import AnyCaller, VisibleSession
from conductor.session.files.threads import for_files
from conductor.session.grant import Grant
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
    response_class=StreamingResponse,
    responses={200: {"content": {"application/octet-stream": {}}}},
)
async def download_file(
    file: Annotated[Opened, Depends(_opened)], caller: AnyCaller
) -> StreamingResponse:
    """A file of a server session's working directory, as a download."""
    headers = {
        "Content-Length": str(file.stat.st_size),
        "Content-Disposition": _attachment(PurePosixPath(file.path).name),
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    chunks = _chunks(file, caller.grant)
    return StreamingResponse(chunks, headers=headers, media_type="application/octet-stream")


async def _chunks(file: Opened, grant: Grant) -> AsyncIterator[bytes]:
    """If the file shrinks or the link is revoked, the client sees that it got too little."""
    offset, size = 0, file.stat.st_size
    while offset < size and not grant.withdrawn:
        chunk = await for_files.run(os.pread, file.fd, min(CHUNK_BYTES, size - offset), offset)
        if not chunk:
            return
        offset += len(chunk)
        yield chunk


def _attachment(name: str) -> str:
    name = plain(os.fsencode(name).decode(errors="replace"), 255) or "file"
    simple = re.sub(r"[^A-Za-z0-9. _-]", "_", name)
    return f"attachment; filename=\"{simple}\"; filename*=UTF-8''{quote(name, safe='')}"
