"""What each engine's real program does with the options of a named session."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support import other_agents
from tests.support.commons import Visitor, new_repository
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(300)]

PULL_REQUEST = "https://github.com/acme/api/pull/12"


def test_a_session_begins_with_the_conversation_of_a_pull_request(new_real_shell):
    shell = new_real_shell()
    (gh := shell.server.home / "gh").write_text(f"#!/bin/sh\necho {PULL_REQUEST}\n")
    gh.chmod(0o755)
    shell = shell.having(PATH=f"{gh.parent}:{shell.env['PATH']}")
    opening = "RUN gh pr create --fill"
    shell.run("-p", "--dangerously-skip-permissions", stdin=opening.encode(), command="claude")
    [original] = shell.server.home.glob(".claude/projects/*/*.jsonl")
    before = original.read_bytes()

    shell.session("start", "number", "--from-pr", "12", "--skip-persistence")
    assert "linked to pull request 12" in shell.session_refuses("send", "number", "HISTORY")
    shell.says("remote", "add", "upstream", "git@github.com:Acme/api.git", command="git")
    assert shell.session("send", "number", "HISTORY") == f"PROMPTS: {opening} | HISTORY"
    assert shell.session_json("status", "number")["usage"]["outputTokens"] == 20
    assert shell.session("send", "number", "HISTORY").endswith(" | HISTORY | HISTORY")
    assert shell.session_json("status", "number")["usage"]["outputTokens"] == 40
    shell.session("stop", "number")

    shell.session("start", "url", "--from-pr", f"{PULL_REQUEST}/files")
    assert shell.session("send", "url", "HISTORY") == f"PROMPTS: {opening} | HISTORY"
    shell.session("start", "other", "--from-pr", f"{PULL_REQUEST}3")
    assert "no conversation" in shell.session_refuses("send", "other", "HISTORY")
    assert original.read_bytes() == before


def test_claude_gets_each_item_of_a_list_and_its_warnings_are_shown(new_real_shell):
    shell = new_real_shell()
    shell.session("start", "s", "--betas", "context-1m-2025-08-07, unheard-of", "--effort", "odd")
    assert shell.session("send", "s", "SAY hi") == "hi"
    warnings = shell.session("grep", "s", "Warning")
    assert "Beta header 'unheard-of' is not allowed" in warnings
    assert "--effort value 'odd'" in warnings
    shell.session("switch", "s", "--channels", "server:one,untagged")
    _, _, complaint = shell.run("session", "send", "s", "SAY hi", command=shell.server.command)
    assert "must be tagged: untagged" in complaint


@pytest.mark.parametrize("flags", [["--model=other"], ["--", "--model=other"]])
def test_codex_has_its_model_on_every_turn(new_real_shell, model, flags):
    shell = new_real_shell()
    child = shell.spawn("SAY one", *flags, harness="codex")
    shell.says("send", child, "SAY two")
    assert [shell.answer(child), shell.answer(child)] == ["one", "two"]
    assert {request["model"] for request in model.requests} == {"other"}


def test_gemini_remembers_a_path_and_its_terminal_has_the_mode(new_real_shell, model):
    shell = new_real_shell()
    model.RequestHandlerClass = other_agents.Handler
    server = shell.server
    shell = shell.having(**other_agents.configure("gemini", server.home, model.url))
    session = shell.session_json("start", "s", "-e", "gemini")["id"]
    shell.session("send", "s", "/etc/hosts is wrong")
    assert "/etc/hosts is wrong | HISTORY" in shell.session("send", "s", "HISTORY")
    shell.session("take-over", "s")
    server.shows(session, "Type your message")
    call = json.dumps({"file_path": "unasked.txt", "content": "x"})
    assert server.submit(session, f"TOOL write_file {call}") in ("taken", "queued")
    eventually((shell.cwd / "unasked.txt").exists)


def test_opencode_2_starts_again_if_another_held_its_new_database(new_real_shell):
    shell = new_real_shell(programs="agents/opencode-2")
    (data := shell.server.home / ".local/share/opencode").mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(data / "opencode.db")) as other:
        other.execute("BEGIN EXCLUSIVE")
        spawning = shell.start("spawn", "--harness", "opencode", "SAY hi")
        attempts = "sessions/*/turns/1-anew"
        eventually(lambda: any(shell.server.data.glob(attempts)) or spawning.poll() is not None)
    output = spawning.communicate()[0].decode()
    assert output.startswith("SPAWNED"), output
    assert any(shell.server.data.glob(attempts))
    assert shell.answer(output.split()[1].removeprefix("id=")) == "hi"


def test_a_session_with_a_worktree_is_there_for_changes_and_the_commons(new_real_shell, model):
    shell = new_real_shell()
    server = shell.server
    code, _, complaint = shell.run("session", "start", "-w", "-d", "..", command=server.command)
    assert (code, "git repository" in complaint) == (1, True)
    repository = new_repository(server)
    started = shell.session_json("start", "s", "-w", "fix/it", "-d", str(repository.path))
    assert started["cwd"] == f"{repository.path}/.claude/worktrees/fix+it"
    assert not model.requests
    shell.session("send", "s", "WRITE new.txt words")
    changes = server.api.get(f"/api/sessions/{started['id']}/changes").json()
    assert [file["path"] for file in changes["files"]] == ["new.txt"]
    visitor = Visitor(server, repository.path, "other")
    eventually(lambda: visitor.level("new.txt") == "elsewhere")
