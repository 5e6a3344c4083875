"""GET /api/sessions/{id}/files."""

import os
from urllib.parse import quote

import httpx
import psutil
import pytest

from tests.support.crews import refusal
from tests.support.waiting import eventually


def test_a_download_never_runs_here_and_is_under_the_policy(server, folder):
    session = server.sh("exec cat", cwd=str(folder))
    guest = server.link(session)["token"]

    def get(name, token=server.token):
        address = f"/api/sessions/{session}/files?path={quote(os.fsencode(name))}"
        return server.request(token, "GET", address)

    page = b"<script>alert(1)</script>" * 30_000
    for name in (odd := 'é"\r\nX: y\udcff.html', ".env"):
        (folder / name).write_bytes(page)
    answer = get(odd, guest)
    assert answer.content == page
    assert answer.headers["content-type"] == "application/octet-stream"
    assert answer.headers["content-security-policy"].startswith("sandbox;")
    assert answer.headers["x-content-type-options"] == "nosniff"
    assert answer.headers["content-disposition"].startswith('attachment; filename="__ ')
    assert "filename*=UTF-8''%C3%A9%22" in answer.headers["content-disposition"]

    os.mkfifo(folder / "pipe")
    assert get(".env").content == page
    assert refusal(get(".env", guest))[:2] == (403, "file_denied")
    assert refusal(get("../.conductor/workbench-token"))[:2] == (403, "file_outside")
    assert refusal(get("pipe"))[:2] == (400, "not_a_file")
    assert refusal(get("none"))[:2] == (404, "file_not_found")
    assert get(odd, None).status_code == 401
    assert get(odd, server.link(server.sh("exec cat"))["token"]).status_code == 403


def test_a_huge_file_is_streamed_and_may_be_broken_off(server, folder):
    session = server.sh("exec cat", cwd=str(folder))
    with (huge := folder / "huge").open("wb") as file:
        file.truncate(2 << 30)
    process = psutil.Process(server.process.pid)

    def is_open():
        return str(huge) in [file.path for file in process.open_files()]

    with server.api.stream("GET", f"/api/sessions/{session}/files?path=huge") as answer:
        assert answer.headers["content-length"] == str(2 << 30)
        chunks = answer.iter_raw()
        assert next(chunks)
        assert is_open()
    eventually(lambda: not is_open())

    link = server.link(session)
    with server.client(link["token"]) as guest:
        for client, interrupt in [
            (guest, lambda: server.api.delete(f"/api/sessions/{session}/links/{link['id']}")),
            (server.api, lambda: huge.write_bytes(b"")),
        ]:
            with client.stream("GET", f"/api/sessions/{session}/files?path=huge") as answer:
                interrupt()
                with pytest.raises(httpx.RemoteProtocolError):
                    sum(map(len, answer.iter_raw()))
    assert server.api.get(f"/api/sessions/{session}/files?path=huge").content == b""
    assert "Traceback" not in server.log.read_text()
