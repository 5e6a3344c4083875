"""Named API keys: what they reach, and what their agents get."""

import json

import openai
import pytest

from tests.support.gateway import new_key


def test_a_keys_agents_get_its_directory_and_mode(server, folder, chatters):
    for mode, flags in {
        "plan": {"--permission-mode=plan", "--restricted", "--tools=Read,Grep,Glob"},
        "acceptEdits": {"--permission-mode=acceptEdits", "--restricted"},
        "bypassPermissions": {"--dangerously-skip-permissions"},
    }.items():
        chatter = chatters(server, new_key(server, mode, folder, mode))
        cwd, token, arguments = chatter.ask("sh pwd\nsh echo $CONDUCTOR_NOTIFY_TOKEN\nargv").split(
            "\n\n"
        )
        assert cwd == str(folder)
        assert flags <= set(json.loads(arguments))
        # With its session's token, a confined agent could start a child that asks for nothing.
        unconfined = mode == "bypassPermissions"
        assert server.request(token, "GET", "/api/headless").is_success == unconfined
        assert ("cursor" in [each.id for each in chatter.client.models.list()]) == unconfined
        if not unconfined:
            with pytest.raises(openai.PermissionDeniedError, match="cannot be held"):
                chatter.ask("hi", model="composer-2")


def test_keys_share_no_conversation_and_revoking_ends_only_its_own(
    server, folder, chatter, chatters, meanwhile
):
    ann, bob = (chatters(server, new_key(server, name, folder)) for name in ("ann", "bob"))
    stuck = meanwhile(ann.ask, "hold never", chat="same")
    [hers] = ann.at_work()
    assert bob.ask("history", chat="same") == "history"
    assert [each["id"] for each in bob.conversations()] == [bob.session]
    assert len(chatter.conversations()) == 2

    server.api.delete("/api/keys/ann").raise_for_status()
    assert stuck.exception().code == "turn_cancelled"
    assert server.session(hers["id"])["status"] == "stopped"
    with pytest.raises(openai.AuthenticationError, match="revoked"):
        ann.ask("hi")
    assert bob.ask("history", chat="same") == "history | history"


def test_a_key_that_should_not_be_made_is_refused(server, folder):
    new_key(server, "taken", folder)
    for fields, words in (
        ({"name": "taken"}, "A key is called taken"),
        ({"name": "../x"}, "takes letters"),
        ({"cwd": str(folder / "gone")}, "is not a directory"),
        ({"cwd": "/"}, "outside the allowed roots"),
        ({"cwd": str(server.home)}, "where Conductor keeps its tokens"),
        ({"permissionMode": "auto"}, "permissionMode"),
    ):
        refusal = server.api.post("/api/keys", json={"name": "new", "cwd": str(folder)} | fields)
        assert words in refusal.json()["error"]["message"]
    assert len(server.api.get("/api/keys").json()["keys"]) == 1


@pytest.mark.full
def test_the_command_makes_a_key_that_outlasts_the_server_and_is_stored_nowhere(
    configured, chatters
):
    server = configured().server
    assert "no API keys" in server.run("keys", "list").stdout
    (server.project / "sub").mkdir()
    made = server.run("keys", "create", "my app", "-d", "sub", "--permission-mode", "acceptEdits")
    chatter = chatters(server.restart(), key := made.stdout.strip())
    assert chatter.ask("sh pwd") == str(server.project / "sub")
    assert "› my app: sh pwd" in server.screen(chatter.session)
    row = server.run("keys", "list").stdout.splitlines()[1]
    assert row.split()[:5] == [
        "my",
        "app",
        f"sk-…{key[-4:]}",
        "acceptEdits",
        f"{server.project}/sub",
    ]
    assert json.loads(server.run("keys", "list", "--json").stdout)["keys"][0]["usedAt"]
    files = [server.log, *(path for path in server.data.rglob("*") if path.is_file())]
    assert [path for path in files if key.encode() in path.read_bytes()] == []

    (server.project / "sub").rmdir()
    with pytest.raises(openai.InternalServerError, match="sub is not a directory"):
        chatter.ask("hi")
    assert server.run("keys", "revoke", "my app").stdout == "Revoked my app\n"
    again = server.run("keys", "revoke", "my app")
    assert (again.returncode, again.stderr) == (1, 'conductor: There is no API key "my app".\n')
    server.restart()
    with pytest.raises(openai.AuthenticationError):
        chatter.ask("hi")
