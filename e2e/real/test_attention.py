"""What each real agent is doing, known and answered with no browser open."""

import io
import json
import shutil
from dataclasses import dataclass, field

import pytest
import segno

from tests.support.touched import Touched
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

ASKS = {"OPENCODE_CONFIG_CONTENT": json.dumps({"permission": {"bash": "ask"}})}


@dataclass
class Case:
    agent: str
    yes: str
    no: str
    trust: str = ""
    run: str = "RUN"
    usage: set = field(default_factory=set)
    server: dict = field(default_factory=dict)
    shell: str = "seen by git"  # the tool that Touched names, for a command and for a new file
    writer: str = "seen by git"


TOKENS = {"inputTokens", "outputTokens"}
CASES = {
    "claude": Case(
        "claude",
        "Yes",
        "No",
        "Yes",
        usage=TOKENS | {"costUsd", "contextPercent"},
        shell="Bash",
        writer="Write",
    ),
    "codex": Case("codex", "Yes", "No", "Trust", "ESCALATE", TOKENS | {"contextPercent"}),
    "opencode1": Case(
        "opencode",
        "Allow once",
        "Reject",
        usage=TOKENS | {"costUsd"},
        server={"env": ASKS},
        shell="bash",
        writer="write",
    ),
    "opencode2": Case(
        *("opencode", "Allow once", "Reject"),
        usage={"costUsd", "contextPercent"},
        server={"env": ASKS, "programs": "agents/opencode-2"},
        shell="shell",
        writer="write",
    ),
}
each_agent = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@each_agent
def test_a_days_work(agent_server, case):
    server = agent_server(trusted=False, **case.server)
    session = server.launch(case.agent, prompt="the code is 4417")

    if case.trust:
        trust = server.question(session, "Trust this folder?")
        assert server.submit(session, "yes") == "dialog_showing"
        assert server.answer(session, trust, case.trust) == "ok"
    server.shows(session, "ECHO: the code is 4417")
    server.becomes(session, "done")

    assert server.submit(session, f"{case.run} touch approved;; SLEEP 2") == "taken"
    question = server.question(session, "touch approved")
    assert server.submit(session, "y") == "dialog_showing"
    assert server.restart().question(session)["questionId"] == question["questionId"]
    assert not (server.project / "approved").exists()
    assert server.answer(session, question, case.yes) == "ok"
    assert server.answer(session, question, case.yes) == "question_gone"
    server.becomes(session, "working")
    assert server.submit(session, "SAY after the wait") == "queued"
    server.shows(session, "OUTPUT")
    eventually(lambda: server.screen(session).count("after the wait") > 1, "the queued prompt")
    server.becomes(session, "done")
    assert (server.project / "approved").exists()

    assert server.submit(session, f"{case.run} touch refused") == "taken"
    assert server.answer(session, server.question(session, "touch refused"), case.no) == "ok"
    server.becomes(session, "idle")
    assert not (server.project / "refused").exists()
    touched = Touched(server, session)
    touched.row("approved")
    assert touched.brief("op", "tool", "count") == {"approved": ("write", case.shell, 1)}
    server.close_viewers()

    assert server.submit(session, "FAIL 401") == "taken"
    server.becomes(session, "error")
    eventually(lambda: server.session(session)["usage"].keys() >= case.usage, "its usage")

    server.api.delete(f"/api/sessions/{session}")
    assert server.session(session)["resumable"]
    resumed = server.api.post(f"/api/sessions/{session}/resume").json()["id"]
    assert server.submit(resumed, "HISTORY") in ("taken", "queued")
    server.shows(resumed, "PROMPTS: the code is 4417")


def ready(server, case, **fields):
    session = server.launch(case.agent, prompt="SAY ready", **fields)
    server.becomes(session, "done")
    return session


@pytest.mark.full
@each_agent
def test_the_traps_of_typing(agent_server, case):
    server = agent_server(**case.server)
    (server.project / "README.md").write_text("words")
    session = ready(server, case)
    for text in (
        "!touch bang",
        "see @README.md",
        "print $MARK",
        "a path C:\\",
        "long " * 400 + "end",
    ):
        assert server.submit(session, text) == "taken", text
        server.becomes(session, "done")
    assert server.submit(session, "HISTORY") == "taken"
    server.shows(session, "end | HISTORY")
    assert not (server.project / "bang").exists()


@pytest.mark.full
@each_agent
def test_an_interrupt_ends_the_turn_and_leaves_nothing_in_the_way(agent_server, case):
    server = agent_server(**case.server)
    session = ready(server, case)
    assert server.submit(session, "SLEEP 100") == "taken"
    server.becomes(session, "working")
    viewer = server.view(session)
    if case.agent == "opencode":
        server.shows(session, "esc interrupt")
        viewer.type("\x1b")
        server.shows(session, "again to interrupt")
    viewer.type("\x1b")
    server.becomes(session, "idle")
    assert server.submit(session, "afterwards") in ("taken", "queued")
    server.shows(session, "ECHO: afterwards")


@pytest.mark.full
@each_agent
def test_yolo_asks_nothing_and_an_image_is_attached(agent_server, case):
    server = agent_server(**case.server)
    session = ready(server, case, yolo=True)
    assert server.submit(session, "WRITE w.txt words;; RUN touch unasked") == "taken"
    server.shows(session, "OUTPUT")
    assert (server.project / "unasked").exists()
    server.becomes(session, "done")
    Touched(server, session).row("w.txt", op="write", tool=case.writer, count=1)

    viewer, image = server.view(session), io.BytesIO()
    segno.make("an image").save(image, kind="png", scale=4)
    viewer.socket.send(b"\x04" + image.getvalue())
    viewer.control("image", id=1)
    viewer.expect("result", id=1, outcome="done")
    server.shows(session, "[Image")
    viewer.type("\x1b[200~ IMAGES\x1b[201~")
    server.shows(session, "IMAGES")
    viewer.type("\r")
    server.shows(session, "IMAGE COUNT: 1")


@pytest.mark.full
@each_agent
def test_the_agent_asks_through_mcp_and_gets_the_words_back(agent_server, case):
    server = agent_server(**case.server)
    session = ready(server, case)
    arguments = json.dumps({"question": "Which database?", "choices": ["Postgres", "SQLite"]})
    call = f"{'mcp__conductor__ask' if case.agent == 'claude' else 'ask'} {arguments}"
    if case is CASES["opencode2"]:  # its MCP tools are called from code
        call = "execute " + json.dumps({"code": f"return await tools.conductor.ask({arguments})"})

    def asks():
        """An agent does not wait for its MCP servers, so an early turn may lack the tool."""
        assert server.submit(session, f"TOOL {call}") == "taken"
        eventually(lambda: server.entries(session)[-1].get("state") in ("done", "needs_input"))
        return server.attention(session)["choices"]

    eventually(asks, "the tool to be there")
    assert server.answer(session, server.question(session, "Which database?"), "SQLite") == "ok"
    server.shows(session, "ECHO: SQLite")


@pytest.mark.full
@each_agent
def test_always_is_remembered(agent_server, case):
    server = agent_server(**case.server)
    session = ready(server, case)
    assert server.submit(session, f"{case.run} touch once") == "taken"
    question = server.question(session, "touch once")
    assert server.answer(session, question, question["choices"][1]["label"]) == "ok"
    server.becomes(session, "done")
    (server.project / "once").unlink()
    if case.agent != "claude":  # whose second choice is about the folder
        assert server.submit(session, f"{case.run} touch once") == "taken"
        eventually((server.project / "once").exists, "the command to run unasked")


@pytest.mark.full
def test_claudes_own_questions_and_edits(agent_server):
    server = agent_server()
    assert server.run("hooks", "install", "claude").returncode == 0
    session = ready(server, CASES["claude"])
    options = [{"label": name, "description": "A database"} for name in ("Postgres", "SQLite")]
    asked = {"question": "Which db?", "header": "Db", "options": options, "multiSelect": False}
    server.submit(session, f"TOOL AskUserQuestion {json.dumps({'questions': [asked]})}")
    assert server.answer(session, server.question(session, "Which db?"), "SQLite") == "ok"
    assert "SQLite" in server.becomes(session, "done", "OUTPUT")["message"]

    server.submit(session, "WRITE w.txt words")
    assert server.answer(session, server.question(session, "w.txt"), "Yes") == "ok"
    server.becomes(session, "done")
    assert sum(line.startswith("Write: ") for line in server.activity(session)) == 1
    server.submit(session, f"TOOL Read {json.dumps({'file_path': str(server.project / 'w.txt')})}")
    assert Touched(server, session).row("w.txt", op="read", tool="Read")["count"] == 2


@pytest.mark.full
def test_codexs_installed_hooks_name_its_files(agent_server):
    server = agent_server()
    assert server.run("hooks", "install", "codex").returncode == 0
    session = server.launch("codex", yolo=True, prompt="WRITE w.txt words;; RUN cat w.txt > copy")
    assert server.answer(session, server.question(session), "Trust all") == "ok"
    touched = Touched(server, session)
    touched.row("copy", op="write", tool="Bash")
    assert touched.row("w.txt", op="read")["count"] == 2


@pytest.mark.full
@pytest.mark.parametrize(
    ("name", "command"),
    [("claude", "claude -p"), ("codex", "$CODEX exec"), ("opencode1", "opencode run")],
)
def test_a_copy_that_the_agent_runs_does_not_speak_for_it(agent_server, name, command):
    server, case = agent_server(), CASES[name]
    assert server.run("hooks", "install", case.agent).returncode == 0
    (server.home / ".codex/hooks.json").unlink(missing_ok=True)  # which would need a review
    session = ready(server, case, yolo=True)
    conversation = eventually(lambda: server.session(session)["conversationId"])
    command = command.replace("$CODEX", shutil.which("codex", path=server.env["PATH"]))
    assert server.submit(session, f"RUN {command} child-task </dev/null;; SLEEP 2") == "taken"
    server.becomes(session, "done", "OUTPUT")
    assert "ECHO: child-task" in server.screen(session)
    assert "ECHO: child-task" not in server.activity(session)
    assert server.session(session)["conversationId"] == conversation


@pytest.mark.full
@pytest.mark.parametrize("cols", [62, 80, 121])
@each_agent
def test_a_question_is_read_and_answered_at_any_width(agent_server, case, cols):
    """OpenCode stacks its foot under 80 columns, clips it at 80, and opens a sidebar over 120."""
    server, name = agent_server(**case.server), "nearly-fills-a-row-of-the-narrowest-screen"
    session = server.launch(case.agent, prompt=f"{case.run} touch {name}", cols=cols, rows=30)
    question = server.question(session, f"touch {name}")
    assert question["subject"] == f"touch {name}"
    assert server.submit(session, "y") == "dialog_showing"
    assert server.answer(session, question, case.yes) == "ok"
    server.becomes(session, "done")
    assert (server.project / name).exists()
