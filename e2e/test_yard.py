import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, join, received, recorder
from tests.support.waiting import eventually


def within(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    return all(
        b[start] - 1 <= a[start] and a[start] + a[length] <= b[start] + b[length] + 1
        for start, length in (("x", "width"), ("y", "height"))
    )


def test_tiles_come_and_go_take_keys_and_resize_nothing(server, owner):
    owner.go("/yard")
    first, second = recorder(server), server.sh("read x")
    owner.tile(first).shows("READY").element.click()
    owner.keyboard.type("n")
    owner.page.locator("#group-running").evaluate("group => { group.open = false }")
    server.view(second).type("\r")
    expect(owner.page.locator("#group-running summary")).to_contain_text("Running · 1")
    expect(owner.page.locator("#group-running")).not_to_have_attribute("open", "")
    expect(owner.page.locator(".tile")).to_have_count(1)
    owner.keyboard.type(".")
    assert received(server, first, ".") == b"n"
    assert server.size(first) == (120, 32)


def test_a_tile_expands_and_the_filter_shows_who_needs_you(server, owner):
    owner.go("/yard")
    server.shell(name="calm")
    server.sh(r"printf '\033]7501;state=blocked\007asking'; read x", name="stuck")
    owner.page.get_by_role("link", name="Needs you 1").click()
    expect(owner.page.locator(".tile h2")).to_have_text(["stuck"])
    owner.page.get_by_label("Expand stuck").click()
    expect(owner.page.get_by_role("heading", level=1)).to_have_text("stuck")
    owner.terminal.shows("asking")
    owner.keyboard.press("Escape")
    expect(owner.page.locator(".tile h2")).to_have_text(["stuck"])


@pytest.mark.parametrize("returns", [1, pytest.param(10, marks=pytest.mark.full)])
def test_24_tiles_all_fit_and_none_goes_blank(server, owner, returns):
    sessions = [server.sh(f"echo tile-{number}.; read x") for number in range(24)]
    owner.go("/yard")
    for _ in range(returns):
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


def test_an_eighth_tab_loads_and_launches(server, owner):
    session = server.shell()
    for _ in range(7):
        (tab := owner.another_tab()).open(session)
    assert tab.launch("Shell") != session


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
