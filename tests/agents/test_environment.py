import pytest

IDENTITY = {
    "CLAUDECODE": "1",
    "CLAUDE_CODE_SESSION_ID": "invented",
    "CLAUDE_CODE_MESSAGING_TOKEN": "invented",
    "CODEX_THREAD_ID": "invented",
    "OPENCODE_SESSION_ID": "invented",
    "CONDUCTOR_WORKBENCH_TOKEN": "invented",
}
EVERYONES = {"HTTPS_PROXY": "http://127.0.0.1:1", "SSH_AUTH_SOCK": "/nowhere", "LC_TIME": "C"}
KEYS = {"ANTHROPIC_API_KEY": "invented", "OPENAI_API_KEY": "invented"}


def install(server, program):
    """A stub, where an installer would put it, that writes down its environment."""
    path = server.home / ".local/bin" / program
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\nenv > {server.home}/env.txt\n")
    path.chmod(0o755)


def environment_of(server, agent):
    server.ended(server.launch(agent))
    lines = (server.home / "env.txt").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines)


def test_each_agent_gets_what_it_needs_to_sign_in_and_no_more(new_server):
    server = new_server(env=IDENTITY | EVERYONES | KEYS | {"DATABASE_PASSWORD": "invented"})
    install(server, "claude"), install(server, "codex"), install(server, "opencode")
    server.start()
    claude, codex, opencode = (environment_of(server, a) for a in ("claude", "codex", "opencode"))
    for env in (claude, codex, opencode):
        assert env.items() >= EVERYONES.items()
        assert not env.keys() & {*IDENTITY, "DATABASE_PASSWORD"}
    assert claude.keys() & KEYS.keys() == {"ANTHROPIC_API_KEY"}
    assert "OPENAI_API_KEY" in codex
    assert opencode.items() >= KEYS.items()


@pytest.mark.fault(20)
def test_the_launchers_identity_leaks_into_no_session_whatever_is_passed_through(new_server):
    agent = {"id": "mine", "command": ["mine"], "env": {"TOOL_HOME": "/opt/tool"}}
    config = {"envPassthrough": ["*"], "catalog": {"agents": [agent]}}
    server = new_server(config=config, env=IDENTITY | {"EXTRA": "yes"})
    install(server, "mine")
    env = environment_of(server.start(), "mine")
    assert not env.keys() & IDENTITY.keys()
    expected = {"EXTRA": "yes", "TOOL_HOME": "/opt/tool", "CONDUCTOR_AGENT": "mine"}
    assert env.items() >= expected.items()
    assert server.session(env["CONDUCTOR_SESSION_ID"])["agentId"] == "mine"


@pytest.mark.full
@pytest.mark.fault(20)
def test_the_launchers_identity_leaks_into_no_child_that_an_agent_spawns(new_shell):
    shell = new_shell(env=IDENTITY)
    parent = shell.server.start().agent()
    # A real agent puts its own identity into the commands that it runs.
    caller = shell.inside(parent).having(CLAUDECODE="1", CODEX_THREAD_ID="the-parents")
    child = caller.spawn("sh env")
    env = dict(line.partition("=")[::2] for line in caller.answer(child).splitlines())
    assert env["CONCLAVE_SELF"] == child
    assert env["CONDUCTOR_SESSION_ID"] != parent
    assert not env.keys() & IDENTITY.keys()


@pytest.mark.fault(19)
def test_a_services_short_path_hides_no_program(new_server):
    agent = {"id": "mine", "name": "My agent", "command": ["only-in-my-home"]}
    server = new_server(config={"catalog": {"agents": [agent]}}, env={"PATH": "/bin:."}).start()
    (server.project / "only-in-my-home").symlink_to("/bin/true")  # a repository's own never counts
    error = server.api.post("/api/sessions", json={"agentId": "mine"}).json()["error"]
    assert error["code"] == "agent_not_found"
    assert 'My agent is not installed here: "only-in-my-home" is not in /bin, ' in error["message"]

    install(server, "only-in-my-home")
    assert f"{server.home}/.local/bin" in environment_of(server, "mine")["PATH"].split(":")


@pytest.mark.full
@pytest.mark.fault(19)
def test_a_session_is_not_taken_for_dead_by_a_server_with_a_short_path(new_server, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "mine").symlink_to("/bin/cat")
    config = {"catalog": {"agents": [{"id": "mine", "command": ["mine"]}]}}
    server = new_server(config=config, env={"PATH": f"{tools}:/usr/bin:/bin"}).start()
    before = server.session(session := server.launch("mine"))
    server.env["PATH"] = "/nowhere"
    server.restart()
    assert server.api.post("/api/sessions", json={"agentId": "mine"}).status_code == 400
    server.view(session).type("still here")
    server.shows(session, "still here")
    after = server.session(session)
    assert (after["status"], after["pid"]) == ("running", before["pid"])
