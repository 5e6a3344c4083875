"""What axe-core finds on every page, in both themes."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.files import FilesPage, Project
from e2e.workbench import PHONE, join
from tests.support.councils import YES, Council
from tests.support.crews import Repository, launch, member, report
from tests.support.pads import Member
from tests.support.radar import Scene

pytestmark = [pytest.mark.real, pytest.mark.timeout(400)]

AXE = Path(__file__).parents[2] / ".cache/axe/node_modules/axe-core/axe.min.js"
AUDIT = """async (themes) => {
  const found = [];
  for (const theme of themes) {
    document.documentElement.dataset.theme = theme;
    await new Promise(requestAnimationFrame);
    const endless = (each) => each.effect.getComputedTiming().endTime > 1000;
    for (const each of document.getAnimations()) if (!endless(each)) each.finish();
    const options = {resultTypes: ["violations"], iframes: false, preload: false};
    const {violations} = await axe.run(options);
    for (const {id, nodes} of violations)
      for (const {impact, target, failureSummary} of nodes)
        if (["serious", "critical"].includes(impact))
          found.push(`${theme} ${id} ${target}: ${failureSummary.split("\\n")[1].trim()}`);
  }
  return found;
}"""


@pytest.fixture
def audit():
    findings = {}

    def audit(page, name):
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE.read_text())
        findings[name] = page.evaluate(AUDIT, ["light", "dark"])

    yield audit
    lines = [f"{name}: {line}" for name, found in findings.items() for line in found]
    assert not lines, "\n".join(lines)


@pytest.fixture
def busy(server):
    """A question, an ended session, changed files, and a run."""
    project = Project(server)
    project.write({"README.md": "# Changed\n"})
    server.submit(project.session, "run make")
    server.question(project.session)
    report(server, project.session, usage={"inputTokens": 1200, "costUsd": 0.4})
    server.ended(server.sh("exit 3"))
    project.run = launch(
        server, member("lead"), member("second", after="lead"), repository=project, name="team"
    )
    return project


def test_the_audit_can_fail(server, new_browser):
    page = new_browser().new_page()
    page.goto(f"{server.url}/sign-in")
    page.evaluate(AXE.read_text())
    assert page.evaluate(AUDIT, ["light", "dark"]) == []
    page.evaluate("document.querySelector('button[type=submit]').replaceChildren()")
    assert "button-name" in page.evaluate(AUDIT, ["dark"])[0]


def test_the_owners_pages(server, busy, owner, audit):
    page, run = owner.page, f"/runs/{busy.run.id}"
    crew = f"/crews/{server.api.get('/api/crews').json()['crews'][0]['id']}"
    for path in (
        *("/yard", f"/yard?focus={busy.session}", "/roundhouse", "/agents", "/settings"),
        *("/events", "/events?tab=routing", "/events?tab=integrations", "/crews", "/crews/new"),
        *(crew, f"{crew}?tab=runs", run, f"{run}?tab=graph", f"{run}?tab=timeline"),
        *("/usage", "/paste", "/no-such-page"),
    ):
        owner.go(path)
        expect(page.locator("session-terminal:not([data-state])")).to_have_count(0)
        audit(page, path)

    owner.open(busy.session)
    for tab in ("People", "Chat", "Activity"):
        page.get_by_role("tab", name=tab).click()
        audit(page, tab)
    files = FilesPage(page).show()
    files.open("api/users.py", shows="user_2")
    files.select_lines(2)
    audit(page, "the editor")
    files.section("Changes").get_by_role("button").first.click()
    files.shows("Changed")
    files.press("Comment on these lines")
    audit(page, "a diff")
    page.get_by_role("heading", level=1).click()
    for name, opens in {
        "Launch": lambda: owner.keyboard.press("n"),
        "shortcuts": lambda: owner.keyboard.press("?"),
        "palette": lambda: owner.keyboard.press("Control+k"),
        "Share": page.locator("#share").click,
    }.items():
        opens()
        expect(owner.dialog).to_be_visible()
        audit(page, name)
        owner.keyboard.press("Escape")
        page.get_by_role("heading", level=1).click()
    owner.keyboard.press("Control+b")
    audit(page, "the rail")


@pytest.mark.full
def test_api_keys(server, folder, owner, audit):
    owner.go("/settings").press("New API key")
    owner.dialog.get_by_role("combobox").fill(str(folder))
    owner.dialog.get_by_role("radio", name="bypassPermissions").press("Space")
    owner.dialog.get_by_label("Name").fill("Audited")
    audit(owner.page, "a new key")
    owner.press("Make key")
    expect(owner.button("Done")).to_be_visible()
    audit(owner.page, "its secret")
    owner.press("Done")
    owner.press("Revoke Audited")
    audit(owner.page, "the list of keys")
    owner.press("Revoke key")
    owner.says("Revoked Audited")


def test_the_commons(server, busy, owner, audit):
    lead = Member(server, busy.path, "lead")
    own = Member(server, busy.path, conductorSession=busy.session)
    text = "# Plan\n\n- [x] [a](https://example.com) `b`\n\n| c |\n|---|\n| d |\n\n> e\n"
    lead.post("pads", title="Plan", text=text)
    for someone in (lead, own):
        someone.post("pads/1/use")
        someone.post("claim", glob="api/**", reason="the routes")
        someone.post("facts", text="Tests need Postgres", path="api", tags=["tests"], pin=True)
    lead.post("facts/1/forget", reason="said twice")
    here, pad = lead.page, f"{lead.page}/pads/1"
    tabs = (f"{here}?tab={tab}" for tab in ("claims", "scratchpads", "facts", "activity"))
    for path in ("/commons", here, *tabs, pad, f"{pad}?tab=history", f"{pad}?tab=edit"):
        audit(owner.go(path).page, path)
    lead.post("pads/1/replace", revision=1, text="Gone")
    expect(owner.page.get_by_role("button", name="Save mine over it")).to_be_visible()
    audit(owner.page, "a stale draft")


@pytest.mark.full
def test_a_conflict(server, owner, audit):
    scene = Scene(server)
    ada, _ = scene.agents()
    scene.collide()
    scene.events(ada, 1)
    for path in (Member(server, scene.a.path, "lead").page, "/yard", f"/sessions/{ada}"):
        audit(owner.go(path).page, path)
    owner.press("1 conflict")
    expect(owner.dialog).to_contain_text("line 5 by b")
    audit(owner.page, "its hunks")


@pytest.mark.full
def test_a_councils_pages(server, owner, audit):
    work = f"echo a > a.txt; echo '- [ ] more' > plan.md; {YES}"
    council = Council(server, Repository(server), {"maxRounds": 1}, a=[work], b=["echo Unsure"])
    council.start().ended()
    audit(owner.go("/councils").page, "the councils")
    for name in ("New council", "Review", "b in round 1: NO"):
        owner.press(name)
        expect(owner.dialog).to_be_visible()
        audit(owner.page, name)
        owner.go(f"/councils/{council.id}").tile(council.councillor("a")["sessionId"]).state("live")
    audit(owner.page, "a council")


@pytest.mark.full
def test_a_plans_page_and_the_forms(server, shell, owner, audit):
    for name in ("New plan", "New review"):
        owner.go("/councils").press(name)
        expect(owner.dialog).to_be_visible()
        audit(owner.page, name)
    plan = shell.says("plan", "--detach", "It\nhold go\nsay ## Steps", command=server.command)
    expect(owner.go(f"/plans/{plan}").page.get_by_role("article")).to_contain_text("hold go")
    audit(owner.page, "a planner at work")
    shell.release("go")
    expect(owner.page.get_by_role("heading", name="Steps")).to_be_visible()
    audit(owner.page, "a plan")


def test_a_phones_pages_and_a_guests(server, busy, sign_in, new_browser, audit):
    phone = sign_in(server, **PHONE)
    for path in ("/sessions", "/yard"):
        audit(phone.go(path).page, path)
    audit(phone.open(busy.session).page, "a session")

    link, page = server.link(busy.session, "control")["url"], new_browser().new_page()
    page.goto(link)
    expect(page.get_by_role("button", name="Join")).to_be_enabled()
    audit(page, "an invitation")
    audit(join(page.context, link).page, "a guest")
