"""`conductor session`."""

import json
import select

import pytest

from conductor.cli import destination
from conductor.cli.remote import Remote
from conductor.errors import Invalid
from tests.support.conclave import Shell
from tests.support.crews import Repository
from tests.support.gateway import with_stubs
from tests.support.waiting import PATIENCE_S


def test_a_named_session_from_start_to_stop(shell):
    assert shell.session("start", "plan", "-m", "opus") == f"Started plan: claude in {shell.cwd}."
    assert "A session is called plan" in shell.session_refuses("start", "plan")
    assert "no conversation yet" in shell.session_refuses("compact", "plan")
    assert shell.session("send", "plan", "sh echo Needle; echo hay") == "Needle\nhay"
    assert (
        shell.session("send", "plan", "-", stdin=b"history") == "sh echo Needle; echo hay | history"
    )
    assert shell.session("compact", "plan", "--summary", "the tests") == "/compact the tests"
    assert shell.session_refuses("send", "plan", "fail").endswith(
        "Turn 4 failed: the model refused"
    )

    hits = shell.session_json("grep", "plan", "^needle$")["hits"]
    assert [(hit["turn"], hit["type"]) for hit in hits] == [(1, "output"), (1, "text")]
    assert shell.session("grep", "plan", "needle", "-n", "1").endswith("echo hay | history")
    assert "not an RE2 pattern" in shell.session_refuses("grep", "plan", "(")
    assert shell.session("list").split()[7:13] == ["plan", "claude", "opus", "idle", "4", "$1.0000"]
    assert shell.session("status", "plan").endswith("Turn 4, failed:\nthe model refused")
    assert shell.says("list", "--all") == ""

    for _ in range(2):
        assert shell.session("stop", "plan") == "Stopped plan."
    assert shell.session_json("status", "plan")["status"] == "stopped"
    earlier = shell.session("start", "plan").split()[-1].strip("`.")  # in its advice to resume
    assert "A session is called plan" in shell.session_refuses("resume", earlier)
    shell.session("stop", "plan")
    assert shell.session("resume", earlier) == "Resumed plan."
    assert shell.says("send", "plan", "history") == "SENT id=plan turn=5"
    assert shell.answer("plan").startswith("sh echo Needle")


@pytest.mark.full
def test_stop_takes_a_sessions_children_along_only_if_told_to(shell):
    for name, flags in (("spares", []), ("takes", ["--children"])):
        shell.session("start", name, "--engine", "codex")
        shell.session("send", name, "sh conclave spawn --harness claude 'hold go'")
        shell.session("stop", name, *flags)
    statuses = [line.split()[2] for line in shell.says("list", "--all").splitlines()]
    assert statuses == ["status=busy", "status=stopped"]


def test_options_change_for_one_turn_or_for_good(shell):
    def arguments(*flags):
        return set(json.loads(shell.session("send", "s", "argv", *flags)))

    shell.session("start", "s", "--allowed-tools", "Read", "--effort", "low", "--worktree")
    shell.session("switch", "s", "--system-prompt", "a")
    assert arguments("--plan", "--effort", "max") > {"--permission-mode=plan", "--effort=max"}
    assert arguments("-m", "once") > {"--model=once", "--effort=low", "--worktree=s"}
    assert arguments() > {"--permission-mode=acceptEdits", "--model=usual"}
    assert "keeps the --system-prompt" in shell.session_refuses("switch", "s", "--system-prompt=b")
    shell.session("switch", "s", "-m", "b", "--allowed-tools", "", "--disallowed-tools", "Bash")
    now = arguments()
    assert now > {"--model=b", "--disallowed-tools=Bash", "--resume"}
    assert "--allowed-tools=Read" not in now


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["-e", "codex", "--bare", "--betas", "x"], "codex has no --bare, --betas."),
        (["-e", "gemini", "--permission-mode", "auto"], "gemini has no --permission-mode auto"),
        (["-e", "cursor", "--max-budget", "1"], "--max-budget needs a price"),
        (["--json-schema", "{"], "--json-schema must be valid JSON"),
        (["--max-turns", "0"], "--max-turns must be a whole number above 0"),
        (["-d", "/no/where"], "/no/where is not a directory"),
        (["a b"], "A name takes letters"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(shell, flags, complaint):
    assert complaint in shell.session_refuses("start", *flags)
    assert shell.server.api.get("/api/sessions").json() == {"sessions": []}


@pytest.mark.full
def test_a_stream_comes_as_it_is_written_and_goes_on_through_a_restart(new_shell):
    shell = new_shell()
    server = shell.server.start()
    shell.session("start", "s")
    message = "say früh\nhold go\nsay spät"
    sender = shell.start("session", "send", "s", message, "-s", command=server.command, bufsize=0)
    early = b""
    while early != "früh".encode():
        assert select.select([sender.stdout], [], [], PATIENCE_S)[0]
        early += sender.stdout.read(5)
    server.restart()
    shell.release("go")
    assert sender.communicate() == ("\n\nspät\n".encode(), b"")


def test_a_timeout_leaves_the_turn_running(shell):
    shell.session("start", "s", "-e", "cursor")
    assert "and goes on" in shell.session_refuses("send", "s", "hold go", "-t", "300")
    assert shell.session("cancel", "s") == "Cancelled 1 turn."
    assert shell.session("send", "s", "sh echo hi") == "hi"
    assert "cursor cannot be told to compact" in shell.session_refuses("compact", "s")


def test_caps_hold_for_every_engine(new_shell):
    price = {"engine": "codex", "model": "gpt-*", "input": 100, "output": 1000}  # $0.20 a turn
    shell = new_shell(config={"headless": {"prices": [price]}})
    shell.server.start()
    shell.session("start", "a", "--max-budget", "0.4")
    shell.session("send", "a", "hi")
    assert "--max-budget-usd=0.150000" in shell.session("send", "a", "argv")
    assert "spent $0.5000, and its limit is $0.4" in shell.session_refuses("send", "a", "hi")
    shell.session("switch", "a", "--max-budget", "")
    assert shell.session("send", "a", "hi") == "hi"

    shell.session(
        "start", "b", "-e", "codex", "-m", "gpt-9", "--max-budget", ".3", "--max-turns", "2"
    )
    assert shell.session("send", "b", "sh echo 1\nsh echo 2") == "2"
    looping = "sh echo 1\nsh echo 2\nsh sleep 600"
    assert "limit of 2 tool calls" in shell.session_refuses("send", "b", looping)
    assert "needs a price" in shell.session_refuses("send", "b", "hi", "-m", "other")
    shell.session("send", "b", "hi")
    assert "its limit is $0.3" in shell.session_refuses("send", "b", "hi")


@pytest.mark.full
def test_another_server_is_directed_by_its_address_and_gets_none_of_the_callers_variables(tmp_path):
    (here := tmp_path / "here").mkdir()
    with with_stubs(tmp_path) as server:
        server.start()
        address = {"CONDUCTOR_API_URL": server.url, "CONDUCTOR_WORKBENCH_TOKEN": server.token}
        with Shell(server, server.project, address | {"HOME": str(here), "MINE": "x"}) as shell:
            assert shell.session("start", "s").startswith("Started s: claude in ")
            assert shell.session("send", "s", "sh echo $PWD$MINE") == str(server.project)
            assert shell.session("send", "s", "say früh\nsay spät", "-s") == "früh\n\nspät"
            assert "--turn 3" in shell.session_refuses("send", "s", "hold go", "-t", "300")
            assert shell.session("stop", "s") == "Stopped s."
            assert "nobody" in shell.session_refuses("status", "nobody")
            assert "token" in shell.session_refuses("list", "--token", "wrong")

            project = ("-d", str(Repository(server).path), "--max-rounds", "1", "--wait")
            councillor = ("-a", "a=Agree.\nsay [CONSENSUS: YES]\n")
            start = ("council", "start", "Do it", *project, *councillor)
            assert "consensus" in shell.run(*start, command=server.command)[1]
    assert list(here.iterdir()) == []


def test_a_path_for_another_machine_must_be_whole():
    far = Remote("https://workbench.example.com", "token", insecure=False)
    assert destination.path_at(far, "~/api") == "~/api"
    with pytest.raises(Invalid, match="from / or ~"):
        destination.path_at(far, ".")


@pytest.mark.full
def test_codex_refuses_another_appended_prompt_once_it_has_a_conversation(shell):
    shell.session("start", "s", "-e", "codex", "--append-system-prompt", "a")
    shell.session("switch", "s", "--append-system-prompt", "b")
    assert 'developer_instructions="b"' in json.loads(shell.session("send", "s", "argv"))
    complaint = shell.session_refuses("switch", "s", "--append-system-prompt", "c")
    assert "codex keeps the --append-system-prompt" in complaint
