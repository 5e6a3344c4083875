"""What an agent's token covers, and what keeps a runaway agent in check."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support.waiting import eventually, finished


def test_a_sessions_token_covers_its_own_children_only(shell):
    server = shell.server
    mine, theirs = (shell.inside(server.agent(name=name)) for name in ("mine", "theirs"))
    own, other = mine.spawn("say a"), theirs.spawn("hold go")
    for words in (["wait", other], ["send", other, "hi"], ["cancel", other]):
        assert "only its own children" in mine.refuses(*words)
    assert "only its own children" in mine.refuses("send", shell.child(other)["parent"], "hi")
    assert "agents.inboxReach" in mine.session_refuses("team-send", "mine", "theirs", "hi")
    assert "forbidden" in mine.run("send", other, "hi", "--json")[1]
    assert [line.split()[0] for line in mine.says("list", "--all").splitlines()] == [f"id={own}"]
    assert [mate["name"] for mate in mine.session_json("team-list", "mine")["team"]] == [own]

    token = mine.env["CONDUCTOR_NOTIFY_TOKEN"]
    own_id, other_id = (shell.child(child)["sessionId"] for child in (own, other))
    link = server.link(own_id, "control")["token"]
    for bearer, method, path, status in [
        (token, "GET", f"/api/sessions/{own_id}/screen", 200),
        (token, "GET", f"/api/sessions/{other_id}/screen", 403),
        (token, "GET", f"/api/sessions/{other_id}/inbox", 403),
        (token, "GET", f"/api/headless/{other_id}", 403),
        (token, "POST", f"/api/headless/{own_id}/take-over", 403),
        (token, "DELETE", f"/api/sessions/{other_id}", 403),
        (token, "DELETE", f"/api/sessions/{mine.env['CONDUCTOR_SESSION_ID']}", 403),
        (link, "GET", f"/api/sessions/{own_id}/inbox", 403),
        (link, "GET", "/api/headless", 403),
        (link, "POST", "/api/conclave/list", 403),
        (link, "DELETE", f"/api/sessions/{own_id}", 403),
        (token, "DELETE", f"/api/sessions/{own_id}", 200),
    ]:
        assert server.request(bearer, method, path, json={}).status_code == status, (method, path)


def test_depth_and_numbers_have_limits(new_shell):
    limits = {"maxDepth": 2, "maxChildren": 2, "maxRunning": 3, "maxSessions": 6}
    shell = new_shell(config={"headless": limits})
    shell.server.start()
    (shell.cwd / "again").write_text(
        "c=$(conclave spawn --harness claude 'sh sh again' | cut -d' ' -f2) && "
        '[ "$c" ] && conclave wait ${c#id=}'
    )
    deep = shell.spawn("sh sh again")
    assert "nest at most 2 deep (headless.maxDepth)" in shell.answer(deep)

    inside, spawn = shell.inside(shell.server.agent()), ("spawn", "--harness", "claude", "hi")
    first, _ = inside.spawn("hold go"), inside.spawn("hold go")
    assert "(headless.maxChildren)" in inside.refuses(*spawn)
    shell.spawn("hold go")
    assert "(headless.maxRunning)" in shell.refuses(*spawn)
    assert "(headless.maxRunning)" in shell.refuses("send", deep, "hi")
    assert shell.says("send", first, "hi").endswith("turn=2")

    assert "Queued" in shell.session("team-send", first, deep, "a letter")  # both wait for room
    shell.server.submit(shell.child(deep)["sessionId"], "say typed")
    assert shell.says("wait", deep, "--timeout", "0.3").endswith("busy")
    shell.release("go")
    assert shell.answer(deep) == "typed"
    assert "a letter" in shell.answer(deep)
    shell.spawn("hi")
    assert "(headless.maxSessions)" in shell.refuses(*spawn)


@pytest.mark.full
def test_roots_that_were_set_bind_an_agent_but_not_the_owner(new_shell, tmp_path):
    (tmp_path / "home").mkdir()
    config = {"allowedRoots": [str(tmp_path / "home")], "headless": {"idleRetention": "1s"}}
    shell = new_shell(config=config)
    inside = shell.inside(shell.server.start().agent())
    assert "allowedRoots" in inside.refuses("spawn", "--harness", "claude", "hi")
    child = shell.spawn("sh pwd")
    eventually(lambda: shell.child(child)["status"] == "stopped", "it to be retired")
    assert shell.answer(child) == str(shell.cwd)


def test_stopping_a_parent_can_stop_its_children_and_theirs(shell):
    server = shell.server
    parents = [server.agent(), server.agent()]
    spared = shell.inside(parents[0]).spawn("hold go")
    child = shell.inside(parents[1]).spawn("sh conclave spawn --harness claude 'hold go'\nhold go")
    eventually(lambda: shell.says("list", "--all").count("busy") == 3)
    server.api.delete(f"/api/sessions/{parents[0]}")
    server.api.delete(f"/api/sessions/{parents[1]}?children=true")
    assert [line.split()[2] for line in shell.says("list", "--all").splitlines()] == [
        *("status=busy", "status=stopped", "status=stopped")
    ]
    assert shell.says("wait", child) == f"CANCELLED id={child} turn=1"
    assert "was stopped" in shell.refuses("wait", child)
    assert f"`conductor session resume {child}`" in shell.refuses("send", child, "hi")
    assert shell.child(spared)["status"] == "busy"


@pytest.mark.full
def test_the_verbs_as_mcp_tools(shell):
    inside = shell.inside(shell.server.agent(name="lead"))

    async def converse():
        command = shell.server.command
        program = StdioServerParameters(
            command=command, args=["mcp"], env=inside.env, cwd=shell.cwd
        )
        async with Client(program) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).content[0].text

            child = (await call("conclave_spawn", harness="codex", message="hold go")).split()[1][
                3:
            ]
            assert (await call("conclave_wait", id=child, timeout_seconds=0.1)).endswith("busy")
            assert await call("conclave_cancel", id=child) == f"CANCELLED id={child} turns=1"
            assert (
                await call("conclave_send", to=child, message="say hi") == f"SENT id={child} turn=2"
            )
            assert await call("conclave_wait", id=child) == f"DONE id={child} turn=2\nhi"
            assert "status=idle turn=2 unread=0" in await call("conclave_list")
            assert "No child x" in await call("conclave_wait", id="x")
            assert (await call("conclave_doctor")).startswith("PROBED address=conductor:")

            await call("session_start", name="aide", options={"model": "a"})
            await call("session_switch", name="aide", options={"model": "b"})
            assert "--model=b" in await call("session_send", name="aide", message="argv")
            assert "delivered" in await call("team_send", to="aide", message="a letter")
            assert json.loads(await call("session_status", name="aide"))["turns"] == 2
            assert "--model=b" in await call("session_grep", name="aide", pattern="MODEL")
            assert "done" in await call("session_compact", name="aide")
            assert "aide" in await call("team_list")
            assert json.loads(await call("inbox")) == {"messages": []}
            await call("session_stop", name="aide")
            assert "aide" not in await call("session_list")

    finished(converse())


@pytest.mark.full
def test_below_a_terminal_a_child_gets_the_keys_that_its_parent_was_not_given(new_shell):
    shell = new_shell(env={"ANTHROPIC_API_KEY": "the server's"})
    inside = shell.inside(shell.server.start().agent())
    del inside.env["ANTHROPIC_API_KEY"], shell.env["ANTHROPIC_API_KEY"]
    for caller, key in ((inside, "the server's"), (shell, "")):
        assert caller.answer(caller.spawn("sh printenv ANTHROPIC_API_KEY")) == key
