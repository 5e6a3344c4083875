"""The palette, the shortcuts that every page has, and renaming."""

import re

import pytest
from playwright.sync_api import expect

from e2e.workbench import received, recorder
from tests.support.crews import launch, member


def test_the_palette_leads_to_sessions_runs_pages_and_actions(server, owner):
    page, keys = owner.page, owner.keyboard
    typist, asker = recorder(server, name="docs-sweep"), server.agent(name="<b>review")
    run = launch(server, member("lead", manual=True))
    server.submit(asker, "run make")
    server.question(asker)
    palette = page.get_by_role("dialog", name="Command palette")
    options = palette.get_by_role("option")

    owner.go("/agents")
    keys.press("Control+k")
    expect(options.first).to_have_text(re.compile(r"<b>review\s+needs you"))
    keys.type("nothing like it")
    expect(palette).to_contain_text("Nothing matches")
    keys.press("Escape")
    keys.press("Control+k")
    keys.type("dcswp\n")
    page.wait_for_url(f"**/sessions/{typist}")
    owner.terminal.state("live")

    keys.press("Control+k")
    keys.press("Control+Alt+k")
    keys.type("rename\n")
    expect(owner.dialog.get_by_label("Name")).to_be_focused()
    keys.type(" \n")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("at least one")
    keys.type("guide\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("guide")
    expect(page).to_have_title("(1) guide · Conductor")
    expect(page.locator(".xterm textarea")).to_be_focused()
    keys.type(".")
    assert received(server, typist, ".") == b"\x0b"

    keys.press("Control+Shift+K")
    keys.type("team")
    expect(options.nth(1)).to_contain_text("Crew")
    for key in ("ArrowDown", "ArrowUp", "Enter"):
        keys.press(key)
    page.wait_for_url(f"**/runs/{run.id}")
    keys.press("Control+k")
    keys.type("light\n")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")
    keys.press("Control+k")
    keys.type("collapse\n")
    expect(page.locator("html")).to_have_attribute("data-sidebar", "rail")
    keys.press("Control+k")
    options.filter(has_text="Routing").click()
    expect(page.get_by_role("switch").or_(page.get_by_role("checkbox")).first).to_be_visible()


@pytest.mark.full
@pytest.mark.parametrize("path", ["/crews/new", "/sessions"])
def test_fullscreen_has_its_key_on_the_side_pages_too(owner, path):
    page = owner.go(path).page
    page.evaluate("document.activeElement.blur()")
    owner.keyboard.press("f")
    page.wait_for_function("() => document.fullscreenElement")


@pytest.mark.full
def test_the_palette_keeps_a_choice_that_was_made_before_its_list_came(server, owner):
    page, keys, held = owner.page, owner.keyboard, []
    server.shell()
    page.route("**/palette", lambda route: held.append(route))
    owner.go("/events")
    with page.expect_request("**/palette"):
        keys.press("Control+k")
    keys.type("page")
    keys.press("ArrowDown")
    expect(page.get_by_role("option", selected=True)).to_contain_text("Roundhouse")
    keys.press("Enter")
    held[0].continue_()
    page.wait_for_url("**/roundhouse")


@pytest.mark.full
def test_each_page_has_a_key_and_lists_its_own(server, owner):
    page, keys = owner.page, owner.keyboard
    session = recorder(server)
    scripts = (
        "performance.getEntriesByType('resource').filter((r) => /\\.m?js$/.test(r.name)).length"
    )
    loaded = owner.go("/agents").page.evaluate(scripts)
    pages = {"gr": "roundhouse", "gc": "crews", "ge": "events", "ga": "agents", "gs": "settings"}
    pages |= {"gu": "usage", "go": "councils"}
    for pressed, name in (pages | {"y": "yard"}).items():
        keys.type(pressed)
        expect(page.locator(f"main.{name}-page")).to_be_visible()
    assert page.evaluate(scripts) == loaded
    keys.type("?")
    expect(owner.dialog.get_by_role("heading", name="The Yard")).to_be_visible()
    expect(owner.dialog.get_by_role("heading", name="The editor")).to_be_hidden()

    owner.open(session)
    keys.type("nf/?")
    keys.press("Alt+f")
    page.wait_for_function("() => document.fullscreenElement")
    keys.press("Alt+f")
    page.wait_for_function("() => !document.fullscreenElement")
    for chord, shown in (("Alt+?", "The editor"), ("Alt+n", "Launch")):
        keys.press(chord)
        expect(owner.dialog.get_by_role("heading", name=shown)).to_be_visible()
        keys.press("Escape")
        expect(page.locator(".xterm textarea")).to_be_focused()
    keys.type(".")
    assert received(server, session, ".") == b"nf/?"
    keys.press("Alt+/")
    keys.type("fy")
    expect(page.get_by_label("Filter sessions")).to_have_value("fy")


def test_a_name_and_all_that_is_typed_outlast_the_server(new_server, sign_in):
    server = new_server().start()
    session, owner = server.agent(), sign_in(server)
    server.api.patch(f"/api/sessions/{session}", json={"name": "kept"}).raise_for_status()
    page = owner.open(session).page
    page.get_by_role("tab", name="Chat").click()
    fields = [page.get_by_role("textbox", name=name, exact=True) for name in ("Reply", "Message")]
    for field in fields:
        field.fill("half a thought")
    owner.press("Launch agent")
    fields.append(owner.dialog.get_by_label("Name"))
    fields[-1].fill("half a thought")

    server.kill()
    expect(page.get_by_text("The server is away")).to_be_visible()
    owner.press("Launch")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("cannot be reached")
    server.start()
    expect(page.get_by_text("The server is away")).to_be_hidden()
    owner.terminal.state("live")
    for field in fields:
        expect(field).to_have_value("half a thought")
    assert server.session(session)["name"] == "kept"
