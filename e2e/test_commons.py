"""The Commons pages."""

import re

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE
from tests.support.commons import Prompt, new_repository
from tests.support.pads import Member

full = pytest.mark.full


@pytest.fixture
def repository(server):
    return new_repository(server)


@pytest.fixture
def lead(server, repository):
    lead = Member(server, repository.path, "lead")
    lead.post("pads", title="Users", text="\n# Plan\n")
    return lead


def region(owner, name):
    return owner.page.get_by_role("region", name=name, exact=True)


def follow(owner, name):
    owner.page.locator("#main").get_by_role("link", name=name, exact=True).first.click()


def test_a_person_and_an_agent_share_a_commons_and_a_pad(server, repository, lead, owner):
    page = owner.go("/commons").page
    page.evaluate("localStorage.setItem('conductor.name', 'Zoë')")
    follow(owner, repository.path.name)
    session = server.shell(cwd=str(repository.path), name="core")
    link = region(owner, "Participants").get_by_role("link", name="core")
    expect(link).to_have_attribute("href", f"/sessions/{session}")
    lead.post("claim", glob="api/**", reason="the routes")
    Member(server, repository.path, conductorSession=session).post("claim", glob="api/users.py")
    expect(region(owner, "Overlaps")).to_contain_text("both claim")
    expect(region(owner, "Claims")).to_contain_text("the routes")

    follow(owner, "Users")
    follow(owner, "Edit")
    text, preview = page.get_by_label("Markdown"), region(owner, "Preview")
    expect(text).to_have_value("\n# Plan\n")
    mine = "# Plan\n\n**Mine** <img src=x onerror=alert(1)>\n"
    text.fill(mine)
    expect(preview.locator("p")).to_have_text("Mine <img src=x onerror=alert(1)>")
    lead.post("pads/1/append", revision=1, text="Theirs\n")
    expect(preview).to_contain_text("lead saved revision 2")
    expect(text).to_be_focused()
    page.keyboard.press("Control+s")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(preview.locator("[data-sign='+']")).to_have_text("+Theirs")
    expect(text).to_have_value(mine)
    assert lead.text() == "\n# Plan\nTheirs\n"

    owner.press("Save mine over it")
    expect(page.locator("#pad-text strong")).to_have_text("Mine")
    assert (lead.text(), lead.get("pads/1")["pad"]["updatedBy"]) == (mine, "Zoë")
    follow(owner, "History")
    expect(page.locator("[data-sign='-']").last).to_have_text("-Theirs")


@full
def test_facts_are_added_pinned_forgotten_and_brought_back(lead, owner):
    page = owner.go(f"{lead.page}?tab=facts").page
    field = page.get_by_label("Fact", exact=True)
    field.fill("Tests need Postgres")
    lead.post("facts", text="Theirs")
    expect(region(owner, "Facts")).to_contain_text("Theirs")
    expect(field).to_be_focused()
    page.get_by_label("Path").fill("db/[")
    owner.press("Add fact")
    expect(page.get_by_role("alert")).to_contain_text("db/[")
    page.get_by_label("Path").fill("db/**")
    page.get_by_label("Tags").fill("tests, db")
    owner.press("Add fact")
    expect(field).to_have_value("")
    fact = lead.get("facts")["facts"][0]
    assert (fact["text"], fact["path"], fact["tags"]) == (
        "Tests need Postgres",
        "db/**",
        ["tests", "db"],
    )

    for pressed in ("true", "false"):
        owner.press("Pin fact 1")
        expect(owner.button("Pin fact 1")).to_have_attribute("aria-pressed", pressed)
    owner.press("Forget fact 2")
    page.get_by_label("Reason").fill("we moved")
    owner.press("Forget")
    expect(region(owner, "Facts")).to_contain_text("we moved")
    assert [fact["id"] for fact in lead.get("facts")["facts"]] == [1]
    owner.press("Bring back")
    expect(owner.button("Pin fact 2")).to_be_visible()
    page.get_by_label("Find", exact=True).fill("postgres")
    page.keyboard.press("Enter")
    expect(region(owner, "Facts").get_by_role("listitem")).to_have_count(1)


@full
def test_a_pad_is_made_renamed_put_away_and_brought_back(lead, owner):
    page = owner.go(lead.page).page
    owner.press("New scratchpad")
    page.get_by_label("Title").fill("Notes")
    owner.press("Create")
    page.get_by_label("Markdown").fill("First")
    page.get_by_label("Reason").fill("a start")
    owner.press("Save")
    expect(page.locator("#pad-text")).to_have_text("First")
    lead.post("pads/2/use")
    lead.post("pads/2/append", revision=2, text="second")
    expect(page.locator("#pad-text")).to_have_text("First second")
    expect(page.locator("#pad-company")).to_contain_text("lead")

    def choose(name):
        owner.press("More for this scratchpad")
        owner.press(name)

    choose("Archive")
    owner.says("in use by lead")
    lead.post("done")
    choose("Rename…")
    page.get_by_label("Title").fill("Minutes")
    owner.press("Rename")
    expect(page.locator("#commons-header h1")).to_have_text("Minutes")
    choose("Archive")
    expect(owner.button("Restore")).to_be_visible()
    choose("Move to the trash…")
    page.get_by_label("Reason").fill("a slip")
    owner.press("Move to the trash")
    owner.press("Recover")
    owner.press("Restore")
    follow(owner, "History")
    revisions = page.get_by_role("navigation", name="Revisions").get_by_role("link")
    expect(revisions).to_have_count(8)
    revisions.filter(has_text="rename").click()
    expect(page.locator("#main")).to_contain_text("from “Notes” to “Minutes”")
    revisions.filter(has_text="a start").click()
    expect(page.locator("article")).to_have_text("First")


@full
def test_a_draft_outlives_its_page_until_it_is_discarded(lead, owner):
    page = owner.go(f"{lead.page}/pads/1?tab=edit").page
    page.get_by_label("Markdown").fill("Half a thought")
    owner.go("/yard")
    lead.post("pads/1/replace", revision=1, text="Theirs")
    owner.go(f"{lead.page}/pads/1?tab=edit")
    expect(page.get_by_label("Markdown")).to_have_value("Half a thought")
    expect(region(owner, "Preview")).to_contain_text("lead saved revision 2")
    page.once("dialog", lambda dialog: dialog.accept())
    owner.press("Discard")
    expect(page.locator("#pad-text")).to_have_text("Theirs")
    follow(owner, "Edit")
    expect(page.get_by_label("Markdown")).to_have_value("Theirs")


@full
def test_a_full_pad_is_saved_from_the_page_and_a_larger_one_keeps_its_text(lead, owner):
    page = owner.go(f"{lead.page}/pads/1?tab=edit").page
    whole, field = ('é"' * 33 + "\n") * 10_000, page.get_by_label("Markdown")
    put = "(field, text) => { field.value = text; field.dispatchEvent(new Event('input')) }"
    field.evaluate(put, f"{whole}x")
    owner.press("Save")
    expect(page.get_by_role("alert")).to_contain_text("1,000,000 bytes")
    assert field.input_value() == f"{whole}x"
    field.evaluate(put, whole)
    owner.press("Save")
    expect(page.locator("#pad-text .unrendered")).to_be_attached()
    assert lead.text() == whole


@full
def test_it_is_reached_by_its_key_the_palette_and_a_phones_menu(server, repository, lead, sign_in):
    owner = sign_in(server).go("/yard")
    owner.keyboard.type("gm")
    expect(owner.page).to_have_url(re.compile("/commons$"))
    owner.keyboard.press("Control+k")
    owner.keyboard.type(repository.path.name)
    owner.page.get_by_role("option").filter(has_text=repository.path.name).first.click()
    expect(owner.page).to_have_url(server.url + lead.page)
    phone = sign_in(server, **PHONE).go("/yard")
    phone.press("More")
    phone.page.get_by_role("menuitem", name="Commons").click()
    expect(phone.page.get_by_role("link", name=repository.path.name)).to_be_visible()


@full
def test_an_open_page_is_told_that_its_commons_is_disabled_or_purged(
    server, repository, lead, owner
):
    page = owner.go(lead.page).page
    where = {"cwd": str(repository.path)}
    server.api.patch("/api/commons/repository", params=where, json={"disabled": True})
    owner.press("Enable")
    expect(owner.button("New scratchpad")).to_be_visible()
    server.api.delete("/api/commons/repository", params=where)
    expect(page.get_by_role("heading", level=1)).to_have_text("This commons has been purged")
    assert lead.get("pads", state="all")["pads"] == []


@full
def test_the_command_signs_a_browser_in_on_the_scratchpads(server, repository, lead, new_browser):
    page = new_browser().new_page()
    page.goto(Prompt(server, repository.path).says("scratchpads", "--no-open").strip())
    expect(page.get_by_role("region", name="Scratchpads")).to_contain_text("Users")
    expect(page).to_have_url(f"{server.url}{lead.page}?tab=scratchpads")


@full
def test_more_overlaps_than_are_listed_are_not_miscounted(server, repository, lead, owner):
    for number in range(21):
        Member(server, repository.path, f"agent{number}").post("claim", glob="api/**")
    row = owner.go("/commons").page.get_by_role("listitem").filter(has_text=repository.path.name)
    expect(row).to_contain_text("over 200 overlaps")
    expect(region(owner.go(lead.page), "Overlaps")).to_contain_text("Overlaps · over 200")
