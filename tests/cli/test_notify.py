"""`conductor notify` and `conductor mcp`, run as a session's program would run them."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from conductor.agents.adapters.base import DIRECTING_TOOLS, HARMLESS_TOOLS
from conductor.cli.reporting import Reporter
from conductor.terminal.intake import BURST
from tests.support.server import CONDUCTOR
from tests.support.waiting import PATIENCE_S, eventually, finished


def entries(server, session, kind):
    return eventually(lambda: server.entries(session, kind), kind)


def hook(variables, *flags, payload):
    result = subprocess.run(
        [CONDUCTOR, "notify", *flags],
        input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
        capture_output=True,
        env=variables,
        timeout=PATIENCE_S,
        check=False,
    )
    return result.returncode, result.stdout + result.stderr


@pytest.fixture
def session(server):
    return server.sh("sleep 99")


def test_outside_a_session_it_is_silent_whatever_it_is_given(server):
    for flags in (["--state", "done"], ["--state", "nonsense"], ["--hook", "claude"]):
        result = server.run("notify", *flags)
        assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_it_can_be_asked_to_say_that_it_is_outside(server, session):
    for flags in (["--quiet=false"], ["--quiet", "false"]):
        result = server.run("notify", "--state", "done", *flags)
        assert (result.returncode, "not a Conductor session" in result.stderr) == (0, True)
    server.notify(session, "--quiet=false", "--state", "needs_input", "--message", "Which?")
    server.becomes(session, "needs_input", "Which?")


def test_states_and_events_arrive(server, session):
    server.notify(session, "--event", "needs_input", "--message=approve?\x1b[2J\nnow")
    assert "\x1b" not in server.becomes(session, "needs_input", "approve?")["message"]
    server.notify(session, "--state", "clear")
    server.becomes(session, "idle")
    server.notify(session, "--event", "artifact", "--url", "https://example.com/7")
    server.notify(session, "--event", "handoff", "--to", "reviewer")
    assert entries(server, session, "artifact")[0]["url"] == "https://example.com/7"
    assert entries(server, session, "handoff")[0]["to"] == "reviewer"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ([], "Give --state or --event"),
        (["--state", "busy"], "The state must be one of needs_input,"),
        (["--state", "done", "--loud"], '"--loud" is not understood'),
        (["--choices", "a|b|c|d|e|f|g"], "at most 6 choices"),
        (["--choices", "é" * 21], "of 40 bytes each"),
        (["--state", "done", "--choices", "a|b"], "Choices go with the state needs_input"),
    ],
)
def test_a_mistake_is_named(server, session, flags, words):
    result = server.run("notify", *flags, env=server.variables(session))
    assert result.returncode == 1
    assert words in result.stderr


def test_no_payload_makes_a_hook_fail_or_speak(server, session):
    variables = server.variables(session)
    junk = [b"", b"{", b"\xff\xfe", b"[]", b"null", b"[" * 10**5, {"hook_event_name": 7}]
    for payload in junk:
        assert hook(variables, "--hook", "claude", payload=payload) == (0, b"")
    assert hook(variables, "--hook", "nobody", payload={}) == (0, b"")
    stop = {"hook_event_name": "Stop", "last_assistant_message": "x" * 10**6}
    assert hook(variables, "--hook", "claude", payload=stop) == (0, b"")
    assert len(server.becomes(session, "done")["message"]) == 500


def test_the_users_own_command_gets_the_payload_even_if_we_cannot_read_it(server, session):
    flags = "--hook", "claude:statusLine", "--then", '["cat"]'
    assert hook(server.variables(session), *flags, payload=b"{theirs") == (0, b"{theirs")
    code, said = hook(server.variables(session), *flags[:3], '["/no/such"]', payload={})
    assert (code, b"Cannot run /no/such: No such file" in said) == (1, True)


def test_an_installed_hook_keeps_quiet_where_the_launch_has_wired_one(server, session):
    variables = server.variables(session) | {"CONDUCTOR_NOTIFY_WIRED": "claude"}
    for name, flags in (("installed", ["--unless-wired"]), ("wired", [])):
        payload = {"hook_event_name": "PostToolUse", "tool_name": name}
        hook(variables, "--hook", "claude", *flags, payload=payload)
    assert [entry["message"] for entry in entries(server, session, "tool_use")] == ["wired"]


def test_without_the_keepers_socket_a_report_goes_by_http(server, session):
    variables = server.variables(session) | {"CONDUCTOR_NOTIFY_SOCKET": "/nonexistent"}
    assert server.run("notify", "--state", "working", env=variables).returncode == 0
    server.becomes(session, "working")


def test_reports_at_once_leave_the_directory_of_the_mcp_server_alone(server, session, monkeypatch):
    """Its tools run in threads, and take "." for the agent's directory."""
    reporter = Reporter(server.variables(session)["CONDUCTOR_NOTIFY_SOCKET"], "", "")
    monkeypatch.chdir(server.project)
    seen = set()
    with ThreadPoolExecutor(4) as pool:
        sent = [pool.submit(reporter.send, {"event": "progress"}) for _ in range(20)]
        while not all(each.done() for each in sent):
            seen.add(Path.cwd())
    assert [each.result() for each in sent] == [None] * 20
    assert seen | {Path.cwd()} == {server.project}


def test_only_the_session_itself_and_the_owner_may_report(server, session):
    other = server.variables(server.sh("sleep 99"))["CONDUCTOR_NOTIFY_TOKEN"]
    path, guest = f"/api/sessions/{session}/attention", server.link(session, "control")["token"]
    for token in (other, guest):
        assert server.request(token, "POST", path, json={"state": "done"}).status_code in (403, 404)
    assert server.attention(session)["state"] == "idle"


def test_a_flood_gets_429_and_hides_no_question(server, session):
    def report(number):
        body = {"type": "progress", "message": str(number)}
        return server.api.post(f"/api/sessions/{session}/events", json=body).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(report, range(6 * BURST)))
    assert set(statuses) == {200, 429}
    server.notify(session, "--state", "needs_input")
    server.becomes(session, "needs_input")
    assert len(entries(server, session, "progress")) == statuses.count(200)


def test_the_mcp_tools_report_and_ask(server, session):
    async def converse():
        program = StdioServerParameters(
            command=CONDUCTOR, args=["mcp"], env=server.variables(session), cwd=server.project
        )
        async with Client(program) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            await client.call_tool("set_state", {"state": "working"})
            await client.call_tool("report", {"event": "progress", "message": "1/2"})
            await client.call_tool("report", {"event": "file", "op": "edit", "path": "a.py"})
            await client.call_tool("ask", {"question": "Which?", "choices": ["a", "b"]})
            return names, await client.call_tool("ask", {"question": "?", "choices": [*"abcdefg"]})

    names, refusal = finished(converse())
    assert names == {
        *HARMLESS_TOOLS,
        *DIRECTING_TOOLS,
    }  # so each is asked about, or not, on purpose
    assert refusal.is_error
    assert "at most 6 choices" in refusal.content[0].text
    assert server.question(session, "Which?")["choices"] == [{"label": "a"}, {"label": "b"}]
    assert entries(server, session, "progress")[0]["message"] == "1/2"
    assert entries(server, session, "file")[0]["message"] == "Edited a.py"
