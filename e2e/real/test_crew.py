"""A crew of Claude Code and Codex, from an empty Crews page to its work in the checkout."""

import pytest
from playwright.sync_api import expect

from tests.support.crews import Repository, Run, hands_off, launch, member
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

LEAD = "RUN echo $GOAL > PLAN.md && git add PLAN.md && git commit -m Plan"
BUILDER = (
    "ESCALATE git merge crew/$CONDUCTOR_RUN/lead && cp PLAN.md app.txt && git add app.txt && "
    f"git commit -m Build && {hands_off('lead', 'SAY built and seen')}"
)


def test_a_crew_outlives_the_server_and_its_work_lands(agent_server, sign_in):
    server = agent_server()
    repository, owner = Repository(server, path=server.project), sign_in(server)
    page = owner.go("/crews/new").page
    rows = page.locator(".member-row:not(.headings)")
    page.get_by_label("Crew name").fill("Pair")
    page.get_by_label("Goal").fill("paging")
    rows.first.get_by_label("Agent").select_option("claude")
    rows.first.get_by_label("First prompt").fill(LEAD)
    owner.press("Add member")
    rows.nth(1).get_by_label("Name").fill("builder")
    rows.nth(1).get_by_label("Agent").select_option("codex")
    rows.nth(1).get_by_label("First prompt").fill(BUILDER)
    rows.nth(1).get_by_label("Starts").select_option(label="After lead is done")
    owner.press("Save")
    owner.press("Launch run")
    page.wait_for_url("**/runs/*")
    run = Run(server, page.url.rpartition("/")[2])
    lead, builder = (page.get_by_role("article", name=name) for name in ("lead", "builder"))

    server.question(run.session("lead"))
    expect(builder).to_contain_text("starts after lead is done")
    lead.get_by_role("button", name="Yes", exact=True).click()
    run.until("builder", lambda found: found["status"] != "pending")
    server.restart()

    server.question(run.session("builder"))
    builder.get_by_role("button", name="Yes, proceed").click()
    run.done("builder")
    server.shows(run.session("lead"), "Handoff from builder: SAY built and seen")
    eventually(lambda: all(each["usage"].get("inputTokens") for each in run.get()["members"]))
    expect(page.get_by_role("table", name="Tokens and cost")).to_contain_text("builder")
    typed = [len(server.entries(run.session(name), "input")) for name in ("lead", "builder")]
    assert typed == [3, 2], "each prompt, answer and handoff once"
    assert len(server.api.get("/api/sessions").json()["sessions"]) == 2

    builder.get_by_role("button", name="Land").click()
    expect(owner.dialog).to_contain_text("2 commits · 2 files")
    owner.press("Merge")
    owner.says("Landed as")
    assert (repository.path / "app.txt").read_text() == "paging\n"
    owner.press("Close")
    owner.press("Stop")
    owner.press("Stop run")
    owner.press("Tidy")
    expect(owner.dialog.get_by_role("listitem")).to_have_count(2)
    assert repository.git("branch", "--list", "crew/*") == ""


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_a_member_in_a_new_repository_is_held_until_that_is_trusted(agent_server, agent):
    server = agent_server()
    repository = Repository(server)
    run = launch(server, member("lead", "SAY under way", agent=agent), repository=repository)
    lead = run.session("lead")
    question = server.question(lead, "Trust this folder?")
    assert "".join(question["subject"].split()) == str(repository.path)
    assert server.answer(lead, question, question["choices"][0]["label"]) == "ok"
    server.becomes(lead, "done", "under way")
