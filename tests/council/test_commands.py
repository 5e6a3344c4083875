"""`conductor council` and the MCP tools."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support.councils import NO, YES, Council
from tests.support.crews import Repository
from tests.support.waiting import finished

pytestmark = pytest.mark.full


@pytest.fixture
def repository(server):
    return Repository(server)


@pytest.fixture
def run(server, shell):
    return lambda *words, **how: shell.run("council", *words, command=server.command, **how)


@pytest.fixture
def says(server, shell):
    return lambda *words, **how: shell.says("council", *words, command=server.command, **how)


def test_start_waits_and_shows_the_votes(server, repository, run):
    (a,) = Council(server, repository, a=["echo Unsure"]).body["agents"]
    seats = ("-a", f"a={a['persona']}", "-a", "b:codex:tag:1=\nsay [CONSENSUS: YES]\n")
    code, output, _ = run(
        *("start", "-", "-d", repository.path, *seats, "--max-rounds", "1", "--wait"),
        stdin="\ufeffDo it\r\n".encode(),
    )
    (listed, *_) = server.api.get("/api/councils").json()["councils"]
    assert (code, listed["task"]) == (1, "Do it")
    assert output == (
        f"Council {listed['id']}: max_rounds, round 1 of at most 1.\n"
        "Review it, then accept, reject or resume it.\n\n"
        "COUNCILLOR  ENGINE  COST   1\n"
        "a           claude  $0.25  NO\n"
        "b           codex   -      YES\n\n"
        "Round 1, a counts as NO: It gave no vote.\n"
    )
    assert server.api.get(f"/api/councils/{listed['id']}").json()["agents"][1]["model"] == "tag:1"


def test_hold_lands_nothing_until_accept(server, repository, run, says):
    (a,) = Council(server, repository, a=[YES, f"echo hello > a.txt; {YES}"]).body["agents"]
    one = says("start", "Do it", "-d", repository.path, "-a", f"a={a['persona']}", "--hold")
    assert run("status", one, "--wait")[0] == 0
    assert not (repository.path / "a.txt").exists()
    says("accept", one)
    assert (repository.path / "a.txt").read_text() == "hello\n"


def test_every_other_verb(server, repository, run, says, tmp_path):
    scripts = [f"wait_for go; echo '- [ ] one' > plan.md; {NO}", f"echo hello > a.txt; {YES}"]
    council = Council(server, repository, a=[*scripts, "wait_for ever", YES])
    terms = json.dumps({"agents": council.body["agents"], "maxRounds": 4})
    (file := tmp_path / "terms.json").write_text(terms, encoding="utf-8-sig")
    one = council.id = says("start", "--- do it", "-d", repository.path, "--terms", file)
    assert says("inject", one, "-be quick") == "Every councillor gets it in round 2."
    council.release("go")
    assert run("status", one, "--wait")[0] == 0
    assert f"{one}  consensus" in says("list").replace("   ", "")

    review = says("review", one, "--diff")
    assert "--- a.txt\n@@ -0,0 +1 @@\n+hello" in review
    assert "plan.md (open tasks: 1)\n  - [ ] one" in review
    assert "rejected, round 2 of at most 4" in says("reject", one, "More")
    assert "running, round 3 of at most 3" in says("resume", one, "--max-rounds", "1")
    assert "heard only if you resume it" in says("inject", one, "Late")
    assert "aborted" in says("abort", one)

    (council.worktree("a") / "mine.txt").touch()
    kept = f"Kept council/{one}/a in ~/"
    assert kept in says("accept", one)
    assert "### Rejected by" in says("transcript", one)
    assert json.loads(says("status", one, "--json"))["status"] == "accepted"
    assert kept in says("remove", one)
    assert run("status", one) == (1, "", "conductor: There is no such council.\n")


def test_an_agent_directs_its_own_council_and_no_other(server, repository, shell):
    owners = Council(server, repository, a=["wait_for ever"]).start()
    own = Council(server, repository, a=[f"wait_for go; {YES}", f"echo a > a.txt; {YES}"])
    inside = shell.inside(parent := server.agent())

    async def converse():
        program = StdioServerParameters(
            command=server.command, args=["mcp"], env=inside.env, cwd=repository.path
        )
        async with Client(program) as client:

            async def call(verb, **arguments):
                result = await client.call_tool(f"council_{verb}", arguments)
                text = result.content[0].text
                return text if result.is_error else json.loads(text)

            assert "only the councils it started" in await call("abort", id=owners.id)
            started = await call("start", task="Do it", agents=own.body["agents"], hold=True)
            assert server.session(started["agents"][0]["sessionId"])["parentId"] == parent
            one = started["id"]
            await call("inject", id=one, message="Hello")
            own.release("go")
            assert (await call("status", id=one, waitSeconds=50))["status"] == "consensus"
            assert (await call("review", id=one))["changedFiles"][0]["path"] == "a.txt"
            assert (await call("reject", id=one, feedback="More"))["status"] == "rejected"
            assert (await call("resume", id=one))["status"] == "running"
            assert (await call("abort", id=one))["status"] == "aborted"
            assert (await call("accept", id=one))["status"] == "accepted"

    finished(converse())
    assert repository.git("ls-files").split() == ["README.md", "a.txt"]
