"""`conductor commons scratchpad`, `scratchpads`, and the same verbs as MCP tools."""

import os
import pty
import shlex
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest
from mcp import Client, StdioServerParameters

from conductor.commons.pads.shelf import ALWAYS_KEPT
from tests.support.commons import Prompt, new_repository
from tests.support.pads import Member
from tests.support.waiting import PATIENCE_S, finished

full = pytest.mark.full

PLAN = "# Plan\n\n## API\n\nold\n\n## Store\n\nSQLite\n"


@pytest.fixture
def me(server, tmp_path):
    variables = {"CONDUCTOR_COMMONS_SESSION": "me", "TMPDIR": str(tmp_path)}
    return Prompt(server, new_repository(server).path, **variables)


@pytest.fixture
def other(server, me):
    other = Member(server, me.cwd, "other")
    other.post("pads", title="Users", text=PLAN)
    return other


def wired(prompt, *words, **streams):
    command = [prompt.server.command, "commons", "scratchpad", *words]
    subprocess.run(
        command, cwd=prompt.cwd, env=prompt.env, timeout=PATIENCE_S, check=True, **streams
    )


def script(path, source):
    path.write_text(f"#!/bin/sh\n{source}\n")
    path.chmod(0o755)
    return str(path)


def test_a_pad_is_made_changed_and_read(me, tmp_path):
    (file := tmp_path / "plan.md").write_text(PLAN, "utf-8-sig", newline="\r\n")
    made = me.says("scratchpad", "create", "Users", "API", "--from", file)
    assert made == 'Scratchpad #1 "Users API" is at revision 1.\n'
    me.says("scratchpad", "edit-section", 1, "api", "--revision", 1, "--reason", "why", stdin="né")
    assert "Revision 1 is stale" in me.refuses("scratchpad", "rename", 1, "x", "--revision", 1)
    read = me.run("scratchpad", "read", 1)
    assert read.stdout == PLAN.replace("old", "né")
    assert read.stderr == 'Scratchpad #1 "Users API", revision 2.\n'
    newest = me.says("scratchpad", "history", 1).splitlines()[1]
    assert (newest.startswith("r2 edit-section by me"), newest.endswith(": why")) == (True, True)


def test_bad_text_is_refused_in_one_line_and_nothing_is_stored(me, other, tmp_path):
    (latin := tmp_path / "latin.md").write_bytes(b"caf\xe9")
    for flags, words in [
        (("--revision", 1, "--from", latin), "latin.md is not UTF-8"),
        (("--revision", 1, "--from", "/dev/zero"), "1,000,000 bytes"),
        (("--revision", 1, "--from", tmp_path), "Is a directory"),
        (("--revision", 1), "There is no text"),
        (("--from", "/dev/null"), "required: --revision"),
    ]:
        assert words in me.refuses("scratchpad", "replace", 1, *flags)
    assert "not UTF-8" in me.refuses("scratchpad", "rename", 1, "caf\udce9", "--revision", 1)
    assert (other.text(), other.get("pads/1")["revision"]) == (PLAN, 1)


@full
def test_every_other_verb_and_flag(me, other):
    def pad(*words, stdin=""):
        return me.says("scratchpad", *words, stdin=stdin)

    def read(*flags):
        return me.run("scratchpad", "read", 1, *flags)

    assert "You are attached" in pad("use", 1)
    assert "used by me" in pad("find", "sqlite", "USERS")
    assert pad("find", "postgres") == "No scratchpads.\n"
    pad("append", 1, "--revision", 1, "--from", "-", stdin="line\n" * 500)
    assert ("outline" in read().stderr, read().stdout) == (True, read("--headings").stdout)
    assert read().stdout.splitlines()[1] == "## API  (lines 3-6)"
    assert "The last 203 lines are left out" in read("--section", "store").stderr
    assert read("--tail", 2).stdout == "line\nline\n"
    assert read("--full").stdout == PLAN + "line\n" * 500
    assert (read("--revision", 1).stdout, "1 of 2" in read("--revision", 1).stderr) == (PLAN, True)
    assert me.json("scratchpad", "read", 1, "--tail", 1)["text"] == "line\n"
    for tail in (0, 501):
        assert "tail" in me.refuses("scratchpad", "read", 1, "--tail", tail)
    assert "no scratchpad 2" in me.refuses("scratchpad", "read", 2)

    pad("replace", 1, "--revision", 2, "--from", "/dev/null")
    pad("rename", 1, "- a dash", "--revision", 3)
    assert "reason" in me.refuses("scratchpad", "trash", 1)
    for move, state in [("archive", "archived"), ("trash", "trash"), ("recover", "archived")]:
        pad(move, 1, "--reason", "because")
        assert pad("list", "--state", state).startswith(f'#1 "- a dash" ({state})')
    assert pad("restore", 1) == 'Scratchpad #1 "- a dash" is at revision 8.\n'
    assert "from revision 6 back" in pad("history", 1, "--limit", 2)
    assert "\n    ## API\n" in pad("history", 1, "--revision", 1, "--full")


@full
def test_of_twenty_commands_naming_one_revision_exactly_one_wins(me, other):
    def append(number):
        words = ("scratchpad", "append", 1, "--revision", 1, "--session", f"w{number}")
        return me.run(*words, stdin=f"by {number}")

    with ThreadPoolExecutor(20) as pool:
        results = list(pool.map(append, range(20)))
    (winner,) = [number for number, result in enumerate(results) if result.returncode == 0]
    assert sum(result.returncode == 1 and "stale" in result.stderr for result in results) == 19
    assert other.text() == f"{PLAN}by {winner}"


@full
def test_an_editors_draft_is_kept_unless_it_is_saved(me, other, tmp_path):
    def edit(source):
        me.env["EDITOR"] = script(tmp_path / "editor", source) + " --wait"
        return me.run("scratchpad", "edit", 1)

    def draft(refused):
        assert refused.returncode == 1
        return Path(refused.stderr.split()[-1].removesuffix(".")).read_bytes()

    assert "Set VISUAL or EDITOR" in me.refuses("scratchpad", "edit", 1)
    assert edit("true").stdout.startswith("Nothing was changed")
    assert "revision 2" in edit('echo mine > "$2"').stdout
    assert list(tmp_path.glob("scratchpad-*")) == []
    assert draft(edit('echo half > "$2"; exit 3')) == b"half\n"
    assert draft(edit(r'printf "caf\351" > "$2"')) == b"caf\xe9"
    rival = f"{shlex.quote(me.server.command)} commons scratchpad append 1 --revision 2"
    stale = edit(f'echo late > "$2"; echo theirs | {rival} --session other')
    assert (draft(stale), "stale" in stale.stderr) == (b"late\n", True)
    assert other.text() == "mine\ntheirs\n"
    other.post("pads/1/archive")
    assert "Only an active one" in edit("false").stderr


@full
def test_a_terminal_is_sent_no_escape_and_a_silent_socket_is_not_waited_for(me, other):
    other.post("pads/1/replace", revision=1, text=(text := "a\x1b]0;title\x07b"))
    assert me.run("scratchpad", "read", 1).stdout == text
    ours, theirs = pty.openpty()
    wired(me, "read", "1", stdout=theirs)
    assert os.read(ours, 100) == b"a?]0;title?b\r\n"
    os.close(ours)
    os.close(theirs)

    ours, theirs = socket.socketpair()
    with ours, theirs:
        wired(me, "create", "Silent", stdin=theirs)
        ours.sendall(b"said")
        ours.shutdown(socket.SHUT_WR)
        wired(me, "create", "Spoken", stdin=theirs)
    assert (other.text(2), other.text(3)) == ("", "said")


@full
def test_the_page_is_opened_in_a_browser_or_in_cmux(server, me, other, tmp_path):
    log = tmp_path / "opened"
    me.env["BROWSER"] = script(tmp_path / "browser", f'echo "$@" > {log}')
    me.env["PATH"] = f"{tmp_path}:{me.env['PATH']}"
    assert me.says("dashboard") == ""
    assert parse_qs(urlsplit(log.read_text()).query) == {"next": [f"{other.page}?tab=scratchpads"]}
    me.env["CMUX_WORKSPACE_ID"] = "1"
    script(tmp_path / "cmux", f'echo "$@" > {log}')
    me.says("ui")
    assert log.read_text().startswith(f"browser open {server.url}/sign-in?")
    script(tmp_path / "cmux", "exit 1")
    assert "--open browser" in me.refuses("view", "--open=cmux")
    me.says("view")
    assert log.read_text().startswith(server.url)
    assert "the server's port" in me.run("scratchpads", "--no-open", "--port", 1).stderr

    inside = Prompt(server, me.cwd, **server.variables(server.agent(cwd=str(me.cwd))))
    listed = inside.run("scratchpads")
    assert (listed.stdout[:10], "in the sidebar" in listed.stderr) == ('#1 "Users"', True)


@full
def test_a_history_that_was_dropped_says_so(new_server):
    server = new_server(config={"scratchpadRetention": "0s"}).start()
    me = Prompt(server, new_repository(server).path)
    author = Member(server, me.cwd, "author")
    author.post("pads", title="Plan")
    for revision in range(1, ALWAYS_KEPT + 1):
        author.post("pads/1/rename", title="Plan", revision=revision)
    assert "dropped for their age" in me.says("scratchpad", "history", "1", "--revision", "1")


@full
def test_the_verbs_as_mcp_tools(me):
    calls = [
        ("create", {"title": "Users", "text": "gone"}, "revision 1"),
        ("use", {"pad": 1}, "You are attached"),
        ("replace", {"pad": 1, "revision": 1, "text": PLAN}, "revision 2"),
        ("append", {"pad": 1, "revision": 1, "text": "late"}, "Revision 1 is stale"),
        ("append", {"pad": 1, "revision": 2, "text": "more"}, "revision 3"),
        ("edit_section", {"pad": 1, "revision": 3, "heading": "API", "text": "new"}, "revision 4"),
        ("rename", {"pad": 1, "revision": 4, "title": "Done"}, '"Done"'),
        ("read", {"pad": 1}, f"revision 5.\n{PLAN.replace('old', 'new')}more"),
        ("move", {"pad": 1, "move": "trash", "reason": "a slip"}, "(trash)"),
        ("list", {"words": "more", "state": "trash"}, '#1 "Done"'),
        ("history", {"pad": 1, "limit": 1}, "r6 trash by me"),
    ]
    command = StdioServerParameters(command=me.server.command, args=["mcp"], env=me.env, cwd=me.cwd)

    async def converse():
        async with Client(command) as mcp:
            return [await mcp.call_tool(f"commons_scratchpad_{c[0]}", c[1]) for c in calls]

    results = finished(converse())
    for (*_, words), result in zip(calls, results, strict=True):
        assert words in result.content[0].text
        assert result.is_error == ("stale" in words)
