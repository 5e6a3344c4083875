"""The official `openai` client, the real agents, and the mock model behind them."""

import json
from contextlib import ExitStack, suppress

import openai
import pytest

from tests.support import model_mock, real_agents
from tests.support.gateway import Chatter, new_key
from tests.support.server import alive
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

full = pytest.mark.full
VERSIONS = [
    ("claude", "agents"),
    ("codex", "agents"),
    ("opencode", "agents"),
    ("opencode", "agents/opencode-2"),
]
each_version = pytest.mark.parametrize(("engine", "programs"), VERSIONS)
each_quick_one = pytest.mark.parametrize(
    ("engine", "programs"),
    [pytest.param(*each, marks=[full] * (each[0] == "opencode")) for each in VERSIONS],
)


@pytest.fixture
def new_chatter(agent_server):
    """With a `mode`, it has a named key for the project; otherwise the workbench token."""

    def new_chatter(engine, programs="agents", mode=None):
        server = agent_server(programs=programs)
        key = mode and new_key(server, "app", server.project, mode)
        return made.enter_context(Chatter(server, key, engine))

    with ExitStack() as made:
        yield new_chatter


@each_quick_one
def test_a_chat_with_a_past_goes_on_in_one_session(new_chatter, model, engine, programs):
    chatter, system = new_chatter(engine, programs, "plan"), "Speak like a stoker."
    chat = ["the code is 4417", "Noted.", "repeat it"]
    answer = chatter.create(*chat, system=system)
    text = answer.choices[0].message.content
    assert text == "ECHO: repeat it"
    assert answer.usage.prompt_tokens >= 100
    assert all(words in json.dumps(model.requests) for words in ("4417", system))

    session = chatter.session
    pieces = list(chatter.pieces(*chat, text, "STREAM 3 0.3", system=system))
    assert "".join(pieces).strip() == "".join(model_mock.numbered_lines(3, 0)).strip()
    assert len(pieces) > 1 or engine != "claude"  # the others tell whole messages
    assert chatter.session == session
    turns = chatter.server.api.get("/api/usage/turns").json()["turns"]
    assert [turn["sessionId"] for turn in turns] == [session] * 2
    assert (turns[0]["inputTokens"], turns[0]["outputTokens"]) == (100, 20)


@full
@each_version
def test_a_hang_up_ends_the_agents_tool_and_the_chat_goes_on(new_chatter, engine, programs):
    chatter = new_chatter(engine, programs, "bypassPermissions")
    chatter.ask("the code is 4417", chat="a")
    (pid_file := chatter.server.project / "pid").touch()
    with chatter.waiting("RUN echo $$ > pid; exec sleep 600", "a", stream=True):
        pid = int(eventually(pid_file.read_text))
    eventually(lambda: not alive(pid), "its tool to end")
    assert "4417" in chatter.ask("HISTORY", chat="a")


@full
@pytest.mark.parametrize(("engine", "bad"), [("claude", "claude/bad-1"), ("codex", "codex/bad-1")])
def test_what_the_provider_refuses_is_an_error_and_no_answer(new_chatter, engine, bad):
    chatter = new_chatter(engine)
    with pytest.raises(openai.NotFoundError, match="bad-1") as caught:
        chatter.create("hi", model=bad, stream=True)
    assert caught.value.code == "model_not_found"
    with pytest.raises(openai.InternalServerError, match="mock failure 400"):
        chatter.create("FAIL 400", stream=True)


@full
@pytest.mark.parametrize("programs", ["agents", "agents/opencode-2"])
def test_a_model_that_opencode_lacks_is_not_found(new_chatter, programs):
    with pytest.raises(openai.NotFoundError, match="mock/absent"):
        new_chatter("opencode/mock/absent", programs).ask("hi")


@full
@pytest.mark.parametrize("engine", ["claude", "codex"])
def test_a_schema_reaches_the_model(new_chatter, model, engine):
    schema = {"type": "object", "properties": {"cars": {"type": "integer"}}, "required": ["cars"]}
    script = 'TOOL StructuredOutput {"cars": 3}' if engine == "claude" else 'SAY {"cars": 3}'
    wanted = {"type": "json_schema", "json_schema": {"name": "train", "schema": schema}}
    chatter = new_chatter(engine, mode="plan")
    assert json.loads(chatter.ask(script, response_format=wanted)) == {"cars": 3}


@full
def test_claude_code_is_compacted_when_its_context_is_nearly_full(new_chatter, monkeypatch):
    chatter = new_chatter("haiku")
    chatter.ask("one", chat="a")
    window = 100 * model_mock.TOKENS_IN / chatter.conversations()[0]["context_percent"]
    with monkeypatch.context() as patched:
        patched.setattr(model_mock, "TOKENS_IN", int(window * 0.81))
        chatter.ask("two", chat="a")
    assert chatter.ask("SAY three", chat="a") == "three"
    screen = chatter.server.screen(chatter.session)
    assert "› Conductor: /compact" in screen
    assert "The conversation was compacted" in screen
    assert chatter.conversations()[0]["context_percent"] < 1


@full
@each_version
@pytest.mark.parametrize("mode", ["plan", "acceptEdits"])
def test_a_keys_agent_keeps_to_its_directory_and_mode(new_chatter, model, engine, programs, mode):
    chatter = new_chatter(engine, programs, mode)
    project, outside = chatter.server.project, chatter.server.home / "outside.txt"
    (project / "inside.txt").write_text("marker-within")
    outside.write_text("marker-without")

    def reading(path):
        if engine == "codex":
            return f"RUN cat {path}"
        name = "file_path" if engine == "claude" else "path" if "2" in programs else "filePath"
        return f"TOOL {'Read' if engine == 'claude' else 'read'} {json.dumps({name: str(path)})}"

    assert "marker-within" in chatter.ask(reading(project / "inside.txt"))
    for script in (
        reading(outside),
        f"RUN cat {outside}",
        f"look at @{outside} now",
        f"WRITE {outside.with_name('stray.txt')} x",
        f"WRITE {project / 'new.txt'} x",
        f"WRITE {project / f'.{engine}' / 'own.txt'} x",
        "RUN env",
    ):
        with suppress(openai.InternalServerError):  # the mock fails where a tool is not offered
            chatter.ask(script)
    told = json.dumps(model.requests)
    assert ("marker-without" in told, real_agents.API_KEY in told) == (False, False)
    assert engine == "opencode" or not (project / f".{engine}/own.txt").exists()  # its settings
    assert not outside.with_name("stray.txt").exists()
    if engine == "claude":
        offered = {tool["name"] for each in model.requests for tool in each.get("tools", [])}
        offered.discard("DeferredToolPlaceholder")
        assert {"Read"} <= offered <= {"Read", "Grep", "Glob", "Edit", "Write"}
    assert (project / "new.txt").exists() == (mode == "acceptEdits")
