"""Browsing, reading and saving over a viewer's connection."""

import os
import time

from tests.support.files import Files
from tests.support.waiting import eventually

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 200


def names(answer):
    return [entry["name"] for entry in answer["entries"]]


def browse_and_edit(server, session, folder):
    """The same on a server's session and on a host's."""
    (folder / "src").mkdir()
    (file := folder / "src/app.py").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\n")
    (folder / "logo.png").write_bytes(PNG)
    (folder / ".env").write_text("KEY=1\n")
    owner = Files(server.view(session, name="Ada"))
    guest = Files(server.view(session, server.link(session)["token"]))

    assert owner.ask("about") == {"root": f"~/{folder.name}", "readOnly": "", "body": b""}
    assert guest.ask("about")["root"] == folder.name
    assert names(owner.ask("list", path="")) == ["src", ".env", "logo.png"]
    assert names(guest.ask("list", path="")) == ["src", "logo.png"]
    assert owner.ask("find", query="APP src")["paths"] == ["src/app.py"]
    printed = ["./src/app.py", str(file), "b/src/app.py", "src", "nothing", ".env"]
    assert guest.ask("locate", paths=printed)["found"] == ["src/app.py"] * 3 + [None] * 3
    image = guest.ask("read", path="logo.png")
    assert (image["kind"], image["mime"], image["body"]) == ("image", "image/png", PNG)
    piece = guest.ask("raw", path="logo.png", offset=5)
    assert (piece["body"], piece["version"]) == (PNG[5:], image["version"])
    assert "for controllers" in guest.refusal("raw", path=".env")["message"]

    text = owner.ask("read", path=f"~/{folder.name}/src/app.py")
    path, version = text["path"], text["version"]
    assert (path, text["body"], text["readOnly"]) == ("src/app.py", b"one\ntwo\n", "")
    assert (text["encoding"], text["bom"], text["eol"]) == ("UTF-8", True, "CRLF")
    assert "view link" in guest.ask("read", path=path)["readOnly"]
    assert guest.refusal("save", b"x", path=path, force=True)["code"] == "read_only"
    saved = owner.ask("save", "één\n".encode(), path=path, version=version)
    assert file.read_bytes() == "\ufefféén\r\n".encode()
    assert owner.ask("read", path=path, unless=saved["version"])["unchanged"]
    assert guest.ask("read", path=path, unless=version)["body"] == "één\n".encode()
    entry = eventually(lambda: server.entries(session, "file"))[-1]
    assert "src/app.py" in entry["message"]

    assert owner.ask("save", b"odd", path="-\n\udcff", force=True)["saved"]
    assert guest.ask("find", query="\udcff")["paths"] == ["-\n\udcff"]
    eventually(lambda: len(server.entries(session, "file")) == 2)

    stale = owner.ask("save", b"late\n", path=path, version=version)
    assert (stale["saved"], stale["by"], stale["gone"]) == (False, "Ada", False)
    return owner, saved["version"]


def test_on_a_server_session(server, folder):
    owner, version = browse_and_edit(server, server.sh("exec cat", cwd=str(folder)), folder)
    time.sleep(0.02)  # a tick of the file system's clock
    (file := folder / "src/app.py").write_text("someone else's\n")
    stale = owner.ask("save", b"mine\n", path="src/app.py", version=version)
    assert (stale["saved"], stale["by"], stale["at"]) == (False, "", file.stat().st_ctime)
    file.unlink()
    assert owner.ask("save", b"mine\n", path="src/app.py", version=version)["gone"]
    assert owner.ask("save", b"mine\n", path="src/app.py", version=version, force=True)["saved"]
    assert file.read_bytes() == b"\xef\xbb\xbfmine\r\n"

    for op, body, fields, words in [
        ("read", b"", {"path": 7}, "must be a string"),
        ("read", b"", {"path": "a\0b"}, "No file can be called"),
        ("read", b"", {"path": "\ud800"}, "No file can be called"),
        ("raw", b"", {"path": ".env", "offset": 1 << 70}, "ends at byte 6"),
        ("list", b"", {"path": ".env"}, "not a folder"),
        ("list", b"", {"path": ".."}, "leads out"),
        ("find", b"", {"query": "x" * 257}, "256 characters"),
        ("locate", b"", {"paths": "x"}, "list of strings"),
        ("locate", b"", {"paths": ["x"] * 201}, "200 entries"),
        ("save", b"\xff", {"path": ".env", "force": True}, "must be UTF-8"),
    ]:
        assert words in owner.refusal(op, body, **fields)["message"]


def test_on_a_hosted_session(server, folder, hosts, monkeypatch):
    folder = folder.rename(f"{folder}\t ")  # which the workbench shows trimmed
    with monkeypatch.context() as patch:
        patch.setattr(server, "project", folder)
        session = hosts(server, server.url, "cat", token=server.token).session
    browse_and_edit(server, session, folder)
    refused = server.api.get(f"/api/sessions/{session}/files", params={"path": "logo.png"})
    assert (refused.status_code, refused.json()["error"]["code"]) == (409, "hosted")


def test_a_host_heeds_its_flags_and_serves_nothing_while_in_doubt(server, hosts, monkeypatch):
    (desktop := server.project / "desktop").mkdir()
    (settings := desktop / "settings.json").write_text('{"dataDir": "data"}')
    monkeypatch.setitem(server.env, "CONDUCTOR_DESKTOP_DIR", str(desktop))
    flags = ["--file-view", "control", "--file-edit", "off"]
    host = hosts(server, server.url, "cat", flags=flags, token=server.token)
    host.prints("No file is served .* dataDir is not an absolute path")
    owner = Files(server.view(host.session))
    assert "not an absolute path" in owner.refusal("list", path="")["message"]

    settings.unlink()
    assert "desktop" not in names(owner.ask("list", path=""))
    desktop.rmdir()
    assert "fileEdit" in owner.refusal("save", path="new", force=True)["message"]
    guest = Files(server.view(host.session, server.link(host.session)["token"]))
    assert "fileView" in guest.refusal("about")["message"]


def test_a_host_keeps_the_server_config_that_it_is_told_of(server, folder, hosts):
    (folder / "theirs.json").write_text(f'{{"catalogPath": "{folder}/agents.json"}}')
    (folder / "agents.json").write_text('{"agents": []}')
    (folder / "other.json").write_text("{}")
    flags = ["--server-config", "theirs.json"]
    host = hosts(server, server.url, "cat", flags=flags, token=server.token, cwd=folder)
    assert list(names(Files(server.view(host.session)).ask("list", path=""))) == ["other.json"]


def test_a_server_keeps_its_own_files_even_inside_the_working_directory(server, folder):
    files = Files(server.view(server.sh("exec cat", cwd=str(server.home))))
    os.link(server.config, folder / "settings")
    try:
        for path in (".conductor/workbench-token", ".conductor/none", f"{folder}/settings"):
            assert "its own data" in files.refusal("read", path=path)["message"]
    finally:
        (folder / "settings").unlink()
    assert ".conductor" not in names(files.ask("list", path=""))
