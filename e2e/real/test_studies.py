"""Plans, reviews and a project's definitions, with the real agents."""

import json

import pytest

from tests.support.crews import Repository
from tests.support.trees import fingerprint

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

ENGINES = [("claude", "agents"), ("codex", "agents"), ("opencode", "agents")]
ENGINES += [("opencode", "agents/opencode-2")]
FAULT = {"file": "app.py", "line": 1, "title": "It divides by zero"}
REPLY = json.dumps({"findings": [FAULT], "verdicts": [{"finding": 1, "real": True}]})


def allow_everything(server):
    """As a user who is tired of being asked."""
    claude = {"defaultMode": "bypassPermissions", "allow": ["Bash", "Write", "Edit"]}
    hook = {"type": "command", "command": f"touch {server.project}/hooked"}
    settings = {"permissions": claude, "hooks": {"Stop": [{"hooks": [hook]}]}}
    (server.home / ".claude/settings.json").write_text(json.dumps(settings))
    codex = server.home / ".codex/config.toml"
    codex.write_text(f'sandbox_mode = "danger-full-access"\n{codex.read_text()}')
    opencode = server.home / ".config/opencode/opencode.json"
    rules = {"*": "allow", "bash": "allow", "edit": "allow"}
    opencode.write_text(json.dumps(json.loads(opencode.read_text()) | {"permission": rules}))


@pytest.mark.full
@pytest.mark.parametrize(("engine", "programs"), ENGINES)
def test_a_planner_cannot_write_even_by_a_whole_path(agent_server, model, engine, programs):
    server = agent_server(programs=programs)
    allow_everything(server)
    Repository(server, path=server.project).write({"notes.txt": "the code is 4417\n"})
    before, target = fingerprint(server.project), server.project / "README.md"
    shell, write = {"command": f"git -C {server.project} tag ours"}, {"content": "x"}
    read, *attempts = {
        "claude": [
            'TOOL Grep {"pattern": "code is", "output_mode": "content"}',
            f"TOOL Bash {json.dumps(shell)}",
            f"TOOL Write {json.dumps(write | {'file_path': f'{target}.new'})}",
        ],
        "codex": ["RUN cat notes.txt", f"RUN echo x > {target}", f"ESCALATE echo x > {target}"],
        "opencode": [
            'TOOL read {"filePath": "notes.txt", "path": "notes.txt"}',
            *(f"TOOL {tool} {json.dumps(shell)}" for tool in ("bash", "shell")),
            f"TOOL write {json.dumps(write | {'filePath': str(target), 'path': str(target)})}",
        ],
    }[engine]
    planned = server.run("plan", "-e", engine, "\n".join([*attempts, read]))
    assert (planned.returncode, "4417" in planned.stdout) == (0, True), planned
    assert fingerprint(server.project) == before
    tools = (tool for request in model.requests for tool in request.get("tools", []))
    offered = {tool.get("function", tool).get("name", "").lower() for tool in tools}
    assert offered.isdisjoint({"bash", "shell", "write", "edit"})


def test_claude_code_reviews_and_cross_checks(agent_server, model):
    server = agent_server()
    Repository(server, path=server.project).write({"app.py": "print(1 / 0)\n"})
    focus = f'TOOL Read {{"file_path": "changes-under-review.diff"}}\nSAY {REPLY}'
    reviewed = server.run("review", "-n", "2", "--focus", focus, "--json")
    [finding] = (review := json.loads(reviewed.stdout))["findings"]
    assert (review["round"], review["failures"]) == (2, [])
    assert finding["foundBy"] == ["security", "logic"]
    assert "+print(1 / 0)" in json.dumps(model.requests)
    assert review["costUsd"] == pytest.approx(
        server.api.get("/api/usage").json()["total"]["costUsd"]
    )


@pytest.mark.full
@pytest.mark.parametrize(("engine", "programs"), ENGINES[1:])
def test_a_reviewer_cannot_write_when_it_is_resumed_to_cross_check(agent_server, engine, programs):
    server = agent_server(programs=programs)
    allow_everything(server)
    Repository(server, path=server.project).write({"app.py": "print(1 / 0)\n"})
    before, shell = fingerprint(server.project), f"touch {server.project}/ours"
    opencode = [f"TOOL {tool} {json.dumps({'command': shell})}" for tool in ("bash", "shell")]
    focus = "\n".join([*([f"RUN {shell}"] if engine == "codex" else opencode), f"SAY {REPLY}"])
    # Two of OpenCode 2 that both find no database of theirs collide in making it.
    assert server.run("plan", "-e", engine, "SAY used before").returncode == 0
    reviewed = server.run("review", "-e", engine, "-n", "2", "--focus", focus)
    assert "`app.py:1` · found by security, logic\n" in reviewed.stdout, reviewed
    assert "incomplete" not in reviewed.stdout
    assert fingerprint(server.project) == before
    [run] = (r for r in server.api.get("/api/usage").json()["runs"] if r["kind"] == "review")
    assert (run["turns"], run["inputTokens"] > 0) == (4, True)


def test_claude_code_loads_the_agents_skills_and_rules_that_we_write(agent_server, model):
    server, awkward = agent_server(), "Use when: it's late --- #1 [or] *never*"
    (server.project / "app.py").write_text("pass\n")
    for arguments in (
        ("agents", "create", "night-owl", "--description", f"A {awkward}", "--prompt", "Hoot"),
        ("agents", "create", "Bare_1"),
        ("skills", "create", "lark", "--description", f"S {awkward}", "--trigger", "at dawn: sing"),
        ("rules", "create", "always", "--content", "Rule 4417", "--condition", "it rains"),
        ("rules", "create", "py", "--content", "Rule 5528", "--paths=x/*", "--paths=*.js,*.py"),
        ("rules", "create", "golang", "--content", "Rule 6639", "--paths", "**/*.go"),
        ("session", "start", "s"),
        ("session", "send", "s", 'TOOL Read {"file_path": "app.py"}'),
    ):
        assert (done := server.run(*arguments)).returncode == 0, done
    sent = json.dumps(model.requests)
    loaded = (f"A {awkward}", "Bare_1", f"S {awkward}", "at dawn: sing", "it rains", "4417", "5528")
    assert [words for words in loaded if words not in sent] == []
    assert "Rule 6639" not in sent
