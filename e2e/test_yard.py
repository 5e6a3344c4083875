import re

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, join, received, recorder
from tests.support.crews import Repository, commits, launch, member, report
from tests.support.waiting import eventually

# As on a loaded machine, each terminal keeps the page busy for a second while it opens.
SLOW_TO_OPEN = """
window.sockets = 0;
window.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    if (!url.includes("/sessions/")) return;
    sockets += 1;
    for (const until = Date.now() + 1000; Date.now() < until; );
  }
};
"""


def within(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    return all(
        b[start] - 1 <= a[start] and a[start] + a[length] <= b[start] + b[length] + 1
        for start, length in (("x", "width"), ("y", "height"))
    )


def test_tiles_come_and_go_take_keys_and_resize_nothing(server, owner):
    owner.page.clock.install()
    owner.go("/yard")
    second, first = server.sh("read x"), recorder(server)
    owner.tile(first).shows("READY").element.click()
    expect(owner.page.locator(".tile")).to_have_count(2)
    owner.page.clock.pause_at(owner.page.evaluate("Date.now() / 1000 + 2"))
    owner.keyboard.type("n")
    owner.page.locator("#group-running summary").dispatch_event("click")  # the focus stays
    server.view(second).type("\r")
    expect(owner.page.locator("#group-running summary")).to_contain_text("Running · 1")
    expect(owner.page.locator("#group-running")).not_to_have_attribute("open", "")
    assert owner.page.locator(".tile").count() == 2  # nothing moves until the keys have rested
    owner.page.clock.resume()
    owner.page.clock.fast_forward(2000)
    expect(owner.page.locator(".tile")).to_have_count(1)
    owner.keyboard.type(".")
    assert received(server, first, ".") == b"n"
    assert server.size(first) == (120, 32)


def test_a_tile_is_readable_until_its_whole_screen_is_asked_for(server, owner):
    sessions = [server.sh("seq 60; printf 'prompt> '; cat", cols=200, rows=50) for _ in range(2)]
    owner.go("/yard")
    first, second = (owner.tile(session).shows("prompt>") for session in sessions)
    first.element.click()
    owner.keyboard.type("ty")
    owner.fill_clipboard("ped")
    first.element.click(button="right")
    row = first.element.locator(".reading p", has_text="prompt> typed")
    expect(row).to_have_css("font-size", "12px")
    assert within(row, first.element)

    first.element.get_by_role("button", name="Reading view").click()
    expect(second.element.locator(".reading")).to_be_hidden()
    assert within(first.shows("prompt> typed").element.locator(".xterm-screen"), first.element)
    assert server.size(sessions[0]) == (200, 50)


@pytest.mark.full
def test_tiles_that_are_slow_to_open_miss_no_hello(server, owner):
    owner.page.add_init_script(SLOW_TO_OPEN)
    sessions = [server.sh("read x") for _ in range(9)]
    owner.go("/yard")
    for session in sessions:
        owner.tile(session).state("live")
    assert owner.page.evaluate("sockets") == len(sessions)


def test_a_tile_expands_and_the_filter_shows_who_needs_you(server, owner):
    owner.go("/yard")
    server.shell(name="calm")
    server.sh(r"printf '\033]7501;state=blocked\007asking'; read x", name="stuck")
    owner.page.get_by_role("link", name="Needs you 1").click()
    expect(owner.page.locator(".tile:visible h2")).to_have_text(["stuck"])
    expect(owner.page.locator("#yard-states")).to_have_text("1 waiting 1 other")
    owner.page.get_by_label("Expand stuck").click()
    expect(owner.page.get_by_role("heading", level=1)).to_have_text("stuck")
    owner.terminal.shows("asking")
    owner.keyboard.press("Escape")
    expect(owner.page.locator(".tile:visible h2")).to_have_text(["stuck"])
    expect(owner.page.get_by_role("article", name="stuck")).to_be_focused()
    owner.keyboard.press("Enter")
    expect(owner.page.get_by_role("heading", level=1)).to_have_text("stuck")
    owner.page.go_back()
    expect(owner.page.get_by_role("article", name="stuck")).to_be_focused()


def test_the_queue_is_answered_by_keyboard_and_lists_every_answer(server, owner):
    page, keys = owner.go("/yard").page, owner.keyboard
    curious, far = server.agent(name="curious"), server.agent(name="far")
    run = launch(server, member("review", "run make"))
    review = run.session("review")
    server.question(review)
    report(server, curious, event="progress", message="4/7 pages")
    expect(page.locator(f"#tile-{curious} > header")).to_contain_text("4/7 pages")
    report(server, curious, state="needs_input", message="Which port?")
    server.submit(far, "run ls")
    cards, answered = page.locator(".waiter"), page.locator("#answered li")
    expect(cards.locator("a")).to_have_text([re.compile(r". / review$"), "curious", "far"])
    expect(cards.first.locator("time-since")).to_have_text(re.compile(r"^\d+ s$"))
    expect(cards.locator("[aria-disabled]")).to_have_count(0)

    keys.type("1jjk")  # with nothing selected, the digit answers nothing
    expect(cards.first).to_be_focused()
    for key, place in (("ArrowUp", 2), ("ArrowDown", 0)):
        keys.press(key)
        expect(cards.nth(place)).to_be_focused()
    keys.press("3")
    expect(answered).to_contain_text([re.compile(r"review.*No\s+by \w", re.DOTALL)])
    assert server.did(review, "answer") == [["make", "No"]]
    expect(page.locator(f"#waiting-{curious}")).to_be_focused()
    keys.press("Enter")
    keys.type("8081")
    keys.press("Escape")
    expect(page.locator(f"#waiting-{curious}")).to_be_focused()
    keys.press("Enter")

    guest = server.view(far, server.link(far, "control")["token"], name="Guest")
    guest.type("\r")
    expect(answered.first).to_contain_text("In the terminal by Guest")
    expect(cards.locator("[aria-disabled]")).to_have_count(0)
    keys.press("Enter")
    expect(cards).to_have_count(0)
    assert server.did(curious, "prompt") == ["8081"]
    expect(answered.locator("q")).to_have_text(["8081", "No"])

    owner.tile(far).element.click()
    server.submit(far, "run pwd")
    expect(owner.tile(far).element.locator("[data-part=choices] button").first).to_be_enabled()
    keys.press("Alt+3")
    eventually(lambda: server.did(far, "answer")[-1] == ["pwd", "No"])


@pytest.mark.full
def test_whoever_leaves_the_queue_is_not_brought_back(server, owner):
    page, keys = owner.go("/yard").page, owner.keyboard
    first, second, third = (server.agent(name=name) for name in ("first", "second", "third"))
    cards = page.locator(".waiter")
    for count, session in enumerate((first, second), 1):
        report(server, session, state="needs_input", message="Which port?")
        expect(cards).to_have_count(count)
    keys.type("j\n")
    keys.press("Shift+Enter")
    for _ in range(2):
        keys.press("Escape")
    expect(page.locator("yard-queue :focus")).to_have_count(0)
    report(server, third, state="needs_input", message="Which host?")
    expect(cards).to_have_count(3)
    expect(page.locator("yard-queue :focus")).to_have_count(0)

    keys.type("jj\n80")
    expect(cards.locator("[aria-disabled]")).to_have_count(0)
    keys.press("Enter")
    expect(page.locator(f"#waiting-{third}")).to_be_focused()
    assert server.did(second, "prompt") == ["80"]


@pytest.mark.full
@pytest.mark.parametrize("path", ["/yard", "/sessions/{}"])
def test_neither_a_held_digit_nor_a_sign_on_its_key_answers(server, owner, path):
    session = server.agent()
    terminal = owner.go(path.format(session)).terminal.state("live")
    terminal.element.click()
    server.submit(session, "run make")
    expect(terminal.element.locator("[data-part=choices] button").first).to_be_enabled()
    keys = terminal.element.locator(".xterm-helper-textarea")
    # The second is how a British Mac types a hash.
    for press in ({"key": "3", "repeat": True}, {"key": "#"}):
        keys.dispatch_event("keydown", {"code": "Digit3", "altKey": True} | press)
        assert terminal.element.locator("[data-part=choices] button").first.is_enabled()
    owner.keyboard.press("Alt+1")
    assert eventually(lambda: server.did(session, "answer")) == [["make", "Yes"]]


@pytest.mark.full
def test_a_second_click_does_not_answer_the_tile_that_moved_under_it(server, owner):
    page = owner.page
    first, second = server.agent(), server.agent()
    page.clock.install()
    owner.go("/yard?show=needs-you")
    choices = {}
    for session in (first, second):
        server.submit(session, "run make")
        choices[session] = owner.tile(session).element.locator("[data-part=choices] button")
        expect(choices[session].first).to_be_enabled()
    choices[first].first.hover()
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 2"))
    choices[first].first.click()
    expect(page.locator(f"#tile-{first}")).to_be_hidden()
    choices[second].first.click(force=True)
    page.clock.resume()
    choices[second].last.click()
    assert eventually(lambda: server.did(second, "answer")) == [["make", "No"]]


@pytest.mark.full
def test_a_reply_outlasts_its_question_and_answers_outlast_the_server(new_server, sign_in):
    server = new_server().start()
    owner, session = sign_in(server).go("/yard"), server.agent()
    report(server, session, state="needs_input", message="Which port?")
    field = owner.page.locator(".waiter textarea")
    field.fill("80")
    server.submit(session, "8081")
    expect(owner.page.get_by_role("link", name="Needs you 0")).to_be_visible()
    expect(field).to_be_focused()
    field.blur()
    expect(field).to_have_count(0)
    server.restart()
    expect(owner.go("/yard").page.locator("#answered q")).to_have_text("8081")


@pytest.mark.full
def test_a_tile_says_where_it_belongs_and_a_phone_expands_it_with_a_tap(server, shell, sign_in):
    run = launch(server, member("core", commits("a.txt", "one")), repository=Repository(server))
    core = run.session("core")
    name = shell.inside(core).spawn("hold never")
    child = shell.child(name)["sessionId"]
    page = sign_in(server, **PHONE).go("/yard").page
    expect(page.locator(f"#tile-{core} > header")).to_contain_text(
        re.compile(r"team.*\+1", re.DOTALL)
    )
    header = page.locator(f"#tile-{child} > header")
    expect(header).to_contain_text("child of core")
    header.get_by_role("button", name="Take over").tap()
    expect(header).to_contain_text("yours after this turn")
    page.locator(f"#tile-{core}").tap()
    expect(page.get_by_role("heading", level=1)).to_have_text("core")


@pytest.mark.full
@pytest.mark.fault(13)
def test_24_tiles_all_fit_and_none_goes_blank(server, owner):
    sessions = [server.sh(f"echo tile-{number}.; read x") for number in range(24)]
    owner.go("/yard")
    for _ in range(10):
        owner.page.locator("#session-list a").first.click()
        expect(owner.page.locator(".tile")).to_have_count(0)
        owner.page.get_by_role("link", name="Yard", exact=True).click()
        for number, session in enumerate(sessions):
            owner.tile(session).shows(f"tile-{number}.")
    for session in sessions:
        tile = owner.page.locator(f"#tile-{session}")
        assert within(tile, owner.page.locator("#main"))
        assert within(tile.locator(".xterm-screen"), tile)
    eventually(lambda: {server.session(s)["viewers"] for s in sessions} == {1})


@pytest.mark.full
@pytest.mark.fault(14)
def test_an_eighth_tab_loads_and_launches(server, owner):
    owner.open(session := server.shell())
    for _ in range(7):
        (tab := owner.another_tab()).open(session)
    assert tab.launch("Shell") != session


@pytest.mark.full
def test_one_window_sizes_a_session_and_the_others_scale(server, owner, sign_in, new_browser):
    session = server.sh("trap 'stty size' WINCH; while :; do sleep .05; done")
    desktop = owner.open(session)
    expect(desktop.element).to_contain_text("Sized by you")
    wide = server.size(session)
    assert list(wide) == desktop.read("[terminal.cols, terminal.rows]")

    phone = sign_in(server, **PHONE)
    guest = join(new_browser(viewport={"width": 800, "height": 500}), server.link(session)["url"])
    for scaled in (phone.open(session), guest):
        assert within(scaled.element.locator(".xterm-screen"), scaled.element)
    assert server.size(session) == wide
    expect(guest.page.get_by_role("button", name="Fit to my window")).to_be_hidden()

    phone.press("Fit to my window")
    eventually(lambda: server.size(session)[0] < 50)
    expect(owner.button("Fit to my window")).to_be_visible()
    phone.page.close()
    eventually(lambda: server.size(session) == wide, "the desktop to get its size back")

    owner.page.set_viewport_size({"width": 900, "height": 300})
    eventually(lambda: server.size(session)[1] == 24, "the smallest automatic size")


@pytest.mark.full
def test_after_a_dialog_esc_still_leaves_an_expanded_tile_and_interrupts_nothing(server, owner):
    session = recorder(server)
    owner.go(f"/yard?focus={session}").terminal.state("live")
    owner.press("Share")
    owner.says("Link copied")
    owner.keyboard.press("Escape")
    expect(owner.page.locator("#dialog")).to_be_empty()
    owner.keyboard.press("Escape")
    owner.tile(session).state("live")
    server.view(session).type(".")
    assert received(server, session, ".") == b""


@pytest.mark.full
def test_a_tile_whose_server_is_away_offers_no_fit(new_server, sign_in):
    server = new_server().start()
    session = server.shell()
    tile = sign_in(server).go("/yard").tile(session).state("live")
    tile.element.hover()
    fit = tile.element.get_by_role("button", name="Fit to tile")
    expect(fit).to_be_visible()
    server.kill()
    tile.state("away")
    expect(fit).to_be_hidden()
    server.start()
    expect(fit).to_be_visible()
