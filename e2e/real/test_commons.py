"""The real agents in a commons."""

import json
from contextlib import ExitStack

import pytest

from tests.support import real_agents
from tests.support.commons import Prompt, Visitor
from tests.support.conclave import Shell
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

full = pytest.mark.full
REASON = "moving the files"
WRITING = "WRITE src/one.txt one;; WRITE src/two.txt two"
V2 = "agents/opencode-2"


@pytest.fixture
def new_claimed_shell(agent_server):
    """In a project whose src/ someone else has claimed."""

    def new_claimed_shell(programs="agents"):
        server = agent_server(programs=programs)
        (server.project / "src").mkdir()
        Visitor(server, server.project, "holder").claim("src/", REASON)
        return shells.enter_context(Shell(server, server.project, server.env))

    with ExitStack() as shells:
        yield new_claimed_shell


def assert_warned_once_and_not_blocked(server, model, name):
    assert max(json.dumps(request).count(REASON) for request in model.requests) == 1
    assert sorted(path.name for path in server.project.glob("src/*")) == ["one.txt", "two.txt"]
    holder = Visitor(server, server.project, "holder")
    eventually(lambda: holder.level("src/two.txt") == "soft")
    (other,) = holder.others()
    assert other.startswith(name)


@pytest.mark.parametrize(
    ("harness", "programs"),
    [
        ("claude", "agents"),
        pytest.param("codex", "agents", marks=full),
        pytest.param("opencode", "agents", marks=full),
        pytest.param("opencode", V2, marks=full),
    ],
)
def test_an_agent_in_our_terminal_is_warned(new_claimed_shell, model, harness, programs):
    server, flags = new_claimed_shell(programs).server, []
    if harness == "codex":
        assert server.run("hooks", "install", "codex").returncode == 0
        flags = ["--dangerously-bypass-hook-trust"]
    session = server.launch(harness, *flags, name="editor", yolo=True, prompt=WRITING)
    eventually((server.project / "src/two.txt").exists)
    server.becomes(session, "done")
    assert_warned_once_and_not_blocked(server, model, "editor")


@full
@pytest.mark.parametrize(
    ("engine", "programs"), [("claude", "agents"), ("opencode", "agents"), ("opencode", V2)]
)
def test_a_headless_session_is_warned(new_claimed_shell, model, engine, programs):
    shell = new_claimed_shell(programs)
    shell.session("start", "editor", "-e", engine)
    shell.session("send", "editor", WRITING)
    assert_warned_once_and_not_blocked(shell.server, model, "editor")


@full
@pytest.mark.parametrize(
    "command",
    [
        "claude -p --dangerously-skip-permissions",
        "codex exec --yolo --dangerously-bypass-hook-trust -",
        "opencode run --auto",
    ],
)
@pytest.mark.parametrize("scope", ["--global", "--project"])
def test_an_agent_that_we_did_not_start_is_warned_after_init(
    new_claimed_shell, model, command, scope
):
    shell, harness = new_claimed_shell(), command.split()[0]
    Prompt(shell.server, shell.cwd).says("init", scope, "--hooks")
    real_agents.seem_installed(shell.cwd / ".opencode")
    code, *printed = shell.run("-c", f"echo '{WRITING}' | {command}", command="/bin/sh")
    assert code == 0, printed
    assert "conductor commons status" in json.dumps(model.requests)
    assert_warned_once_and_not_blocked(shell.server, model, f"{harness}-")


def test_codexs_sandbox_refuses_the_command_and_the_tool_that_it_names_works(
    new_claimed_shell, model
):
    server = new_claimed_shell().server
    holder = Visitor(server, server.project, "holder")
    session = server.launch(
        "codex", name="boxed", prompt=f"RUN {server.command} commons claim docs"
    )
    eventually(lambda: "MCP tool commons_claim" in json.dumps(model.requests), "the refusal")
    server.becomes(session, "done")
    assert holder.level("docs") == "clear"

    def claims():
        """An agent does not wait for its MCP servers, so an early turn may lack the tool."""
        assert server.submit(session, 'TOOL commons_claim {"glob": "docs"}') == "taken"
        eventually(lambda: server.entries(session)[-1].get("state") == "done")
        return holder.level("docs") == "hard"

    eventually(claims, "the tool to be there")
    assert holder.others() == ["boxed"]


@full
def test_an_outside_codex_is_known_to_the_tools_by_its_thread(new_claimed_shell):
    shell = new_claimed_shell()
    server = shell.server
    tools = f"""command="{server.command}",args=["mcp"],env_vars=["CONDUCTOR_DATA_DIR"],\
required=true,default_tools_approval_mode="approve\""""
    words = ["exec", "--json", "-c", f"mcp_servers.conductor={{{tools}}}"]
    _, events, _ = shell.run(*words, 'TOOL commons_claim {"glob": "docs"}', command="codex")
    thread = json.loads(events.splitlines()[0])["thread_id"]
    (claim,) = Visitor(server, server.project, "holder").get("status")["claims"]
    assert claim["participant"]["key"] == thread


@full
@pytest.mark.parametrize("harness", ["claude", "codex", "opencode"])
def test_an_agent_keeps_a_scratchpad_from_its_shell(new_claimed_shell, harness):
    shell = new_claimed_shell()
    pad = f"{shell.server.command} commons scratchpad"
    (shell.cwd / "steps").write_text(f"""
        {pad} create Notes  # its shell's own input must not be waited for
        {pad} use 1
        printf '## Decisions\\nkeep it\\n' | {pad} append 1 --revision 1
        echo late | {pad} append 1 --revision 1 || echo refused
        {pad} read 1 --section decisions
        {pad} list
    """)
    child = shell.spawn("RUN sh steps", harness=harness)
    answer = shell.answer(child)
    for words in ("refused", "## Decisions\nkeep it", f"revision 2 by {child}", f"used by {child}"):
        assert words in answer


@full
def test_an_agent_keeps_a_scratchpad_with_the_tools(new_claimed_shell):
    shell = new_claimed_shell()
    server = shell.server
    calls = {
        "create": {"title": "Notes", "text": "# Plan\nold\n"},
        "use": {"pad": 1},
        "edit_section": {"pad": 1, "heading": "plan", "text": "new", "revision": 1},
        "read": {"pad": 1},
    }
    script = ";; ".join(
        f"TOOL mcp__conductor__commons_scratchpad_{verb} {json.dumps(arguments)}"
        for verb, arguments in calls.items()
    )
    servers = json.dumps(
        {"mcpServers": {"conductor": {"command": server.command, "args": ["mcp"]}}}
    )
    child = shell.spawn(script, "--", f"--mcp-config={servers}")
    assert "revision 2" in shell.answer(child)
    pad = Visitor(server, server.project, "holder").get("pads/1")
    assert pad["text"].split() == ["#", "Plan", "new"]
