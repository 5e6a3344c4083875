"""From the last release to this checkout, in place and under running agents."""

import copy
import json

import pytest
from playwright.sync_api import expect

from conductor import __version__
from e2e.workbench import Workbench, join
from tests.support.conclave import Shell
from tests.support.crews import Repository, launch, member
from tests.support.hosting import Host, new_switchyard
from tests.support.newcomer import INSTALLED, Newcomer, install
from tests.support.real_agents import AGENTS, CACHE, READY
from tests.support.server import STUB_AGENT, STUBS
from tests.support.waiting import PATIENCE_S

pytestmark = [pytest.mark.real, pytest.mark.full, pytest.mark.timeout(10 * PATIENCE_S)]

RELEASE = CACHE / "release/venv"
PAGES = (
    "yard",
    "roundhouse",
    "crews",
    "councils",
    "commons",
    "events",
    "usage",
    "agents",
    "settings",
)


def assert_kept(before, after, place=""):
    """Fields may be added. Nothing else may differ."""
    if isinstance(before, dict):
        for key, value in before.items():
            assert_kept(value, after[key], f"{place}/{key}")
    elif isinstance(before, list):
        assert len(after) == len(before), (place, before, after)
        for number, (old, new) in enumerate(zip(before, after, strict=True)):
            assert_kept(old, new, f"{place}/{number}")
    else:
        assert after == before, place


@pytest.fixture
def server(model, tmp_path):
    install(RELEASE, tmp_path / "venv")
    with Newcomer(tmp_path, tmp_path / "venv", model, trusting=True) as server:
        yield server


@pytest.fixture
def owner(server, new_browser):
    """Signed in by the release."""
    page = new_browser().new_page()
    page.goto(server.open())
    page.wait_for_url("**/yard")
    return Workbench(page, server)


def upgrade(server):
    """As the manual says. A server that still runs gives way."""
    assert server.says("--version") != f"conductor {__version__}\n"
    install(INSTALLED / "wheel", server.venv)
    if (server.data / "server.sock").exists():
        assert f"To have {__version__} serve" in server.says("doctor")
    server.open()
    assert server.api.get("/api/health").json()["version"] == __version__


def test_work_goes_on(server, owner, new_browser):
    repository = Repository(server, path=server.project)
    sessions = {agent: server.launch(agent, cwd=str(server.project)) for agent in AGENTS}
    for agent, session in sessions.items():
        server.shows(session, READY[AGENTS[agent]])
        server.submit(session, f"to {agent}")
        server.shows(session, f"ECHO: to {agent}")
        server.becomes(session, "done")
    pids = [server.session(session)["pid"] for session in sessions.values()]
    server.submit(sessions["claude"], "RUN touch approved")
    terminal = owner.open(sessions["claude"])
    guest = join(new_browser(), server.link(sessions["codex"], "control")["url"])

    command = f"until [ -e {server.home}/go ]; do sleep .5; done; echo during"
    waiting = f"TOOL Bash {json.dumps({'command': command, 'timeout': 600_000})}"
    run = launch(
        server,
        member("lead", waiting, agent="claude"),
        member("builder", "WRITE app.txt built", agent="codex", after="lead"),
        repository=repository,
        yolo=True,
    )
    server.becomes(run.session("lead"), "working")

    with Shell(server, server.project, server.env) as shell:
        unread = shell.spawn("SAY before", harness="codex")
        shell.settled(unread)
        busy = shell.spawn(waiting)
        shell.says("send", busy, "HISTORY")
        waiter = shell.start("wait", busy)
        question = server.question(sessions["claude"], "touch approved")

        upgrade(server)
        (server.home / "go").touch()

        assert waiter.communicate()[0].decode() == f"DONE id={busy} turn=1\nOUTPUT: during\n"
        assert shell.answer(busy) == f"PROMPTS: {waiting} | HISTORY"
        assert shell.answer(unread) == "before"

    assert [server.session(session)["pid"] for session in sessions.values()] == pids
    assert server.question(sessions["claude"])["questionId"] == question["questionId"]
    terminal.state("live")
    terminal.element.get_by_role("button", name="Yes").first.click()
    server.becomes(sessions["claude"], "done", "OUTPUT")
    assert (server.project / "approved").exists()
    for session in sessions.values():
        assert server.submit(session, "HISTORY") == "taken"
        server.becomes(session, "done", "PROMPTS: to ")
    guest.shows("PROMPTS: to codex")
    with owner.page.expect_event("load"):  # which brings the new scripts
        owner.page.get_by_role("link", name="Councils").click()

    run.done("builder")
    assert len(server.entries(run.session("lead"), "input")) == 1
    owner.go(f"/runs/{run.id}")
    owner.page.get_by_role("article", name="builder").get_by_role("button", name="Land").click()
    owner.dialog.get_by_label("Commit message").fill("Build")
    owner.press("Commit all")
    owner.press("Merge")
    owner.says("Landed as")
    assert (server.project / "app.txt").read_text() == "built\n"


def test_what_was_stored_opens_whole(server, owner):
    owner.page.goto("about:blank")  # or its tiles would be viewers that come and go
    repository = Repository(server, path=server.project)
    saved = STUBS[0] | {"id": "stub", "env": {"KEY": "a value"}}
    server.api.post("/api/catalog", json=saved).raise_for_status()
    run = launch(
        server, member("solo", "sh echo one > one.txt", agent="stub"), repository=repository
    )
    run.done("solo")
    run.post("stop").raise_for_status()
    ended = server.launch("claude", prompt="the code is 4417", cwd=str(server.project))
    server.becomes(ended, "done")
    server.api.delete(f"/api/sessions/{ended}")
    live = server.launch("stub", name="é 中")
    server.shows(live, "Stub agent")
    link, revoked = server.link(live, label="kept"), server.link(live)
    server.api.delete(f"/api/sessions/{live}/links/{revoked['id']}").raise_for_status()
    server.view(live, chat=True).control("chat", id=1, text="said before")
    server.viewers[-1].expect("result", id=1)
    server.close_viewers()
    server.says("session", "start", "notes", "--max-budget", "5")
    server.says("session", "send", "notes", "SAY noted")
    shell = server.launch("shell")  # into which no message is typed
    server.says("session", "team-send", "notes", shell, "unread")

    listed = [session["id"] for session in server.api.get("/api/sessions").json()["sessions"]]
    routes = ["crews", "runs", f"runs/{run.id}", "worktrees", "headless", f"sessions/{live}/links"]
    routes += [f"sessions/{shell}/inbox"]
    routes += [f"sessions/{each}{part}" for each in listed for part in ("", "/screen", "/activity")]

    def stored():
        return {
            route: server.api.get(f"/api/{route}").raise_for_status().json() for route in routes
        }

    server.submit(live, "hello")
    server.becomes(live, "done")
    before = stored()
    assert "sessions keep running" in server.shut_down()
    upgrade(server)
    assert_kept(before, stored())
    assert len(list(server.data.glob("backups/*"))) == 1

    (guest := server.view(live, link["token"], chat=True)).sync()
    assert "said before" in [line["text"] for line in guest.all("chat")]
    server.close_viewers()
    assert server.request(revoked["token"], "GET", f"/api/sessions/{live}").is_client_error
    assert server.variables(server.launch("stub"))["KEY"] == "a value"
    assert server.says("session", "send", "notes", "HISTORY") == "PROMPTS: SAY noted | HISTORY\n"
    resumed = server.api.post(f"/api/sessions/{ended}/resume").json()["id"]
    server.submit(resumed, "HISTORY")
    server.shows(resumed, "PROMPTS: the code is 4417")
    for page in (*PAGES, f"runs/{run.id}", *(f"sessions/{each}" for each in listed)):
        assert owner.page.goto(f"{server.url}/{page}").ok
        expect(owner.page.get_by_role("navigation", name="Pages").first).to_be_visible()


def test_a_host_of_the_release_works_with_this_server_and_this_switchyard(
    server, owner, new_browser, tmp_path
):
    elsewhere = copy.copy(server)
    elsewhere.command = str(RELEASE / "bin/conductor")
    with Host(elsewhere, server.url, "claude", token=server.token) as host:
        server.shows(host.session, "Claude Code")
        upgrade(server)
        owner.open(host.session)
        assert server.submit(host.session, "RUN touch made") in ("taken", "queued")
        server.question(host.session, "touch made")
        owner.page.get_by_role("group", name="Choices").get_by_role("button").first.click()
        host.prints("OUTPUT")
        changes = server.api.get(f"/api/sessions/{host.session}/changes")
        assert changes.is_success, changes.text

    with new_switchyard(tmp_path) as switchyard:
        flags = ["--switchyard", "--link", "control"]
        with Host(elsewhere, switchyard.start().url, *STUB_AGENT, flags=flags) as host:
            guest = join(new_browser(), host.link()).shows("Stub agent")
            guest.prompt("hello")
            host.prints("took 'hello'")
            guest.page.close()
