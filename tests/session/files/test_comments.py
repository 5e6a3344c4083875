"""Comments on lines, and reviews."""

import pytest

from tests.support.files import Files
from tests.support.waiting import eventually


def about(path="a.py", lines=("one", "two"), **fields):
    return {"path": path, "start": 4, "end": 5, "lines": lines, "text": "Why?"} | fields


def at_files(server, session, role=None):
    token = role and server.link(session, role)["token"]
    return Files(server.view(session, token, chat=True))


def card(files):
    files.viewer.sync()
    return [line for line in files.viewer.all("chat") if line["quote"]][-1]


def test_a_view_link_comments_and_a_controller_sends_that_on(server, folder):
    session = server.agent(cwd=str(folder))
    guest, owner = at_files(server, session, "view"), at_files(server, session)
    assert guest.refusal("comment", **about(ask=True))["code"] == "view_only"
    assert guest.refusal("review", comments=[about()])["code"] == "view_only"
    assert "controllers" in guest.refusal("comment", **about(".git/config"))["message"]

    escaping = ["\x1b[201~\tone\r\n", "x" * 1000]
    line = guest.ask("comment", **about("a\nb.py", escaping, end=400))["line"]
    owner.viewer.control("chatSend", id=1, line=line)
    assert owner.viewer.expect("result")["outcome"] == "taken"
    quoted = f"> [201~\tone\n> {'x' * 240}\n> …"
    assert server.did(session, "prompt") == [f"a b.py:4-400\n{quoted}\n\nWhy?"]

    (folder / "deploy").write_text("-----BEGIN " + f"PRIVATE KEY-----\n{'A' * 64}\n")
    (folder / ".env").write_text("TOKEN=made-up\n")
    (folder / "twin").hardlink_to(folder / ".env")
    (folder / "plain").touch()
    for name in (".env", "deploy", "twin", "plain", "deleted"):
        owner.ask("comment", **about(name, ["made-up"]))
        assert card(owner)["quote"]["lines"] == ["made-up"]
        assert bool(card(guest)["quote"]["lines"]) == (name in ("plain", "deleted")), name


def test_what_is_refused_leaves_no_card(server):
    session = server.agent()
    owner = at_files(server, session)
    mistakes = [{"start": 0}, {"end": 3}, {"lines": "one"}, {"revision": "HEAD"}, {"path": ""}]
    for mistake in mistakes:
        assert owner.refusal("comment", **about(**mistake))["code"] == "bad_comment"
    assert owner.refusal("review", comments=[about(), 7])["code"] == "bad_comment"
    assert owner.refusal("review", comments=[about(), about(text=" ")])["code"] == "empty_message"
    assert "1 to 50" in owner.refusal("review", comments=[about()] * 51)["message"]

    server.submit(session, "run make")
    server.question(session)
    assert owner.refusal("review", comments=[about()])["code"] == "dialog_showing"
    assert owner.refusal("comment", **about(ask=True))["code"] == "dialog_showing"
    owner.viewer.sync()
    assert [line for line in owner.viewer.all("chat") if line["kind"] == "said"] == []


def test_a_shell_is_not_given_the_lines_to_run(server, folder):
    session = server.launch("shell", cwd=str(folder))
    at_files(server, session).ask("comment", **about(lines=["made", "touch ran"], ask=True))
    server.submit(session, "touch after")
    eventually((folder / "after").exists)
    assert "a.py:4-5 Why?" in server.screen(session)
    assert [path.name for path in folder.iterdir()] == ["after"]


@pytest.mark.full
def test_a_card_outlasts_the_server(new_server):
    server = new_server().start()
    session = server.agent()
    owner = at_files(server, session)
    owner.ask("comment", **about(ask=True))
    before = card(owner)
    server.stop()
    assert card(at_files(server.start(), session)) == before
