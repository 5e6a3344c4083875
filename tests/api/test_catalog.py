"""Saving agents over the configured ones, and checking their programs."""

import json

import pytest

from tests.support.crews import Repository, refusal

TOOL = {"id": "tool", "command": ["sh", "-c", "sleep 99"], "env": {"KEY": "first-secret"}}


def listing(server, group="agents"):
    return {agent["id"]: agent for agent in server.api.get("/api/catalog").json()[group]}


def save(server, entry):
    return server.api.post("/api/catalog", json=entry)


def program(server, name, version):
    path = server.home / ".local/bin" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\n[ "$1" = --version ] && exec echo "{version}$API_KEY"\nsleep 99\n')
    path.chmod(0o755)


def test_a_saved_entry_inherits_lasts_and_gives_way_to_the_original_again(new_server):
    server = new_server().start()
    config, original = server.config.read_bytes(), listing(server)["claude"]
    save(server, {"id": "claude", "name": "Claude Code", "command": ["claude", "-p"], "yolo": {}})
    saved = listing(server.restart())["claude"]
    assert (saved["source"], saved["command"][-1]) == ("saved", "-p")
    assert (saved["adapter"], saved["session"]) == ("claude", original["session"])
    assert "yolo" not in saved
    server.api.delete("/api/catalog/claude")
    assert listing(server)["claude"] == original
    assert server.config.read_bytes() == config


def test_a_masked_value_is_never_shown_and_follows_the_config(new_server):
    server = new_server(config={"catalog": {"agents": [TOOL]}}).start()
    shown = listing(server)["tool"]
    assert shown["env"] == {"KEY": "***"}
    answer = save(server, shown | {"env": {"KEY": "***", "MORE": "more-secret"}})
    assert "secret" not in answer.text
    save(server, answer.json() | {"name": "Renamed"})

    server.config.write_text(server.config.read_text().replace("first-secret", "second-secret"))
    variables = server.restart().variables(server.launch("tool"))
    assert (variables["KEY"], variables["MORE"]) == ("second-secret", "more-secret")
    assert "NEW" in save(server, shown | {"env": {"NEW": "***"}}).json()["error"]["message"]


@pytest.mark.full
def test_a_hidden_agent_runs_on_but_is_not_offered_until_restored(new_server):
    server = new_server().start()
    session = server.sh("sleep 99")
    server.api.delete("/api/catalog/sh")
    assert "sh" not in listing(server.restart())
    assert list(listing(server, "hidden")) == ["sh"]
    assert "is hidden" in server.api.post("/api/sessions", json={"agentId": "sh"}).text
    assert server.session(session)["status"] == "running"
    server.api.post("/api/catalog/sh/unhide")
    assert listing(server)["sh"]["source"] == "configured"


def test_a_bad_entry_is_named_and_saves_nothing(server):
    refusal = save(server, TOOL | {"site": "http://example.com"})
    assert refusal.status_code == 400
    assert '"site" must be an https://' in refusal.json()["error"]["message"]
    assert not (server.data / "catalog.json").exists()


@pytest.mark.parametrize(
    "content",
    ['{"agents": [', pytest.param(json.dumps({"agents": [{"id": "x"}]}), marks=pytest.mark.full)],
)
def test_a_saved_catalog_with_a_mistake_stops_the_server_and_is_kept(new_server, content):
    server = new_server()
    server.data.mkdir()
    (server.data / "catalog.json").write_text(content)
    result = server.run("serve", "--listen", "127.0.0.1:0")
    assert (result.returncode, (server.data / "catalog.json").read_text()) == (1, content)
    assert str(server.data / "catalog.json") in result.stderr


def test_a_program_is_asked_who_it_is_without_the_users_variables(new_server):
    server = new_server(env={"API_KEY": "-secret"}, config={"envPassthrough": ["API_KEY"]})
    program(server, "claude", "9.1.0 (Claude Code)")
    program(server, "codex", "something else")
    program(server, "goose", "goose version: v3.24.1")
    program(server, "amp", "no number")
    agents = listing(server.start())
    verdicts = {
        name: (agents[name]["available"], agents[name]["identity"]["verdict"])
        for name in ("claude", "codex", "goose", "amp", "pi")
    }
    assert verdicts == {
        "claude": (True, "confirmed"),
        "codex": (True, "mismatch"),
        "goose": (False, "impostor"),
        "amp": (True, "unchecked"),
        "pi": (False, "unchecked"),
    }
    assert agents["claude"]["identity"]["message"] == "Claude Code 9.1.0"
    assert "secret" not in json.dumps(agents)
    assert any("Not Codex CLI" in line for line in server.activity(server.launch("codex")))
    assert "v3.24.1" in server.api.post("/api/sessions", json={"agentId": "goose"}).text
    unasked = {"command": ["goose"], "adapter": "goose", "probe": False}
    assert server.api.post("/api/catalog/check", json=unasked).json()["available"]


def test_a_directory_is_checked_for_worktrees(server):
    def check(directory):
        return server.api.get("/api/git/check", params={"cwd": str(directory)})

    repository = Repository(server, {"api/main.py": ""})
    below = check(repository.path / "api").json()
    assert (below["worktrees"], below["branch"], below["message"]) == (True, "main", "")
    repository.git("switch", "-q", "--orphan", "unborn")
    for directory, words in {repository.path: "has no commit", "~": "not in a git"}.items():
        found = check(directory).json()
        assert (found["worktrees"], words in found["message"]) == (False, True)
    assert refusal(check("/usr"))[1] == "cwd_not_allowed"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"env": {f"K{n}": "" for n in range(33)}}, '"env" should have at most 32 items.'),
        ({"command": ["a"] * 33}, '"command" should have at most 32 items, not 33.'),
        ({"yolo": {"env": {"CONDUCTOR_X": ""}}}, 'The name "yolo.env.CONDUCTOR_X" must not be'),
    ],
)
def test_a_mistake_is_put_in_plain_words(server, fields, words):
    assert words in refusal(save(server, TOOL | fields))[2]
