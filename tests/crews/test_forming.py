"""An agent forms a crew with its own token, through `conductor crew` and the MCP tools."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support.crews import Repository, Run, member, prompted, refusal, report
from tests.support.server import CONDUCTOR
from tests.support.waiting import finished


def acting_as(server, session):
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]
    return lambda route, whose=session, **body: server.request(
        token, "POST" if body else "GET", f"/api/sessions/{whose}/{route}", json=body or None
    )


def use_tools(env, *calls):
    async def converse():
        async with Client(StdioServerParameters(command=CONDUCTOR, args=["mcp"], env=env)) as mcp:
            return [(await mcp.call_tool(*call)).content[0].text for call in calls]

    return finished(converse())


def test_an_agent_forms_a_crew_around_itself(server, tmp_path):
    repository = Repository(server)
    own = server.agent(cwd=str(repository.path), yolo=False)
    assert server.submit(own, "an earlier turn") == "taken"
    server.becomes(own, "done")

    def crew(*words):
        ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
        result = server.run("crew", *map(str, words), env=server.variables(own) | ascii_only)
        return result.stdout + result.stderr

    assert "This session is in no run" in crew("status")
    members = [{"name": "lead", "prompt": "never typed"}, member("next", "follow", after="lead")]
    given = {"name": "mine", "isolation": "worktree", "members": members, "cwd": "/", "yolo": True}
    (file := tmp_path / "crew.json").write_text(
        json.dumps(given, indent=1), "utf-8-sig", newline="\r\n"
    )
    run = Run(server, crew("create", file, "--self", "lead", "--open").split()[1])
    assert (run.get()["cwd"], run.get()["yolo"]) == (str(repository.path), False)
    assert (run.session("lead"), run.member("lead")["branch"]) == (own, None)

    file.write_text(json.dumps(member("zoë", manual=True), ensure_ascii=False), "utf-8")
    assert json.loads(crew("add", file, "--json"))["members"][-1]["name"] == "zoë"
    file.write_text(json.dumps(member("extra")))
    assert f"crew/{run.id}/extra" in crew("add", file)
    assert "next\tknown\tpending\tafter lead" in crew("status")
    report(server, run.session("extra"), event="handoff", to="lead", message="here")
    assert prompted(run, "lead", 2) == ["an earlier turn", "Handoff from extra: here"]
    assert prompted(run, "next", 1) == ["follow"]

    assert "a day at most" in crew("link", "--ttl", "25h")
    token = crew("link", "--ttl", "1h30m", "--label", "for the PR").strip().partition("#")[2]
    assert server.view(own, token).welcome["role"] == "view"
    assert server.request(token, "GET", f"/api/sessions/{run.session('next')}").status_code == 403


def test_an_agent_has_its_bounds(server):
    own, other = server.shell(), server.shell()
    ask = acting_as(server, own)
    crew = {"name": "mine", "members": [member("a", manual=True)]}
    assert refusal(ask("crew", other, **crew))[0] == refusal(ask("run", other))[0] == 403
    assert '"self" must be one of a' in refusal(ask("crew", **crew, self="b"))[2]
    mistyped = ask("crew", name="mine", members=[{"name": "lead"}], self="laed")
    assert refusal(mistyped)[2] == '"self" must be one of lead.'
    assert [ask("crew", **crew).status_code for _ in range(3)] == [201, 201, 429]
    assert len(server.api.get("/api/crews").json()["crews"]) == 2

    assert refusal(ask("links/agent", ttlSeconds=86401))[0] == 400
    assert refusal(ask("links/agent", role="control"))[0] == 400
    for _ in range(5):
        link = ask("links/agent", label="x").json()
        server.api.delete(f"/api/sessions/{own}/links/{link['id']}").raise_for_status()
    assert refusal(ask("links/agent", label="x"))[:2] == (429, "too_many_links")


@pytest.mark.full
def test_a_resumed_agent_still_has_the_crew_that_it_formed(new_server):
    server = new_server().start()
    own = server.shell()
    acting_as(server, own)("crew", name="left", members=[member("a", manual=True)])
    formed = acting_as(server, own)("run").json()["id"]
    server.api.delete(f"/api/sessions/{own}").raise_for_status()
    heir = server.api.post(f"/api/sessions/{own}/resume").json()["id"]
    assert acting_as(server.restart(), heir)("run").json().get("id") == formed


def test_a_launch_that_fails_spares_the_agent_that_asked_for_it(server):
    own = server.agent()
    members = [member("me"), member("bad", agent="script")]
    answer = acting_as(server, own)("crew", name="mine", members=members, self="me")
    assert refusal(answer)[1] == "launch_failed"
    assert server.session(own)["status"] == "running"


@pytest.mark.full
def test_the_mcp_tools_do_what_the_commands_do(server):
    own = server.agent()
    members = [{"name": "me"}, member("a", manual=True)]
    formed, added, refused, status, link = use_tools(
        server.variables(own),
        ("form_crew", {"name": "mine", "members": members, "self": "me"}),
        (
            "add_member",
            {"name": "b", "agentId": "known", "start": {"when": "after", "member": "a"}},
        ),
        ("add_member", {"name": "b", "agentId": "known"}),
        ("run_status", {}),
        ("link", {"ttl": "5m"}),
    )
    assert Run(server, formed.split()[1]).session("me") == own
    assert "b\tknown\tpending\tafter a" in added
    assert "is another member's too" in refused
    assert status == added
    assert link == server.api.get(f"/api/sessions/{own}/links").json()["links"][0]["url"]


def test_outside_a_session_the_commands_do_nothing(server):
    quiet = server.run("crew", "create", "missing.json")
    assert (quiet.returncode, quiet.stdout, quiet.stderr) == (0, "", "")
    told = server.run("crew", "status", "--quiet=false")
    assert (told.returncode, "not a Conductor session" in told.stderr) == (0, True)


@pytest.mark.full
def test_outside_a_session_the_tools_say_so(server):
    assert "not a Conductor session" in use_tools(server.env, ("run_status", {}))[0]


@pytest.mark.full
def test_self_service_can_be_turned_off_and_git_can_be_missing(new_server, tmp_path):
    env = {"CONDUCTOR_AGENT_SELF_SERVICE": "0", "PATH": str(tmp_path / "empty")}
    server = new_server(env=env).start("--examples")
    ask = acting_as(server, server.agent())
    for answer in (
        ask("crew", name="mine", members=[member("a")]),
        ask("run"),
        ask("run/members", **member("a")),
        ask("links/agent", label="x"),
    ):
        assert refusal(answer)[:2] == (403, "self_service_off")

    example = "/api/crews/example-todo-app"
    server.api.put(example, json=server.api.get(example).json() | {"members": [member("a")]})
    _, code, message = refusal(server.api.post(f"{example}/launch"))
    assert (code, message) == ("launch_failed", "git is not installed on the server.")
