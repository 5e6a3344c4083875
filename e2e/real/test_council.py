"""A council of Claude Code, Codex and OpenCode, from its task to the owner's branch."""

import json

import pytest

from tests.support.councils import NO, YES, Council
from tests.support.crews import Repository

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

ENGINES = ("claude", "codex", "opencode")


def test_three_engines_disagree_survive_a_kill_agree_and_are_judged(agent_server):
    server = agent_server()
    repository = Repository(server)

    def rounds(name):
        works = f"echo {name} > {name}.txt; mkdir -p reviews; echo APPROVE > reviews/{name}.md"
        return [
            f"echo '- [ ] {name}.txt' > plan.md; wait_for go; {NO if name == 'codex' else YES}",
            f"{works}; {YES}",
            f"grep -q 'Sign it' plan.md && echo signed >> {name}.txt; {YES}",
        ]

    council = Council(server, repository, **{name: rounds(name) for name in ENGINES})

    def says(*words):
        done = server.run("council", *words)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    # Each runs the script that has its worktree's name, and the mock answers with the output.
    task = f'Write a file each.\nRUN echo Done.; sh {council.folder}/$(basename "$PWD")'
    seats = [f"--agent={name}:{name}" for name in ENGINES]
    one = council.id = says("start", task, "-d", str(repository.path), *seats)
    for name in ENGINES:
        council.begins(name, 1)
    says("inject", one, "Mind the gap")
    server.kill()
    council.release("go")
    server.start()

    assert "consensus, round 2" in says("status", one, "--wait")
    assert [key for key, vote in council.votes().items() if vote != ("YES", "")] == [(1, "codex")]
    for name in ENGINES:
        session = council.councillor(name)["sessionId"]
        hits = server.api.get(f"/api/headless/{session}/grep?pattern=Mind the gap").json()["hits"]
        assert (len(hits), council.turns(name)) == (1, 2)
    review = json.loads(says("review", one, "--json"))
    assert (review["totalFiles"], review["openTasks"], len(review["reviews"])) == (7, 3, 3)

    says("reject", one, "Sign it", "--resume")
    assert "consensus, round 3" in says("status", one, "--wait")
    assert says("accept", one).startswith(f"Council {one}: accepted")
    assert repository.git("ls-files").split() == ["README.md", *(f"{n}.txt" for n in ENGINES)]
    assert repository.git("show", "main:codex.txt") == "codex\nsigned"
    assert repository.git("branch", "--format=%(refname:short)") == "main"
    (line,) = server.api.get("/api/usage").json()["runs"]
    assert (line["kind"], line["turns"], line["outputTokens"]) == ("council", 9, 9 * 2 * 20)
