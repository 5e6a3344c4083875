"""Chat beside a terminal and beside a run."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, Workbench, join
from tests.support.crews import launch, member
from tests.support.waiting import eventually


def say(person, text, how=None):
    person.page.get_by_label("Message", exact=True).fill(text)
    person.press(how) if how else person.keyboard.press("Enter")


def thread(person):
    return person.page.get_by_role("log", name="Messages")


def test_a_guest_writes_the_owner_is_told_and_the_agent_is_asked_and_answered(
    server, owner, new_browser
):
    session = server.agent()
    owner.go("/yard")
    guest = Workbench(join(new_browser(**PHONE), server.link(session)["url"]).page, server)
    guest.press("Chat")
    expect(guest.page.get_by_text("You are view only")).to_be_visible()
    expect(guest.button("To agent")).to_be_hidden()
    say(guest, "run <b>make</b> https://example.org/a. (http://a.test/b) (http://a.test/c_(d)).")
    say(guest, "please")
    unread = owner.page.locator(f"#row-{session} chat-count")
    expect(unread).to_have_text("2")

    owner.open(session)
    expect(owner.page.locator("#chat-button")).to_contain_text("2")
    owner.page.locator("#chat-button").click()
    expect(unread).to_be_hidden()
    links = thread(owner).get_by_role("link")
    expect(links).to_have_text(["https://example.org/a", "http://a.test/b", "http://a.test/c_(d)"])
    expect(links.first).to_have_attribute("href", "https://example.org/a")
    first = thread(owner).get_by_role("listitem").filter(has_text="<b>make</b>").first
    first.hover()
    first.get_by_role("button", name="Send to agent").click()
    expect(thread(guest)).to_contain_text("Sent to agent by")
    expect(thread(guest).get_by_role("button", name="No", exact=True)).to_be_disabled()
    thread(owner).get_by_role("button", name="No", exact=True).click()
    expect(thread(guest)).to_contain_text("Answered by")
    say(owner, "thanks", "To agent")
    eventually(lambda: server.did(session, "prompt")[1:] == ["thanks"])
    owner.page.reload()
    expect(thread(owner)).to_contain_text("thanks")
    expect(unread).to_be_hidden()


@pytest.mark.full
def test_a_runs_chat_says_whom_one_looks_at_and_sends_to_a_member(server, owner):
    run = launch(server, member("core"), member("review"))
    page = owner.go(f"/runs/{run.id}").page
    page.get_by_role("article", name="review").locator("session-terminal").click()
    owner.press("Chat")
    page.get_by_label("Where it goes").select_option(label="Also send to core")
    say(owner, "look at this")
    expect(thread(owner)).to_contain_text("on review")
    expect(thread(owner)).to_contain_text("Sent to core by")
    eventually(lambda: run.prompts("core") == ["look at this"])
    run.post("stop")
    page.reload()
    expect(thread(owner)).to_contain_text("look at this")
    expect(page.get_by_text("This chat has ended")).to_be_visible()


@pytest.mark.full
def test_a_guest_arrives_to_the_chat_and_its_button_folds_it_away(server, new_browser):
    guest = Workbench(join(new_browser(), server.link(server.agent())["url"]).page, server)
    expect(guest.page.get_by_text("You are view only")).to_be_visible()
    guest.press("Chat")
    expect(guest.page.get_by_role("complementary")).to_be_hidden()
