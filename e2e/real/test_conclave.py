"""The real agents as one another's parents and children."""

import json
import re
import shlex
from pathlib import Path

import pytest

from tests.support import other_agents
from tests.support.conclave import CONCLAVE, stub_harnesses
from tests.support.touched import Touched
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

full = pytest.mark.full
HARNESSES = ("claude", "codex", "opencode")
VERSIONS = [
    *((harness, "agents") for harness in HARNESSES),
    ("opencode", "agents/opencode-2"),
]
each_version = pytest.mark.parametrize(("harness", "programs"), VERSIONS)

# The first of each is for turns alone, and the second for a terminal too.
FLAGS = {
    "claude": ("--", "--max-turns", "9", "--disallowedTools", "WebFetch"),
    "codex": ("--", "--color", "never", "--add-dir=/tmp"),
}

# How a person starts each in a terminal that is not ours, without permission prompts.
BY_HAND = {
    "claude": """claude --dangerously-skip-permissions \
        --settings '{"skipDangerousModePermissionPrompt":true}'""",
    "codex": "codex --no-daemon --yolo",
    "opencode": "opencode --auto",
    "opencode with a port": "OPENCODE_SERVER_PASSWORD=sesame opencode --auto --port 4711",
}


def script(shell, text):
    """A prompt that runs it. In a file, its own directives stay out of the model's sight."""
    file = shell.cwd / f"script{len(list(shell.cwd.glob('script*')))}"
    file.write_text(text)
    return f"RUN sh {file.name}"


@pytest.mark.parametrize(
    ("parent", "child"),
    [
        pytest.param(parent, child, marks=[] if (row + 1) % 3 == column else [full])
        for row, parent in enumerate(HARNESSES)
        for column, child in enumerate(HARNESSES)
    ],
)
def test_any_harness_directs_any_other(new_real_shell, parent, child):
    shell = new_real_shell()
    server = shell.server
    (shell.cwd / "dump").write_text('[ "$CONCLAVE_SELF" ] && env > child.env')
    lead = server.launch(parent, yolo=True, prompt=script(shell, f"""
        id=$("$CONCLAVE_BIN" spawn --harness {child} --name w 'RUN sh dump' | cut -d' ' -f2)
        "$CONCLAVE_BIN" wait ${{id#id=}} > waited
        "$CONCLAVE_BIN" send ${{id#id=}} 'HISTORY'
    """))  # fmt: skip
    eventually(lambda: shell.says("list", "--all"), "the child")
    eventually(lambda: (shell.cwd / "child.env").exists(), "the child's tool")
    [worker] = json.loads(shell.says("list", "--all", "--json"))["children"]
    assert server.session(worker["sessionId"])["parentId"] == lead
    eventually(lambda: shell.child(worker["id"])["turn"] == 2, "the parent's second message")
    assert (shell.cwd / "waited").read_text().startswith(f"DONE id={worker['id']} turn=1\nOUTPUT")

    server.shows(lead, f"[conclave] DONE id={worker['id']} turn=2")  # nobody waited for that one
    server.shows(lead, "PROMPTS: RUN sh dump")
    eventually(lambda: shell.child(worker["id"])["unread"] == 0)
    env = (shell.cwd / "child.env").read_text()
    assert f"CONCLAVE_SELF={worker['id']}\n" in env
    assert server.variables(lead)["CONDUCTOR_NOTIFY_TOKEN"] not in env
    assert env.count(server.session(lead)["conversationId"]) <= 1  # as CONCLAVE_PARENT


@full
@pytest.mark.parametrize("command", BY_HAND.values(), ids=BY_HAND)
def test_a_push_into_a_live_harness_that_is_not_ours(new_real_shell, model, command):
    """One of our terminals stands in for the person's own, with nothing of ours in it."""
    shell = new_real_shell()
    server = shell.server
    shell.says("install")
    variables = shlex.join(f"{name}={value}" for name, value in shell.env.items())
    brief = 'RUN conclave send "$CONCLAVE_PARENT" "SAY early$((1+1))"'
    prompt = script(shell, f"""
        {CONCLAVE} spawn --harness claude --name w {shlex.quote(brief)}
        {CONCLAVE} doctor > doctor 2>&1
    """)  # fmt: skip
    start = f"--prompt {shlex.quote(prompt)}" if "opencode" in command else shlex.quote(prompt)
    lead = server.sh(f"exec env -i TERM=xterm-256color {variables} {command} {start}", rows=120)
    server.shows(lead, "OUTPUT")
    [worker] = eventually(lambda: json.loads(shell.says("list", "--all", "--json"))["children"])
    assert server.session(worker["sessionId"])["parentId"] is None
    eventually(lambda: not shell.settled(worker["id"])["unread"], "the push")
    assert (shell.cwd / "doctor").read_text() == f"PROBED address={worker['parent']}\n"
    assert worker["parent"].endswith(":4711") == ("4711" in command)
    heard = ("early2", "the probe of", f"[conclave] DONE id={worker['id']} turn=1")
    for words in heard:
        eventually(lambda w=words: w in json.dumps(model.requests), words)

    server.api.delete(f"/api/sessions/{lead}")  # and then a push has nowhere to go
    shell.says("send", worker["id"], "SAY unheard")
    eventually(lambda: "stays unread" in " ".join(server.activity(worker["sessionId"])))
    assert shell.answer(worker["id"]) == "unheard"


@full
def test_a_push_into_the_background_service_of_opencode_2(new_real_shell, model):
    shell = new_real_shell(programs="agents/opencode-2")
    shell = shell.having(PATH=f"{stub_harnesses(shell.server.home / 'stubs')}:{shell.env['PATH']}")
    server, variables = shell.server, shlex.join(f"{k}={v}" for k, v in shell.env.items())
    shell.says("install")
    spawn = f"{CONCLAVE} spawn --harness claude --name w hello; {CONCLAVE} doctor > doctor 2>&1"
    run = f"opencode run --auto {shlex.quote(script(shell, spawn))}"
    try:
        server.shows(server.sh(f"env -i {variables} {run}; sleep 999"), "ECHO: [conclave]")
        [worker] = json.loads(shell.says("list", "--all", "--json"))["children"]
        assert re.fullmatch(r"opencode:ses_\w+", worker["parent"])
        for words in ("the probe of", f"[conclave] DONE id={worker['id']} turn=1"):
            eventually(lambda w=words: w in json.dumps(model.requests), words)
        assert (shell.cwd / "doctor").read_text() == f"PROBED address={worker['parent']}\n"
        eventually(lambda: not shell.child(worker["id"])["unread"], "the push to be stored")
    finally:
        shell.run("-c", "opencode service stop", command="/bin/sh")


@pytest.mark.parametrize(
    ("harness", "programs"), [VERSIONS[0], *(pytest.param(*v, marks=full) for v in VERSIONS[1:])]
)
def test_take_over_and_hand_back(new_real_shell, harness, programs):
    shell = new_real_shell(programs=programs)
    server = shell.server
    flags = FLAGS.get(harness, ())
    child = shell.spawn("WRITE w.txt words;; SAY headless;; SLEEP 2", *flags, harness=harness)
    session = shell.child(child)["sessionId"]
    shell.session("take-over", child)
    shell.says("send", child, "HISTORY")
    assert shell.answer(child) == "headless"
    eventually(lambda: server.session(session)["terminal"], "its terminal")
    server.shows(session, "SAY headless")
    assert server.submit(session, "SAY in person") in ("taken", "queued")
    server.becomes(session, "done")
    assert shell.child(child)["unread"] == 0
    shell.session("hand-back", child)
    prompts = "WRITE w.txt words;; SAY headless;; SLEEP 2 | SAY in person | HISTORY"
    assert shell.answer(child) == f"PROMPTS: {prompts}"
    written = Touched(server, session).row("w.txt", op="write", count=1)
    assert written["tool"].lower() == "write"


@full
@each_version
def test_failures_cancels_and_large_messages(new_real_shell, harness, programs):
    shell = new_real_shell(programs=programs)
    server = shell.server
    code, output, _ = shell.run("spawn", "--harness", harness, "FAIL 401")
    child = output.split()[1][3:]
    code, output, _ = shell.run("wait", child) if code == 0 else (code, output, _)
    assert (code, output.split()[0]) == (1, "FAILED")
    assert re.search("401|authentication|API key", output)

    shell.says("send", child, "RUN echo $$ > pid; exec sleep 600")
    pid = int(eventually(lambda: (file := shell.cwd / "pid").exists() and file.read_text()))
    server.restart()
    assert shell.says("cancel", child).endswith("turns=1")
    assert not Path(f"/proc/{pid}").exists()

    size = 2**16 if programs.endswith("2") else 2**20  # version 2 would compact it, unasked
    text = "-é中🙂\"'\\ x" * (size // 15) + "."
    shell.says("send", child, stdin=text.encode())
    assert shell.answer(child) == f"ECHO: {text}"
    assert server.session(shell.child(child)["sessionId"])["usage"]["inputTokens"] > 0

    hasty = shell.start("spawn", "--harness", harness, "--name", "hasty", "SLEEP 60")
    name = eventually(lambda: re.search(r"hasty-\w+", shell.says("list")))[0]
    assert shell.says("cancel", name).endswith("turns=1")
    assert hasty.wait() == 0
    shell.says("send", name, "SAY alive")
    assert shell.answer(name) == "alive"


@full
def test_a_claude_child_takes_a_message_at_its_address_in_mid_turn(new_real_shell, model):
    shell = new_real_shell()
    child = shell.spawn("RUN until [ -e go ]; do sleep .1; done")
    address = f"claude:{shell.child(child)['session']}"
    assert shell.says("send", address, "a word in passing") == f"SENT id={address}"
    shell.release("go")
    shell.answer(child)
    assert "a word in passing" in json.dumps(model.requests)


@full
def test_claudes_options(new_real_shell, model):
    shell = new_real_shell()
    commit = "git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first"
    shell.says("-c", commit, command="/bin/sh")
    (shell.cwd / "mcp.json").write_text('{"mcpServers": {}}')
    (shell.cwd / "more.json").write_text('{"env": {"MARK": "from-settings"}}')
    shell.session(
        *("start", "s", "-m", "sonnet", "--effort", "high", "-w", "--allowed-tools", "Bash"),
        *(
            "--append-system-prompt",
            "-be terse",
            "--agents",
            '{"a":{"description":"d","prompt":"p"}}',
        ),
        *("--fallback-model", "haiku", "--mcp-config", "mcp.json", "--settings", "more.json"),
        *("--enable-agent-teams", "--include-hook-events", "--max-turns", "3", "--max-budget", "1"),
        *(
            "--exclude-dynamic-system-prompt-sections",
            "--debug",
            "api,mcp",
            "--debug-file",
            "debug.log",
        ),
        "--skip-persistence",
    )
    place = f"{shell.cwd}/.claude/worktrees/s"
    assert shell.session("send", "s", "RUN pwd; printenv MARK") == f"OUTPUT: {place}\nfrom-settings"
    assert "-be terse" in json.dumps(model.requests)
    assert (shell.cwd / "debug.log").exists()
    assert shell.session("send", "s", "STREAM 3", "-s").count("quick brown fox") == 3
    assert shell.session("send", "s", "/usage") == "ECHO: /usage"
    assert "maximum number of turns" in shell.session_refuses("send", "s", "RUN true;; " * 5)
    assert shell.session("compact", "s") == "Compacted s."
    assert "compacted" in shell.session("grep", "s", "was compacted")

    shell.session(
        "switch",
        "s",
        "-m",
        "opus",
        "--disallowed-tools",
        "Bash",
        "--json-schema",
        '{"type":"object"}',
    )
    assert shell.session("send", "s", 'TOOL StructuredOutput {"a":1}') == '{"a":1}'
    last = model.requests[-1]
    assert "opus" in last["model"]
    assert "Bash" not in [tool["name"] for tool in last["tools"]]
    assert any(shell.server.home.glob(".claude/projects/*/*.jsonl"))
    shell.session("stop", "s")
    assert not any(shell.server.home.glob(".claude/projects/*/*.jsonl"))
    assert shell.server.api.get("/api/sessions").json() == {"sessions": []}

    shell.session("start", "bare", "--bare", "--system-prompt", "Only this.")
    assert shell.session("send", "bare", "SAY hi") == "hi"


@full
@pytest.mark.parametrize("engine", [*HARNESSES, "gemini"])
def test_a_named_session_keeps_to_its_mode_and_its_caps(new_real_shell, model, engine):
    shell = new_real_shell()
    if engine == "gemini":
        model.RequestHandlerClass = other_agents.Handler
        shell = shell.having(**other_agents.configure(engine, shell.server.home, model.url))
    prompt = [] if engine == "opencode" else ["--system-prompt", "You are a lighthouse."]
    shell.session("start", "s", "-e", engine, "--permission-mode", "bypassPermissions", *prompt)
    shell.session("send", "s", "RUN touch made")
    shell.run("session", "send", "s", "RUN touch planned", "--plan", command=shell.server.command)
    assert [path.name for path in shell.cwd.glob("[mp]*")] == ["made"]
    assert ("You are a lighthouse." in json.dumps(model.requests)) == bool(prompt)
    assert shell.session("send", "s", "HISTORY").startswith("PROMPTS: RUN touch made | ")
    assert shell.session_json("status", "s")["usage"]["outputTokens"] >= 60
    shell.session("switch", "s", "--max-turns", "2")
    complaint = shell.session_refuses("send", "s", "RUN sleep 1;; " * 6)
    assert re.search("maximum number of turns|limit of 2 tool calls", complaint)


@full
@pytest.mark.parametrize("harness", HARNESSES)
def test_starting_a_child_through_mcp_needs_the_persons_permission(new_real_shell, harness):
    shell = new_real_shell()
    server = shell.server
    lead = server.launch(harness, prompt="SAY ready")
    server.becomes(lead, "done")
    prefix = "mcp__conductor__" if harness == "claude" else ""
    call = f'TOOL {prefix}conclave_spawn {{"harness": "claude", "message": "hello"}}'

    def asks():
        """An agent does not wait for its MCP servers, so an early turn may lack the tool."""
        assert server.submit(lead, call) == "taken"
        eventually(lambda: server.entries(lead)[-1].get("state") in ("done", "needs_input"))
        return server.attention(lead)["choices"]

    eventually(asks, "the tool to be there")
    question = server.question(lead)
    assert shell.says("list", "--all") == ""
    assert server.answer(lead, question, "Yes" if harness == "claude" else "Allow") == "ok"
    server.shows(lead, "ECHO: hello")


@pytest.mark.parametrize("programs", [pytest.param("agents", marks=full), "agents/opencode-2"])
def test_opencode_runs_no_command_unasked_and_leaves_plan_mode(new_real_shell, programs):
    shell = new_real_shell(programs=programs)
    shell.session("start", "s", "-e", "opencode")
    assert "rejected" in shell.session("send", "s", "RUN touch ran;; WRITE planned hi", "--plan")
    assert "rejected" in shell.session("send", "s", "WRITE written hi;; RUN touch ran")
    assert [path.name for path in shell.cwd.glob("[!.]*")] == ["written"]
    assert "having no --model" in shell.session_refuses("send", "s", "hi", "-m", "mock/other")


@full
@pytest.mark.parametrize("programs", ["agents", "agents/opencode-2"])
def test_opencodes_terminal_has_the_sessions_model_and_mode(new_real_shell, model, programs):
    shell = new_real_shell(programs=programs)
    server = shell.server
    file = server.home / ".config/opencode/opencode.json"
    config = json.loads(file.read_text())
    config["provider"]["mock"]["models"]["other"] = {"name": "Other"}
    file.write_text(json.dumps(config))
    session = shell.session_json("start", "s", "-e", "opencode", "-m", "mock/other")["id"]
    shell.session("send", "s", "SAY headless")
    shell.session("take-over", "s")
    server.shows(session, "SAY headless")
    server.submit(session, "RUN touch ran")
    assert "touch ran" in server.question(session)["message"]
    assert model.requests[-1]["model"] == "other"


@full
def test_claude_goes_back_to_its_usual_model(new_real_shell, model):
    def model_of(name, *flags):
        shell.session("send", name, "SAY hi", *flags)
        return model.requests[-1]["model"]

    shell = new_real_shell()
    (shell.cwd / "more.json").write_text('{"model": "sonnet"}')
    shell.session("start", "a", "--settings", "more.json")
    assert "sonnet" in model_of("a")
    assert "haiku" in model_of("a", "-m", "haiku")
    assert "sonnet" in model_of("a")
    shell.session("start", "b", "-m", "haiku")
    assert "haiku" in model_of("b")
    shell.session("switch", "b", "-m", "")
    assert "haiku" not in model_of("b")
