"""`conductor commons`, as agents and people type it."""

import json
import os
import shlex
import signal
import subprocess

import psutil
import pytest
from mcp import Client, StdioServerParameters

from tests.support.commons import Prompt, Visitor, new_repository, worktree
from tests.support.waiting import eventually, finished

full = pytest.mark.full


@pytest.fixture
def repository(server):
    return new_repository(server, {"src/a.py": "a\n", "docs/guide.md": "guide\n"})


@pytest.fixture
def me(server, repository):
    return Prompt(server, repository.path, CONDUCTOR_COMMONS_SESSION="me")


@pytest.fixture
def other(server, repository):
    return Visitor(server, repository.path, "other")


def test_seven_participants_of_three_harnesses_in_two_worktrees(server, repository):
    variables = ["CLAUDE_CODE_SESSION_ID"] * 2 + ["OPENCODE_SESSION_ID", "OPENCODE_RUN_ID"]
    variables += ["CODEX_THREAD_ID"] * 3
    checkouts = repository.path, worktree(repository)
    seven = [
        Prompt(server, checkouts[n % 2], **{variable: f"0000-00000{n}"})
        for n, variable in enumerate(variables)
    ]
    harnesses = ["claude"] * 2 + ["opencode"] * 2 + ["codex"] * 3
    names = [f"{harness}-00000{n}" for n, harness in enumerate(harnesses)]
    for n, agent in enumerate(seven):
        assert agent.says("claim", f"part{n}/", "--reason", f"reason {n}").startswith("Claimed")
    for name, agent in zip(names, seven, strict=True):
        seen = [someone["name"] for someone in agent.json("status")["participants"]]
        assert seen == [each for each in names if each != name]

    assert "claude-000000 claimed part0/**" in seven[2].says("check", "part0/x", status=1)
    assert f"in {checkouts[0]}\n    reason: reason 0" in seven[1].says("check", "part0/x")
    assert "hard part0/x: claude-000000" in seven[4].says("claim", "part0/x", status=1)
    assert seven[0].says("done") == "Done. Released 1 claim.\n"
    assert seven[2].json("check", "part0/x", status=1)["overlaps"][0]["area"] == "part0/x"


def test_status_is_silent_until_something_matters_and_registers_nobody(me, other):
    assert me.says("status") == ""
    assert other.others() == []
    other.post("task", intent="Mend \x1b[2Jthe login")
    other.claim("src/", "new tokens")
    other.post("facts", text="Tokens last an hour", pin=True)
    shown = me.says("status")
    for words in ("): Mend [2Jthe login", "claimed src/**", "#1 pinned Tokens"):
        assert words in shown
    assert "\x1b" not in shown
    assert "\x1b[1mAt work in" in me.says("--color", "status")


def test_preflight_finds_its_paths_in_git(me, other, repository):
    other.claim("src/")
    other.post("activity", kind="edit", path="docs/guide.md")
    repository.git("switch", "-qc", "work")
    repository.commit({"docs/guide.md": "more\n"})
    assert "soft docs/guide.md" in me.says("preflight", "--operation", "pr", status=1)
    assert me.json("preflight", "--base", "main", "--fail-on", "hard")["level"] == "soft"
    repository.git("mv", "src/a.py", "b.py")
    me.cwd /= "docs"
    assert "hard src/a.py" in me.says("preflight", "--staged", status=1)
    assert "has no upstream" in me.refuses("preflight", "--upstream", status=2)
    assert other.others() == []


def test_bad_input_is_one_line_and_stores_nothing(server, me, other, folder):
    assert "is not a duration" in me.refuses("claim", "src", "--ttl", "soon")
    assert 'has a "[" that nothing completes' in me.refuses("claim", "src/[a")
    assert "required: glob" in me.refuses("claim")
    assert "not in a git repository" in Prompt(server, folder).refuses("check", "a")
    assert other.get("status", full=True)["participants"] == []


def test_the_hooks_warn_once_record_the_edit_and_never_fail(server, repository, other):
    other.claim("src/", "moving the files")
    agent = Prompt(server, server.home)
    call = {"session_id": "abcdef", "cwd": str(repository.path), "tool_name": "Edit"}
    payload = json.dumps(call | {"tool_input": {"file_path": "src/a.py"}})
    told = json.loads(agent.says("hook", "pre-edit", stdin=payload))["hookSpecificOutput"]
    assert told.keys() == {"hookEventName", "additionalContext"}
    assert "moving the files" in told["additionalContext"]
    assert agent.says("hook", "post-edit", stdin=payload) == ""
    assert other.post("check", paths=["src/a.py"])["overlaps"][0]["participant"]["name"] == (
        "claude-abcdef"
    )
    assert agent.says("hook", "pre-edit", stdin="[not json") == ""
    agent.env["CONDUCTOR_DATA_DIR"] = str(unused := server.home / "no-server")
    assert agent.says("hook", "pre-edit", stdin=payload) == ""
    assert not unused.exists()


def test_init_adds_a_block_and_deinit_leaves_each_file_as_it_was(me, repository):
    own = {
        "CLAUDE.md": b"\xef\xbb\xbf# Rules\r\n\r\nBe brief.\r\n",
        ".claude/settings.local.json": b'{\n  "model": "own"\n}\n',
    }
    (repository.path / ".claude").mkdir()
    for name, content in own.items():
        (repository.path / name).write_bytes(content)
    assert len(me.json("init", "--hooks")["changed"]) == 5
    assert (
        b"Be brief.\r\n\r\n<!-- conductor commons" in (repository.path / "CLAUDE.md").read_bytes()
    )
    assert "commons hook pre-edit" in (repository.path / ".codex/hooks.json").read_text()
    assert me.json("init", "--hooks")["changed"] == []
    me.says("deinit")
    untracked = repository.git("ls-files", "--others").split()
    assert {name: (repository.path / name).read_bytes() for name in untracked} == own
    assert sorted(path.name for path in repository.path.glob(".*")) == [".claude", ".git"]


@full
def test_deinit_leaves_a_home_without_empty_folders_but_for_one_that_a_variable_names(me, tmp_path):
    (tmp_path / "codex").mkdir()
    me.env |= {"HOME": str(tmp_path), "CODEX_HOME": str(tmp_path / "codex")}
    assert len(me.json("init", "--global", "--hooks")["changed"]) == 6
    me.says("deinit", "--global")
    assert list(tmp_path.rglob("*")) == [tmp_path / "codex"]


@full
def test_deinit_keeps_a_link_and_takes_our_part_out_of_what_it_leads_to(new_server):
    server = new_server()
    own = {".claude/CLAUDE.md": "", ".claude/settings.json": "{}\n"}
    (server.home / ".claude").mkdir()
    for name, text in own.items():
        (real := server.project / name.removeprefix(".claude/")).write_text(text)
        (server.home / name).symlink_to(real)
    prompt = Prompt(server, server.home)
    prompt.says("init", "--global", "--hooks")
    prompt.says("deinit", "--global")
    assert {name: (server.home / name).readlink().read_text() for name in own} == own


@full
def test_an_unpaired_mark_is_left_alone(me, repository):
    repository.write({"AGENTS.md": (text := "<!-- conductor commons: begin -->\nMine\n")})
    assert "not one pair" in me.says("init", status=1)
    assert (repository.path / "AGENTS.md").read_text() == text


@full
def test_global_hooks_and_installed_hooks_share_codexs_file(new_server):
    server = new_server()
    prompt, file = Prompt(server, server.home), server.home / ".codex/hooks.json"
    assert len(prompt.json("init", "--global", "--hooks")["changed"]) == 6
    commons_alone = json.loads(file.read_text())
    assert server.run("hooks", "install", "codex").returncode == 0
    assert "installed" in server.run("hooks", "status", "codex").stdout
    assert server.run("hooks", "uninstall", "codex").returncode == 0
    assert json.loads(file.read_text()) == commons_alone
    prompt.says("deinit", "--global")
    assert not file.exists()


@full
def test_a_terminal_is_the_last_rung_and_there_is_none_below(server, repository, other):
    """Each runs in a session, for its terminal, but without that session's variables."""
    unknown = f"env -u CONDUCTOR_SESSION_ID {shlex.quote(server.command)} commons"
    for name in ("one", "two"):
        script = f"cd {repository.path}; {unknown} claim {name}; setsid -w {unknown} claim {name}2"
        server.shows(server.sh(f"{script}; echo over; read x"), "over")
    claims = other.get("status")["claims"]
    keys = [claim["participant"]["key"] for claim in claims]
    assert keys[0] == keys[1] != keys[2] == keys[3]
    assert claims[0]["participant"]["name"].startswith("shell on pts/")

    detached = f"cd {repository.path}; {unknown} task x; echo $? > status"
    script = f"setsid -f sh -c {shlex.quote('while kill -0 $0; do :; done; ' + detached)} $$"
    subprocess.run(
        ["sh", "-c", f"{script} > out 2>&1"], cwd=repository.path, env=server.env, check=True
    )
    status = repository.path / "status"
    eventually(lambda: status.exists() and status.read_text() == "1\n")
    assert "Set CONDUCTOR_COMMONS_SESSION" in (repository.path / "out").read_text()


@full
def test_facts_log_and_activity(me, other):
    assert (
        me.says("note", "-v is", "verbose", "--tag", "cli,flags", "--pin") == "Kept as fact #1.\n"
    )
    assert "supersedes #1" in me.says("fact", "-v is quiet", "--update", 1, "--path", "src")
    assert me.says("notes", "--tag", "flags").startswith("#2 pinned -v is quiet (me, ")
    assert "reason is empty" in me.refuses("forget", 2)
    me.says("forget", 2, "not", "so")
    assert me.says("facts") == "No facts.\n"
    assert "forgotten by me: not so" in me.says("facts", "--all", "quiet")
    me.says("forget", "--undo", 2)

    logged = me.run("log", "deploy", "src/a.py", "to", "staging")
    assert (logged.returncode, logged.stdout) == (0, "Logged: run src/a.py\n")
    assert '"deploy" is no kind of activity' in logged.stderr
    me.says("log", "test", "-", "all pass")
    found = me.json("activity", "STAGING", "--kind", "run", "--path", "src", "--since", "5m")
    assert [entry["summary"] for entry in found["activity"]] == ["to staging"]
    assert me.says("activity", "staging", "--kind", "test") == "No activity.\n"
    assert other.level("src/a.py") == "soft"


@full
def test_settings_disabling_doctor_and_purge(me, other):
    assert "claim_ttl_seconds 1800\n" in me.says("config")
    assert me.says("config", "claim_ttl_seconds", 600) == "600\n"
    assert "greater than or equal to 1" in me.refuses("config", "claim_ttl_seconds", 0)
    assert 'no "ttl"' in me.refuses("config", "ttl")
    for flags, seconds in (((), 600), (("--ttl", "1s"), 60), (("--ttl", "9d"), 86400)):
        assert me.json("claim", "src", *flags)["claim"]["ttlSeconds"] == seconds
    me.says("disable")
    assert "nothing was stored" in me.refuses("claim", "docs", status=0)
    assert other.level("docs/x") == "clear"
    me.says("enable")
    assert "me, known by --session or CONDUCTOR_COMMONS_SESSION" in me.says("doctor")
    assert "Deleted this commons" in me.says("deinit", "--purge")
    assert other.level("src/a.py") == "clear"


@full
def test_watch_in_a_terminal_and_in_a_pipe(server, repository, me, other):
    session = server.sh(f"{shlex.quote(server.command)} commons watch", cwd=str(repository.path))
    server.shows(session, "At work in")
    words = [server.command, "commons", "watch", "--json"]
    with subprocess.Popen(words, cwd=me.cwd, env=me.env, stdout=subprocess.PIPE) as piped:
        assert json.loads(piped.stdout.readline())["claims"] == []
        other.claim("src/", "new tokens")
        assert json.loads(piped.stdout.readline())["claims"][0]["area"] == "src/**"
        piped.send_signal(signal.SIGINT)
    assert piped.returncode == 0
    server.shows(session, "claimed src/**")


@full
def test_watch_gives_the_terminal_back_when_it_is_suspended_or_killed(server, repository):
    session = server.sh("exec bash --norc -i", cwd=str(repository.path))
    viewer = server.view(session)
    viewer.type(f"{shlex.quote(server.command)} commons watch\r")
    for _ in range(2):
        server.shows(session, "Ctrl+C leaves")
        viewer.type("\x1a")
        eventually(lambda: "Ctrl+C leaves" not in server.screen(session), "the shell's screen")
        viewer.type("fg; echo status $?\r")
    server.shows(session, "Ctrl+C leaves")
    psutil.Process(server.session(session)["pid"]).children()[0].terminate()
    assert "Ctrl+C leaves" not in server.shows(session, "status 143")


@full
def test_watch_ends_a_long_line_with_an_ellipsis(server, repository, other):
    other.claim("src/", "long " * 30 + "Z")
    other.claim("docs/", "長" * 30 + "Z")
    command = f"{shlex.quote(server.command)} commons watch"
    session = server.sh(command, cwd=str(repository.path), cols=80, rows=24)
    rows = server.shows(session, "Ctrl+C leaves").splitlines()
    assert [row.rstrip()[-1] for row in rows if "claimed" in row] == ["…", "…"]


@full
@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("facts >/dev/full", 1, "No space left on device"),
        ("preflight src --json >/dev/full", 2, "No space left on device"),
        ("facts >&-", 1, "standard output is closed"),
    ],
)
def test_an_answer_that_cannot_be_printed_is_a_failure(me, words, status, cause):
    command = ["/bin/sh", "-c", f'"$0" commons {words}', me.server.command]
    ran = subprocess.run(command, cwd=me.cwd, env=me.env, capture_output=True, check=False)
    assert (ran.returncode, ran.stderr.decode()) == (status, f"conductor: Cannot print: {cause}.\n")


@full
def test_the_first_command_starts_a_server_even_under_a_long_path(new_server):
    server = new_server(data="home/" + "d" * 120)
    me = Prompt(server, new_repository(server).path)
    assert me.says("check", "src") == "Clear.\n"
    me.says("--session", "first", "claim", "src")
    assert me.says("check", "src", "--session", "first") == "Clear.\n"
    me.says("check", "--no-touch", "src", status=1)


@full
def test_the_verbs_as_mcp_tools(me, other):
    other.claim("src/", "new tokens")
    command = StdioServerParameters(command=me.server.command, args=["mcp"], env=me.env, cwd=me.cwd)
    calls = [
        ("task", {"intent": "Write docs"}, "know you as me"),
        ("claim", {"glob": "src/a.py"}, "reason: new tokens"),
        ("claim", {"glob": "a", "ttl": "soon"}, "is not a duration"),
        ("release", {"glob": "a.py", "cwd": "src"}, "Released src/a.py"),
        ("check", {"paths": ["docs"]}, "Clear."),
        ("preflight", {}, "Checked 0 paths (staged)"),
        ("fact", {"text": "Use make"}, "#1"),
        ("forget", {"fact": 1, "reason": "wrong"}, "Forgot"),
        ("facts", {"retired": True}, "Use make"),
        ("log", {"kind": "test", "summary": "all pass"}, "Logged"),
        ("activity", {"kind": "test"}, "all pass"),
        ("status", {}, "claimed src/**"),
        ("done", {}, "Done."),
    ]

    async def call_each():
        async with Client(command) as client:
            for verb, arguments, words in calls:
                answer = await client.call_tool(f"commons_{verb}", arguments)
                assert words in answer.content[0].text, verb

    finished(call_each())


@full
def test_text_that_is_not_utf8_is_refused_and_not_trimmed(me, other):
    latin = os.fsdecode(b"caf\xe9")
    for words in (
        ("scratchpad", "create", "Plan", "--reason", latin),
        ("claim", "src", "--reason", latin),
        ("fact", "Tabs", "--tag", latin),
    ):
        assert '"caf?" is not UTF-8' in me.refuses(*words)
    assert "UTF-8" in me.refuses("check", latin)
    assert other.get("activity")["activity"] == []


@full
def test_a_name_from_a_file_with_crlf_is_the_same_name(server, repository, me, other):
    Prompt(server, repository.path, CONDUCTOR_COMMONS_SESSION="me\r").says("claim", "src")
    assert me.says("check", "src/a.py") == "Clear.\n"
    assert "control characters" in me.refuses("status", "--session", "a\nb")


@full
def test_exit_codes_outlive_a_flag_before_the_verb_and_a_reader_that_has_gone(server, me, other):
    me.refuses("--data-dir", server.data, "preflight", "--base", "nothing", status=2)
    other.claim("src/")
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as gone:
        check = [server.command, "commons", "check", "src/a.py"]
        assert subprocess.call(check, stdout=gone, cwd=me.cwd, env=me.env) == 1
