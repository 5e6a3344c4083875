"""The Events page, badges and notifications."""

import pytest
from playwright.sync_api import expect

from tests.support.councils import YES, Council
from tests.support.crews import Repository
from tests.support.waiting import eventually

# A headless browser shows no notifications, so this one writes them down.
NOTEBOOK = """
  window.shown = [];
  window.Notification = class {
    static permission = "granted";
    static async requestPermission() {}
    constructor(title, { body }) { shown.push(`${title} | ${body}`); }
  };
"""


def test_the_feed_is_live_and_links_only_to_the_web(new_server, sign_in):
    owner = sign_in(server := new_server().start())
    feed = owner.go("/events").page.get_by_role("region", name="Feed")
    expect(feed).to_contain_text("No events yet")
    session = server.sh("sleep 99")
    for url in ("https://example.com/pull/7", "javascript:alert(1)"):
        server.notify(session, "--event", "artifact", "--url", url, "--message", "<i>PR</i>")
    for _ in range(2):
        server.notify(session, "--event", "file", "--op", "edit", "--path", "<b>.py")
    server.notify(session, "--state", "needs_input", "--message", "Merge it?")

    expect(feed.get_by_role("listitem")).to_contain_text(["Merge it?", "javascript:", "<i>PR</i>"])
    expect(feed.locator("[data-event=file]")).to_contain_text("Edited <b>.py")  # and only once
    expect(feed.get_by_role("link", name="Open")).to_have_attribute(
        "href", "https://example.com/pull/7"
    )
    expect(owner.page.locator("#feed-chart rect")).not_to_have_count(0)
    feed.get_by_role("link", name="Answer").click()
    expect(owner.page.get_by_role("region", name="Reply")).to_contain_text("Merge it?")
    expect(owner.page.locator("#activity")).to_contain_text("Stub Edited <b>.py · reported")


def test_routes_are_kept_in_the_browser_and_obeyed(server, owner):
    session = server.sh("sleep 99")
    owner.go("/events?tab=routing")
    owner.page.get_by_label("Progress: Badge").check()
    owner.page.get_by_label("Handoff: Feed").uncheck()
    feed = owner.go("/events").page.get_by_role("region", name="Feed")
    server.notify(session, "--event", "handoff", "--message", "over to you")
    server.notify(session, "--event", "progress", "--message", "4/7")

    expect(feed.get_by_text("4/7")).to_be_visible()
    expect(feed.get_by_text("over to you")).to_be_hidden()
    badge = owner.page.locator(f"#row-{session} event-badge")
    expect(badge).to_have_text("progress")
    owner.page.locator(f"#row-{session} a").click()
    expect(badge).to_be_empty()


def test_a_question_raises_a_notification_and_progress_none(server, owner):
    session = server.sh("sleep 99", name="api")
    owner.page.context.add_init_script(NOTEBOOK)
    owner.go("/yard").press("Alerts")
    owner.page.locator("#alerts [name=notifications]").check()
    tabs = owner.page, owner.another_tab().go("/events").page
    server.notify(session, "--event", "progress")
    server.notify(session, "--state", "needs_input", "--message", "Merge it?")
    for tab in tabs:
        expect(tab.locator(f"#group-needs-you #row-{session}")).to_be_visible()
    shown = eventually(lambda: [line for tab in tabs for line in tab.evaluate("shown")])
    assert set(shown) == {"api: needs input | Merge it?"}


@pytest.mark.full
def test_hooks_are_installed_from_the_page(new_server, sign_in):
    server = new_server().start()
    page = sign_in(server).go("/events?tab=integrations").page
    expect(page.locator("#integration-dsh pre")).to_be_visible()
    page.locator("#integration-cursor").get_by_role("button", name="Install").click()
    expect(page.locator("#integration-cursor")).to_contain_text("Wrote ~/.cursor/hooks.json")
    assert "notify --hook cursor:stop" in (server.home / ".cursor/hooks.json").read_text()


@pytest.mark.full
def test_a_council_notifies_once_at_its_end_and_has_a_badge_until_it_is_opened(server, owner):
    page = owner.page
    page.add_init_script(NOTEBOOK + "localStorage['conductor.alerts.notifications'] = 'on';")
    council = Council(server, Repository(server), a=[f"wait_for go; {YES}"], b=[YES]).start()
    owner.go("/yard").tile(council.councillor("a")["sessionId"]).state("live")
    council.release("go")
    badges = page.locator(f"#row-{council.id} event-badge")
    expect(badges).to_have_text(["council ended", "", ""])
    assert eventually(lambda: page.evaluate("shown")) == [
        "Do the work: council ended | The council has reached consensus."
    ]
    badges.first.click()
    page.wait_for_url(f"**/councils/{council.id}")
    expect(badges).to_have_text(["", "", ""])
