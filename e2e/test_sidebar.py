"""The session list, its rail, its menus, and the phone's list."""

import re
import socket

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, join
from tests.support import crews
from tests.support.server import STUB_AGENT
from tests.support.waiting import eventually

ARMED = ".asking [name=choice]:not([aria-disabled])"

# Presses a row's first choice in the very update that moves or replaces it.
PRESS_WHEN_DISTURBED = """(id) => {
  const choice = () => document.querySelector(`#row-${id} [name=choice]`);
  const [first, top] = [choice(), choice().getBoundingClientRect().top];
  window.pressed = false;
  document.addEventListener("htmx:after:swap", () => {
    if (window.pressed || !choice()) return;
    if (choice() === first && first.getBoundingClientRect().top === top) return;
    choice().click();
    window.pressed = true;
  });
}"""


def item(owner, session):
    return owner.page.locator(f"#row-{session}")


def row(owner, session):
    return item(owner, session).locator(".row").first


def section(owner, name):
    return owner.page.locator(f"#group-{name}")


def names(locator):
    return locator.locator(".row strong:visible")


def menu_items(owner):
    return owner.page.get_by_role("menuitem")


def pick(owner, name):
    owner.page.get_by_role("menuitem", name=name, exact=True).click()


def ask(server, session, message, *choices):
    crews.report(server, session, state="needs_input", message=message, choices=choices or None)
    server.becomes(session, "needs_input", message)


def answerers(server, session):
    return [entry["by"] for entry in server.entries(session, "input") if "questionId" in entry]


def test_a_run_is_one_block_and_the_keyboard_does_everything(server, owner):
    solo = server.shell(name="solo")
    run = crews.launch(server, *map(crews.member, ("lead", "core", "review")), name="users api")
    lead, core, review = map(run.session, ("lead", "core", "review"))
    page, keys = owner.go("/events").page, owner.keyboard
    expect(names(section(owner, "running"))).to_have_text(
        ["solo", "users api", "lead", "core", "review"]
    )
    server.api.delete(f"/api/sessions/{lead}")
    server.submit(review, "run pytest -x")
    expect(names(section(owner, "needs-you"))).to_have_text(["users api", "review", "core", "lead"])
    expect(item(owner, review).locator("code")).to_have_text("pytest -x")
    expect(
        item(owner, lead).get_by_role("button", name=re.compile("Resume|Relaunch"))
    ).to_be_visible()

    keys.press("/")
    keys.press("ArrowDown")
    expect(row(owner, run.id)).to_be_focused()
    for key, session in [("j", review), ("ArrowDown", core), ("k", review)]:
        keys.press(key)
        expect(row(owner, session)).to_be_focused()
    expect(page.locator(ARMED)).to_have_count(3)
    keys.press("3")
    expect(section(owner, "needs-you")).to_have_count(0)
    assert server.did(review, "answer") == [["pytest -x", "No"]]
    expect(row(owner, review)).to_be_focused()

    keys.press("r")
    expect(row(owner, run.id)).to_have_attribute("aria-current", "page")
    keys.press("ArrowUp")
    keys.press("s")
    expect(owner.dialog).to_contain_text("Share core")
    keys.press("Escape")
    expect(row(owner, core)).to_be_focused()
    keys.press("g")
    keys.press("e")
    page.wait_for_url("**/events")

    keys.press("x")
    expect(item(owner, core)).to_contain_text(
        "Stop core? Its terminal closes.", use_inner_text=True
    )
    keys.press("Escape")
    expect(item(owner, core).locator("form")).to_have_count(0)
    keys.press("k")
    keys.press("x")
    assert server.session(core)["status"] == "running"
    keys.press("Enter")
    expect(section(owner, "exited").locator("summary")).to_have_text("Exited · 3 users api")
    expect(row(owner, run.id)).to_be_hidden()
    expect(row(owner, solo)).to_be_focused()
    keys.press("Escape")
    expect(page.locator("#rows :focus")).to_have_count(0)
    row(owner, solo).press("Enter")
    owner.terminal.shows("$")
    expect(row(owner.go(f"/runs/{run.id}"), run.id)).to_be_in_viewport()


def test_an_answer_reaches_only_the_question_that_it_was_meant_for(server, owner):
    first, second = server.agent(name="first"), server.agent(name="second")
    ask(server, second, "Deploy?", "Go", "Wait")
    page = owner.go("/events").page
    sent = []
    page.on("request", lambda request: "/api/sessions/" in request.url and sent.append(request.url))
    for session, *question in [(second, "Drop the table?", "Drop", "Keep"), (first, "Which db?")]:
        expect(page.locator(ARMED)).to_have_count(2)
        page.evaluate(PRESS_WHEN_DISTURBED, second)
        ask(server, session, *question)
        eventually(lambda: page.evaluate("window.pressed"), "the press")

    field = page.get_by_label("Answer first")
    field.fill("Post")
    field.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    crews.report(server, first, state="done")
    expect(section(owner, "running").locator(f"#row-{first}")).to_be_visible()
    owner.keyboard.type("gres")
    assert sent == []
    field.press("Enter")
    expect(item(owner, first).get_by_role("alert")).to_contain_text("That question is gone")
    expect(field).to_have_value("Postgres")

    ask(server, first, "Which db, again?")
    expect(item(owner, first)).to_contain_text("again")
    expect(field).to_be_enabled()
    owner.keyboard.press("Enter")
    assert eventually(lambda: server.did(first, "prompt")) == ["Postgres"]
    expect(field).to_be_hidden()
    expect(row(owner, first)).to_be_focused()
    item(owner, second).get_by_role("button", name="Keep").dblclick()
    assert eventually(lambda: server.did(second, "prompt")) == ["Keep"]


def test_a_folded_section_is_folded_before_the_pages_modules_have_come(server, owner):
    server.shell()
    owner.page.add_init_script(
        """localStorage["conductor.sidebar.folds"] = '{"group-running":[]}'"""
    )
    owner.page.route("**/shell.js", lambda route: route.fulfill(content_type="text/javascript"))
    owner.go("/settings")
    assert section(owner, "running").get_attribute("open") is None


@pytest.mark.full
def test_the_pointer_folds_shares_stops_and_resizes(server, owner):
    asker, other = server.agent(name="asker"), server.shell(name="other")
    ask(server, asker, "Ready?")
    page = owner.go("/events").page
    for name in ("needs-you", "running"):
        section(owner, name).locator("summary").click()
    page.get_by_role("separator", name="Sidebar width").hover()
    owner.mouse.down()
    owner.mouse.move(350, 300)
    owner.mouse.up()
    page.reload()
    assert page.locator("#sidebar").bounding_box()["width"] == 350
    page.get_by_role("separator", name="Sidebar width").press("ArrowLeft")
    assert page.evaluate("localStorage['conductor.sidebar.size']") == "334"
    expect(section(owner, "running").locator("summary small")).to_have_text("other")
    expect(names(page)).to_have_count(0)
    page.get_by_label("Filter sessions").fill("oth")
    expect(names(page)).to_have_text(["other"])
    owner.keyboard.press("Escape")
    expect(names(page)).to_have_count(0)
    ask(server, asker, "And now?")
    expect(names(page)).to_have_text(["asker"])

    section(owner, "running").locator("summary").click()
    row(owner, other).click(button="right")
    expect(menu_items(owner)).to_contain_text(["Open", "Share…", "the Yard", "Rename…", "Stop…"])
    pick(owner, "Rename…")
    expect(owner.dialog.get_by_role("textbox")).to_have_value("other")
    owner.keyboard.press("Escape")
    row(owner, asker).hover()
    owner.press("Share asker")
    expect(owner.dialog).to_contain_text("Share asker")
    owner.press("Close")
    row(owner, other).hover()
    owner.press("More for other")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        owner.keyboard.press(key)
    page.wait_for_url(f"**/yard?focus={other}")
    row(owner, other).hover()
    owner.press("Stop other")
    ask(server, other, "Moving?")
    section(owner, "needs-you").locator(f"#row-{other}").get_by_role(
        "button", name="Stop", exact=True
    ).click()
    assert server.ended(other)["status"] == "stopped"


@pytest.mark.full
def test_the_rail_says_it_all_in_corners_and_tooltips(server, owner):
    gone, busy = server.sh("exit 0", name="gone"), server.shell(name="busy")
    run = crews.launch(server, crews.member("core"), crews.member("review", "run ls"), name="api")
    review = run.session("review")
    owner.open(busy)
    page, keys, tip = owner.page, owner.keyboard, owner.page.get_by_role("tooltip")
    keys.press("Control+b")
    owner.terminal.shows("^B")
    for mode in ("rail", "full"):
        keys.press("Control+Alt+b")
        expect(page.locator("html")).to_have_attribute("data-sidebar", mode)
    page.get_by_role("link", name="Events").click()
    page.wait_for_url("**/events")
    expect(page.locator(ARMED)).to_have_count(3)
    keys.press("Control+b")
    page.route("**/shell.js", lambda route: route.abort(), times=1)
    page.reload()
    assert page.locator("#sidebar").bounding_box()["width"] < 60  # with no module loaded
    page.evaluate("localStorage['conductor.sidebar.mode'] = 'hidden'")  # an older name for it
    page.reload()

    row(owner, run.id).hover()
    expect(tip).to_have_text(re.compile(r"api · run started .+ · review needs you · core idle"))
    row(owner, review).press("1")
    crews.report(server, busy, event="artifact", message="A report")
    expect(row(owner, busy).locator(".row-news")).to_have_text("1")
    row(owner, busy).hover()
    expect(tip).to_have_text(re.compile(r"busy · running · Stub · server · .+ · new: artifact"))
    expect(owner.button("1 needs you")).to_be_visible()
    expect(owner.button("1 has new events")).to_be_visible()
    assert server.did(review, "answer") == []

    expect(row(owner, gone)).to_be_hidden()
    owner.press("1 exited")
    expect(row(owner, gone)).to_be_visible()
    owner.press("Collapse the sidebar")
    expect(owner.button("Expand the sidebar")).to_be_focused()
    keys.press("/")
    expect(page.get_by_label("Filter sessions")).to_be_focused()
    assert page.evaluate("localStorage['conductor.sidebar.mode']") == "full"


@pytest.mark.full
def test_your_name_is_the_one_that_others_see(server, owner, new_browser):
    session = server.agent("--trust")
    owner.open(session)
    guest = join(new_browser(), server.link(session)["url"]).page
    owner.press("Your menu")
    pick(owner, "Your name…")
    owner.dialog.get_by_role("textbox").fill("Zoë 李")
    owner.press("Save")
    expect(owner.button("Your menu")).to_have_text("Z李")
    expect(guest.locator("[data-part=sizer]")).to_contain_text("Zoë 李")
    expect(owner.page.locator("people-list")).to_contain_text("Zoë 李 (you)")
    item(owner, session).get_by_role("button", name="Yes", exact=True).click()
    assert eventually(lambda: answerers(server, session)) == ["Zoë 李"]
    owner.press("Launch agent")
    owner.dialog.get_by_label("First prompt").fill("hello")
    owner.press("Launch")
    owner.page.wait_for_url(lambda url: session not in url)
    launched = owner.page.url.rpartition("/")[2]
    assert eventually(lambda: server.entries(launched, "input"))[0]["by"] == "Zoë 李"

    owner.press("Your menu")
    pick(owner, "Toggle theme")
    expect(owner.page.locator("html")).to_have_attribute("data-theme", "light")
    owner.press("Your menu")
    pick(owner, "Workbench token…")
    for token in ("a guess", server.token):
        owner.dialog.get_by_label("Try a token").fill(token)
        owner.press("Use token")
        if token != server.token:
            expect(owner.dialog.get_by_role("alert")).to_contain_text("token")
    owner.says("this workbench's token")


def test_on_a_phone_the_list_is_home_and_a_long_press_opens_a_sheet(server, sign_in):
    session = server.agent("--trust", name="mobile")
    phone = sign_in(server, **PHONE, user_agent="Mozilla/5.0 (iPhone) Mobile Safari").go("/")
    page = phone.page
    yes = item(phone, session).get_by_role("button", name="Yes", exact=True)
    assert yes.bounding_box()["width"] > 340
    expect(page.locator("#tab-bar > *")).to_have_text(
        ["Sessions", "Yard 1", "Crews", "Events", "More"]
    )
    yes.tap()
    expect(section(phone, "running")).to_be_visible()
    row(phone, session).tap()
    phone.terminal.shows("Stub agent")
    page.go_back()

    expect(row(phone, session)).to_be_visible()
    box, touch = row(phone, session).bounding_box(), page.context.new_cdp_session(page)
    finger = {"x": box["x"] + 100, "y": box["y"] + 20}
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
    expect(page.get_by_role("menu", name="mobile")).to_be_visible()
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.get_by_role("menuitem", name="Stop…").tap()
    phone.button("Stop").tap()
    assert server.ended(session)["status"] == "stopped"

    phone.button("More").tap()
    expect(menu_items(phone)).to_contain_text(
        ["Roundhouse", "Usage", "Agents", "Settings", "Alerts", "Your"]
    )
    page.get_by_role("menuitem", name="Alerts").tap()
    expect(page.get_by_role("switch", name="Chime")).to_be_visible()


@pytest.mark.full
def test_a_phone_is_offered_fullscreen_where_its_browser_has_it(server, sign_in):
    phone = sign_in(server, **PHONE).go("/usage")
    page = phone.page
    fullscreen = page.get_by_role("menuitem", name="Fullscreen")
    expect(phone.button("More")).to_have_attribute("aria-current", "true")
    phone.button("More").tap()
    fullscreen.tap()
    page.wait_for_function("() => document.fullscreenElement")

    page.add_init_script("delete Document.prototype.fullscreenEnabled")
    phone.go("/yard")
    expect(phone.button("More")).to_have_attribute("aria-current", "false")
    phone.button("More").tap()
    expect(page.get_by_role("menuitem", name="Toggle theme")).to_be_visible()
    expect(fullscreen).to_have_count(0)


@pytest.mark.full
def test_a_phone_on_its_side_starts_with_the_rail(server, sign_in):
    session = server.shell()
    phone = sign_in(server, **PHONE).go("/events")
    page = phone.page
    page.set_viewport_size({"width": 844, "height": 390})
    assert page.locator("#sidebar").bounding_box()["width"] < 60
    expect(row(phone, session)).to_be_in_viewport(ratio=1)
    phone.button("Expand the sidebar").tap()
    page.reload()
    expect(phone.button("Collapse the sidebar")).to_be_visible()


@pytest.mark.full
def test_a_hosted_row_names_its_machine_and_waits_for_it(new_server, hosts, sign_in):
    server = new_server().start()
    host = hosts(server, server.url, *STUB_AGENT, "--trust", token=server.token)
    owner = sign_in(server).go("/events")
    expect(row(owner, host.session)).to_contain_text(socket.gethostname().partition(".")[0])
    yes = item(owner, host.session).get_by_role("button", name="Yes", exact=True)
    expect(yes).to_be_enabled()
    with host.paused():
        server.restart()
        expect(item(owner, host.session)).to_contain_text("The host is away")
        expect(yes).to_be_disabled()
    yes.click()
    expect(section(owner, "running")).to_be_visible()


@pytest.mark.full
def test_a_runs_unread_chat_shows_on_its_header(server, owner, new_browser):
    run = crews.launch(server, crews.member("core"))
    owner.go("/events")
    guest = join(new_browser(), run.post("links", role="view").json()["url"]).page
    guest.locator("chat-thread textarea").fill("hello")
    guest.keyboard.press("Enter")
    expect(row(owner, run.id).locator("chat-count")).to_have_text("1")


@pytest.mark.full
def test_a_parent_and_a_run_are_stopped_from_their_rows(server, owner, shell):
    parent = server.agent(name="lead")
    child = shell.child(shell.inside(parent).spawn("hold never"))["sessionId"]
    run = crews.launch(server, crews.member("core"))
    owner.page.set_viewport_size({"width": 1024, "height": 300})
    expect(row(owner.go(f"/runs/{run.id}"), run.id)).to_be_in_viewport(ratio=1)
    expect(row(owner, parent)).not_to_be_in_viewport(ratio=1)

    row(owner, run.id).hover()
    owner.press("Share run team")
    expect(owner.dialog.get_by_label("Link", exact=True)).to_have_value(re.compile("/join/"))
    owner.press("Close")
    row(owner, run.id).click(button="right")
    pick(owner, "Stop run")
    owner.keyboard.press("Enter")
    eventually(lambda: run.get()["status"] == "stopped", "the run to stop")

    row(owner, child).click(button="right")
    expect(menu_items(owner).filter(has_text="Stop")).to_be_visible()
    expect(menu_items(owner).filter(has_text="Rename")).to_have_count(0)  # its name is its address
    owner.keyboard.press("Escape")
    row(owner, parent).press("x")
    expect(item(owner, parent).get_by_label("Stop its children too")).to_be_checked()
    owner.keyboard.press("Enter")
    assert server.ended(child)["status"] == "stopped"


@pytest.mark.full
def test_show_in_the_yard_expands_the_rows_own_tile(server, owner):
    first, second, ended = server.agent(), server.agent(), server.sh("true")
    server.ended(ended)
    owner.open(first)
    for session in (second, first):
        row(owner, session).click(button="right")
        pick(owner, "Show in the Yard")
        owner.page.wait_for_url(f"**/yard?focus={session}")
        expect(owner.terminal.element).to_have_attribute("session", session)
        owner.terminal.state("live")
    owner.keyboard.press("Escape")
    owner.tile(second).state("live")

    section(owner, "exited").locator("summary").click()
    row(owner, ended).click(button="right")
    expect(menu_items(owner)).to_contain_text(["Open"])
    expect(menu_items(owner).filter(has_text="Show in the Yard")).to_have_count(0)


@pytest.mark.full
def test_on_a_laptop_the_pages_leave_the_height_to_the_sessions(server, sign_in):
    owner = sign_in(server, viewport={"width": 1366, "height": 660}).go("/yard")
    sessions, foot = owner.page.locator("#rows"), owner.page.locator("#sidebar > footer")
    for mode in ("rail", "full"):
        owner.keyboard.press("Control+b")
        expect(owner.page.locator("html")).to_have_attribute("data-sidebar", mode)
        assert foot.bounding_box()["height"] < sessions.bounding_box()["height"] * 0.7
        for link in foot.get_by_role("link").all():
            expect(link).to_be_in_viewport(ratio=1)
