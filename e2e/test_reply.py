"""The reply bar, and images."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, join
from tests.support.waiting import eventually

PNG = b"\x89PNG\r\n\x1a\n" + bytes(100_000)

GIVE_FILE = """(target, [kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], "a.png", { type: "image/png" }));
  target.dispatchEvent(kind === "paste"
    ? new ClipboardEvent(kind, { clipboardData: data, bubbles: true, cancelable: true })
    : new DragEvent(kind, { dataTransfer: data, bubbles: true, cancelable: true }));
}"""


def bar(page):
    return page.get_by_role("region", name="Reply")


def field(page):
    return bar(page).get_by_role("textbox")


def send(page, text):
    field(page).fill(text)
    field(page).press("Enter")


def test_a_question_is_shown_with_its_command_and_answered_once(server, owner):
    session = server.agent()
    owner.open(session)
    size = eventually(lambda: (size := server.size(session)) != (120, 32) and size)
    send(owner.page, "run make <b>test</b>")
    expect(bar(owner.page).locator("code")).to_have_text("make <b>test</b>")
    expect(owner.page).to_have_title(re.compile(r"^\(1\) "))
    expect(owner.page.locator(f"#group-needs-you #row-{session}")).to_be_visible()
    assert server.size(session) == size

    send(owner.page, "yes")
    expect(bar(owner.page).get_by_role("alert")).to_contain_text("Answer it first")
    expect(field(owner.page)).to_have_value("yes")

    bar(owner.page).get_by_role("button", name="No", exact=True).dblclick()
    expect(owner.page).to_have_title(re.compile(r"^[^(]"))
    assert server.did(session, "answer") == [["make <b>test</b>", "No"]]
    assert server.did(session, "prompt") == ["run make <b>test</b>"]


@pytest.mark.full
def test_a_digit_answers_outside_the_terminal_and_with_alt_inside_it(server, owner):
    session = server.agent()
    owner.open(session)
    for command, key in (("make", "Alt+3"), ("ls", "3")):
        server.submit(session, f"run {command}")
        expect(bar(owner.page).locator("code")).to_have_text(command)
        expect(bar(owner.page).get_by_role("button", name="No", exact=True)).to_be_enabled()
        owner.keyboard.press(key)
        expect(bar(owner.page).locator("code")).to_be_hidden()
        owner.page.evaluate("document.activeElement.blur()")
    assert server.did(session, "answer") == [["make", "No"], ["ls", "No"]]


def test_a_phone_answers_and_a_view_link_only_sees_the_question(server, sign_in, new_browser):
    session = server.agent("--trust")
    guest = join(new_browser(), server.link(session)["url"]).page
    expect(bar(guest).get_by_role("button", name="No", exact=True)).to_be_disabled()
    phone = sign_in(server, **PHONE)
    phone.open(session)
    bar(phone.page).get_by_role("button", name="Yes", exact=True).tap()
    expect(bar(guest).get_by_role("button", name="No", exact=True)).to_be_hidden()
    assert server.did(session, "answer") == [[str(server.project), "Yes"]]


@pytest.mark.fault(12)
def test_a_composed_reply_arrives_once_and_its_enter_sends_nothing(server, owner):
    session = server.agent()
    owner.open(session)
    field(owner.page).click()
    owner.compose("nihao", "你好")
    field(owner.page).dispatch_event("keydown", {"key": "Enter", "keyCode": 229})  # as in Safari
    field(owner.page).press("Shift+Enter")
    field(owner.page).press_sequentially("x")
    field(owner.page).press("Enter")
    assert eventually(lambda: server.did(session, "prompt")) == ["你好\nx"]


def test_a_waiting_prompt_says_why_and_can_be_discarded(server, owner):
    session = server.agent()
    server.submit(session, "work")
    owner.open(session)
    send(owner.page, "then this")
    waiting = bar(owner.page).get_by_role("listitem")
    expect(waiting).to_contain_text("waits: the agent is working")
    owner.press("Discard")
    expect(waiting).to_have_count(0)
    assert "Prompt discarded: then this" in server.activity(session)


@pytest.mark.parametrize("gesture", ["paste", "drop"])
def test_an_image_reaches_the_agent_as_a_path(server, owner, gesture):
    session = server.agent()
    target = owner.open(session).element.locator(".xterm-helper-textarea")
    target.evaluate(GIVE_FILE, [gesture, list(b"no image")])
    expect(owner.page.get_by_text("That is not a PNG")).to_be_visible()
    empty = server.screen(session)
    target.evaluate(GIVE_FILE, [gesture, list(PNG)])
    eventually(lambda: server.screen(session) != empty, "the path")
    target.press("Enter")
    assert Path(eventually(lambda: server.did(session, "prompt"))[0]).read_bytes() == PNG
