"""The Roundhouse. Its interval is five minutes here, so only the test's clock ever turns it."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, Terminal, received, recorder
from tests.support.crews import report
from tests.support.waiting import eventually

PROPERTIES = Path(__file__).parents[1] / "tests/support/rotation.js"


class Roundhouse:
    def __init__(self, person):
        self.page = person.page
        self.page.context.add_init_script("localStorage['conductor.turnSeconds'] ??= 300")
        self.footer = self.page.locator("round-house > footer")
        self.terminal = Terminal(self.page.locator("session-terminal:not([inert])"))
        person.go("/carousel")

    def is_on(self, name, says=""):
        expect(self.page.get_by_role("heading", level=2)).to_have_text(name)
        expect(self.page.locator(".frame[aria-current] strong")).to_have_text(name)
        expect(self.footer).to_contain_text(says)

    def wait(self, minutes):
        self.page.clock.fast_forward(minutes * 60_000)

    def frame(self, name):
        return self.page.locator(".frame", has_text=name)


@pytest.mark.full
def test_it_turns_by_itself_but_never_away_from_a_person(server, owner):
    page, keys = owner.page, owner.keyboard
    page.clock.install()
    house = Roundhouse(owner)
    expect(page.get_by_role("heading", name="Nothing is running")).to_be_visible()
    first = recorder(server, name="first")
    house.is_on("first", "The only session")
    second, third = server.agent(name="second"), server.sh("read x", name="third")
    house.is_on("first", "Next: second")
    history = page.evaluate("history.length")
    expect(page.locator(f"#terminal-{second}")).to_have_attribute("data-state", "live")

    house.wait(5)
    house.is_on("second", "Next: third")
    house.terminal.element.hover()
    house.wait(5)
    house.is_on("second", "Paused under the pointer")
    house.terminal.element.locator(".reply textarea").fill("half a thou")
    owner.mouse.move(0, 0)
    house.wait(5)
    house.is_on("second", "Paused while you type")

    house.frame("first").click()
    house.terminal.shows("READY").element.click()
    keys.type("p.")
    assert received(server, first, ".") == b"p"
    keys.press("Alt+ArrowLeft")
    house.is_on("third")
    expect(house.terminal.element.locator(".xterm-helper-textarea")).to_be_focused()
    owner.mouse.move(0, 0)
    keys.press("Alt+p")
    house.is_on("third", "Turns in")
    keys.press("ArrowRight")
    house.is_on("first")
    keys.press("ArrowRight")
    expect(house.terminal.element.locator(".reply textarea")).to_have_value("half a thou")

    keys.press("p")
    house.wait(5)
    house.is_on("second", "Paused")
    server.api.delete(f"/api/sessions/{second}")
    house.is_on("third", "Next: first")
    assert {server.size(session) for session in (first, third)} == {(120, 32)}
    assert page.evaluate("history.length") == history

    page.get_by_label("Interval").select_option("2 min")
    page.get_by_label("Auto-rotate").uncheck()
    page.reload()
    house.is_on("first", "Paused")
    keys.press("p")
    house.wait(5)
    house.is_on("first", "Auto-rotate is off")
    expect(page.get_by_label("Interval")).to_have_value("120")
    house.terminal.element.get_by_text("Fit to my window").click()
    eventually(lambda: server.size(first) != (120, 32))


@pytest.mark.full
def test_it_follows_what_is_routed_to_it(server, owner):
    calm, asker, giver = (server.agent(name=name) for name in ("calm", "asker", "giver"))
    page, house = owner.page, Roundhouse(owner)
    house.is_on("calm")
    page.evaluate("localStorage['conductor.lastEvent'] = 1e9")  # another tab has claimed them all
    report(server, asker, event="artifact", message="Not routed")
    report(server, giver, event="handoff", message="Over to you")
    house.is_on("giver", "Turns in")

    house.terminal.shows("Stub agent").element.click()
    server.submit(asker, "run make")
    house.is_on("giver", "Next: asker")
    owner.keyboard.press("Alt+p")
    house.is_on("asker", "Holding")
    owner.mouse.move(0, 0)
    expect(house.footer).to_contain_text(re.compile(r"for (600|5\d\d) s"))
    page.evaluate("localStorage.removeItem('conductor.lastEvent')")
    report(server, calm, event="handoff", message="While it holds")
    expect(page.locator(f"#caption-{calm}")).to_contain_text("handoff")
    house.is_on("asker")
    owner.press("Holding")
    expect(owner.button("Holding")).to_be_hidden()

    def answered():  # a key that comes too soon after a turn does nothing
        owner.keyboard.press("3")
        return server.did(asker, "answer")

    assert eventually(answered) == [["make", "No"]]

    page.get_by_label("Follow").uncheck()
    server.submit(calm, "run ls")
    expect(house.frame("calm")).to_contain_text("needs input")
    house.is_on("asker", "Next: giver")


@pytest.mark.full
def test_a_digit_just_after_a_turn_answers_nothing(server, owner):
    server.agent(name="calm")
    asker, page = server.agent(name="asker"), owner.page
    page.context.add_init_script("localStorage['conductor.follows'] = 'off'")
    page.clock.install()
    house = Roundhouse(owner)
    server.submit(asker, "run make")
    expect(page.locator(f"#terminal-{asker} [data-part=choices] button").first).to_be_enabled()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 2"))
    owner.keyboard.press("ArrowRight")
    house.is_on("asker")
    page.clock.run_for(350)
    owner.keyboard.press("1")
    page.clock.run_for(100)
    owner.keyboard.press("3")
    assert eventually(lambda: server.did(asker, "answer")) == [["make", "No"]]


@pytest.mark.full
def test_the_routing_tab_changes_what_it_follows(server, owner):
    _, maker, other = (server.agent(name=name) for name in ("calm", "maker", "other"))
    page = owner.go("/events?tab=routing").page
    for event, on in (("artifact", True), ("handoff", False), ("needs_input", False)):
        page.locator(f"[data-route='{event} jump']").set_checked(on)
    house = Roundhouse(owner)
    house.is_on("calm")
    expect(house.terminal.element).to_have_attribute("data-state", "live")
    report(server, maker, event="artifact", message="A report")
    house.is_on("maker", "Turns in")
    report(server, other, event="handoff", message="Over to you")
    server.submit(other, "run make")
    expect(house.frame("other")).to_contain_text("needs input")
    house.is_on("maker", "Turns in")


@pytest.mark.full
def test_a_phone_that_wants_less_motion_turns_by_hand(server, sign_in):
    for name in ("first", "second"):
        server.sh(f"echo {name}; read x", name=name)
    house = Roundhouse(sign_in(server, reduced_motion="reduce", **PHONE))
    house.is_on("first", "Auto-rotate is off")
    house.frame("second").tap()
    house.is_on("second")
    house.terminal.state("live").element.get_by_role("button", name="esc", exact=True).tap()
    house.is_on("second", "Paused while you type")
    assert house.page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_rotation_keeps_its_rules_whatever_happens(server, new_browser):
    page = new_browser().new_page()
    page.goto(f"{server.url}/sign-in")
    checked = page.evaluate(PROPERTIES.read_text(), 200)
    assert isinstance(checked, dict), checked
    assert min(checked.values()) > 100, checked


@pytest.mark.full
def test_a_screen_too_tall_for_the_window_is_shown_readably(server, sign_in):
    session = server.agent(cols=105, rows=50)
    house = Roundhouse(sign_in(server, viewport={"width": 1280, "height": 650}))
    reading = house.terminal.element.locator(".reading")
    expect(reading).to_be_visible()
    house.terminal.shows("Stub agent").element.click()
    house.terminal.prompt("hello")
    eventually(lambda: server.did(session, "prompt") == ["hello"])
    house.page.set_viewport_size({"width": 1440, "height": 1300})
    expect(reading).to_be_hidden()
    assert server.size(session) == (105, 50)
