from pathlib import Path

import pytest

from conductor.session.typist.images import MAX_IMAGE_BYTES

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 200


def upload(viewer, data):
    for start in range(0, len(data), 32768):
        viewer.socket.send(b"\x04" + data[start : start + 32768])
    viewer.control("image", id=1)
    result = viewer.expect("result", id=1)
    return result.get("outcome") or result["error"]["code"]


def test_an_image_is_kept_with_the_session_and_its_path_is_pasted(server):
    session = server.agent()
    viewer = server.view(session)
    assert upload(viewer, PNG) == "done"
    assert server.submit(session, "not now") == "queued"  # the rest of the prompt is the person's
    viewer.type("\r")
    server.shows(session, "took 'not now'")
    path = Path(server.did(session, "prompt")[0])
    assert (path.read_bytes(), path.suffix, path.stat().st_mode & 0o777) == (PNG, ".png", 0o600)
    assert path.is_relative_to(server.data)
    server.tidy()
    assert not path.exists()


@pytest.mark.parametrize(
    ("data", "code"),
    [(b"<svg/>", "not_an_image"), (b"", "not_an_image"), (PNG * 205, "image_too_large")],
    ids=["text", "nothing", "large"],
)
def test_what_is_refused_spoils_no_later_image(server, data, code):
    assert (len(data) > MAX_IMAGE_BYTES) == (code == "image_too_large")
    viewer = server.view(server.agent())
    assert [upload(viewer, data), upload(viewer, PNG)] == [code, "done"]


def test_nothing_is_pasted_into_a_dialog(server):
    session = server.agent("--trust")
    server.question(session)
    assert upload(server.view(session), PNG) == "dialog_showing"
    assert server.did(session, "key") == []
