"""The command's lines and exit codes, from a plain shell."""

import codecs
import json
import re
import stat

import pytest

from tests.support.conclave import CONCLAVE
from tests.support.server import alive
from tests.support.waiting import eventually

AWKWARD = "--force \"double\" 'single' \\ $(x) `y` \x00\x1b[2J\r\n\t中文 🧑‍🚀 \u2028 é\n"


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_conversation(shell, harness):
    child = shell.spawn("hold go\nsay one", "--name", "w", harness=harness)
    assert re.fullmatch("w-[0-9a-f]{4}", child)
    assert shell.says("send", child, "history") == f"SENT id={child} turn=2"
    assert shell.says("wait", child, "--timeout", "0.1") == f"TIMEOUT id={child} after=0.1s busy"
    session = shell.child(child)["session"]
    line = f"id={child} harness={harness} status=busy turn=2 unread=0 session={session}"
    line += f" cwd={shell.cwd}"
    assert (shell.says("list"), shell.says("list", "--all")) == (line, f"{line} parent=-")

    shell.release("go")
    assert shell.settled(child)["unread"] == 2
    assert shell.says("wait", child) == f"DONE id={child} turn=1\none"
    told = {"status": "done", "id": child, "turn": 2, "text": "hold go | history"}
    assert json.loads(shell.says("wait", "--json", child)) == told
    assert shell.says("wait", child, "--timeout", "0") == f"TIMEOUT id={child} after=0s idle"


def test_knobs_and_flags_go_with_every_turn(shell):
    (shell.cwd / "link").symlink_to(".")
    knobs = ["--model", "m 1", "--effort=auto", "--name", "", "--cwd", "link"]
    child = shell.spawn("argv", *knobs, "--", "--add-dir", "a b", "--json")
    assert (child[:7], shell.child(child)["cwd"]) == ("claude-", f"{shell.cwd}/link")
    shell.says("send", child, "argv")
    first, second = (json.loads(shell.answer(child)) for _ in range(2))
    for arguments in (first, second):
        assert {"--model=m 1", "--effort=auto", "--dangerously-skip-permissions"} < set(arguments)
        assert arguments[-3:] == ["--add-dir", "a b", "--json"]
    assert ("--resume" in first, "--resume" in second) == (False, True)


def test_the_harnesss_verdict_counts_and_a_failed_child_goes_on(shell):
    child = shell.spawn("fail")
    assert shell.run("wait", child) == (1, f"FAILED id={child} turn=1\nthe model refused\n", "")
    shell.says("send", child, "crash")
    assert shell.run("wait", child) == (1, f"FAILED id={child} turn=2\nout of cheese\n", "")
    shell.says("send", child, "garbage\nhistory")
    assert shell.answer(child) == "fail | crash | garbage"
    assert "Skipped an unreadable line: not json" in shell.server.screen(
        shell.child(child)["sessionId"]
    )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["claude", "--cwd", "/no/where"], "[Errno 2] No such file or directory: '/no/where'"),
        (["opencode"], "[Errno 2] No such file or directory: 'opencode'"),
        (["claude", "--", "--bad-flag"], "error: unknown option '--bad-flag'"),
    ],
)
def test_a_child_that_cannot_start_fails_at_once_and_stays_listed(shell, flags, cause):
    shell = shell.having(PATH=shell.env["PATH"].partition(":")[0])
    code, output, errors = shell.run("spawn", "hello", "--harness", *flags)
    head, text = output.splitlines()
    assert (code, text, errors) == (1, cause, "")
    child = shell.child(re.fullmatch(r"FAILED id=(\S+) turn=1", head)[1])
    assert (child["session"], child["unread"], child["status"]) == (None, 0, "idle")


def test_cancel_ends_the_tools_too_and_is_those_turns_result(shell):
    child = shell.spawn("sh trap '' TERM; setsid sleep 600 & echo $! > pid; exec sleep 600")
    shell.says("send", child, "say never")
    pid = int(eventually(lambda: (file := shell.cwd / "pid").exists() and file.read_text()))
    assert shell.says("cancel", child) == f"CANCELLED id={child} turns=2"
    assert not alive(pid)
    assert shell.says("cancel", child) == f"CANCELLED id={child} turns=0"
    shell.says("send", child, "say again")
    assert shell.says("wait", child) == f"DONE id={child} turn=3\nagain"


def test_a_first_turn_that_left_no_conversation_is_followed_by_a_new_one(shell):
    child = shell.spawn("unborn\nhold never")
    shell.says("cancel", child)
    shell.says("send", child, "say two")
    shell.says("send", child, "history")
    assert [shell.answer(child), shell.answer(child)] == ["two", "say two | history"]

    (shell.server.home / "conversations" / shell.child(child)["session"]).unlink()
    shell.says("send", child, "history")  # one that had turns is never replaced in silence
    assert "No conversation found" in shell.run("wait", child)[1]


def test_a_mebibyte_of_anything_arrives_intact_in_any_locale(shell):
    message = AWKWARD * (2**20 // len(AWKWARD.encode()) + 1)
    shell = shell.having(LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    child = shell.says("spawn", "--harness", "claude", stdin=message.encode()).split()[1][3:]
    assert shell.answer(child) == message


@pytest.mark.parametrize(
    ("words", "stdin", "arrives"),
    [
        (["--force"], b"", "--force"),
        (["--", "-h"], b"", "-h"),
        ([], codecs.BOM_UTF8 + b"a\r\nb\r\n", "a\r\nb\r\n"),
        ([], "é\r\n".encode("utf-16"), "é\r\n"),
        (["/usage"], b"", " /usage"),  # or Claude Code would run it
    ],
)
def test_messages_that_look_like_something_else(shell, words, stdin, arrives):
    child = shell.spawn("-hello there")
    shell.says("send", child, *words, stdin=stdin)
    assert [shell.answer(child), shell.answer(child)] == ["-hello there", arrives]


def test_a_child_has_its_callers_environment_less_its_identity(shell):
    secrets = [
        "CLAUDE_CODE_MESSAGING_TOKEN",
        "CONDUCTOR_WORKBENCH_TOKEN",
        "OPENCODE_SERVER_PASSWORD",
    ]
    identity = ["CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CODEX_SANDBOX", "CONCLAVE_SELF"]
    identity += ["CLAUDE_CODE_CHILD_NOTES_DIR"]
    caller = shell.having(
        ANTHROPIC_API_KEY="key", LATIN="\udce9", **dict.fromkeys(secrets + identity, "x1")
    )
    child = caller.spawn("say ready")
    shell.having(ANTHROPIC_API_KEY="another").says("send", child, "sh env -0 > env; pwd")
    assert [shell.answer(child), shell.answer(child)] == ["ready", str(shell.cwd)]
    env = dict(pair.split(b"=", 1) for pair in (shell.cwd / "env").read_bytes().split(b"\0")[:-1])
    assert (env[b"ANTHROPIC_API_KEY"], env[b"LATIN"]) == (b"key", b"\xe9")
    assert (env[b"CONCLAVE_SELF"], env[b"CONCLAVE_PARENT"]) == (child.encode(), b"claude:x1")
    assert b"x1" not in env.values()

    session = shell.child(child)["sessionId"]
    folder = shell.server.data / "sessions" / session
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert {stat.S_IMODE(path.stat().st_mode) for path in files} == {0o600}
    for _ in ("stop", "remove"):
        shell.server.api.delete(f"/api/sessions/{session}").raise_for_status()
    assert not folder.exists()


def test_a_child_has_its_callers_umask_and_a_closed_output_loses_nothing(shell):
    script = f"umask 027; {CONCLAVE} spawn --harness claude 'sh umask'"
    child = shell.says("-c", script, command="/bin/sh").split()[1][3:]
    assert "is closed" in shell.refuses("-c", f"{CONCLAVE} wait {child} >&-", command="/bin/sh")
    assert shell.answer(child) == "0027"


@pytest.mark.parametrize(
    ("words", "stdin", "complaint"),
    [
        (["wait", "nope"], b"", "no child nope"),
        (["cancel", "a/\nb"], b"", "no child a/ b"),
        (["send", "nope", "hi"], b"", "no child nope, and no live session by that address"),
        (["send", "", "hi"], b"", "no live session by that address"),
        (["send", "claude:gone", "hi"], b"", "no live claude session gone"),
        (
            ["send", "opencode:s@http://192.0.2.1", "hi"],
            b"",
            "not an http:// address of this machine",
        ),
        (["spawn", "--harness", "claude"], b" \n", "no message"),
        (["spawn", "--harness", "claude"], b"caf\xe9", "not UTF-8"),
        (["spawn", "--harness", "claude"], b"x" * (4 * 2**20 + 1), "at most 4194304 bytes"),
        (["spawn", "--harness", "claude", "--name", "a b", "hi"], b"", "--name takes letters"),
        (["spawn", "--harness", "claude", "--cwd", "caf\udce9", "hi"], b"", "is not UTF-8. Rename"),
        (["wait", "x", "--timeout", "nan"], b"", "--timeout takes a number"),
        (["doctor"], b"", "no session"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_one_line(shell, words, stdin, complaint):
    line = shell.refuses(*words, stdin=stdin)
    assert line.startswith("conclave: ")
    assert complaint in line
    assert shell.server.api.get("/api/sessions").json() == {"sessions": []}


def test_misuse_gets_the_usage(shell):
    for words in (
        [],
        ["--version"],
        ["spawn", "hi"],
        ["spawn", "--harness", "x"],
        ["list", "--", "x"],
        ["send", "a", "b", "extra"],
        ["spawn", "--harness", "-a b"],
    ):
        code, output, errors = shell.run(*words)
        assert (code, output, errors[:15]) == (2, "", "usage: conclave")
        assert not re.search(r"\0|x00", errors)


@pytest.mark.full
def test_five_commands_at_once_start_one_server(new_shell):
    shell = new_shell()
    spawns = [shell.start("spawn", "--harness", "claude", f"say {n}") for n in range(5)]
    children = [spawn.communicate()[0].decode().split()[1][3:] for spawn in spawns]
    assert [shell.answer(child) for child in children] == list("01234")
    assert (shell.server.data / "server.log").read_text().count("is at http") == 1
