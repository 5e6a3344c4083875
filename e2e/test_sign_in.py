import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench


def test_a_page_asks_for_the_token_and_then_shows_itself(server, new_browser):
    session = server.shell()
    visitor = Workbench(new_browser().new_page(), server).go(f"/sessions/{session}")
    token = visitor.page.get_by_label("Workbench token")
    token.fill("a guess")
    visitor.press("Sign in")
    expect(visitor.page.get_by_role("alert")).to_contain_text("token")

    token.fill(server.token)
    visitor.press("Sign in")
    visitor.terminal.state("live").shows("$")


def test_a_one_time_code_signs_in_once(server, new_browser):
    address = server.run("open", "--print").stdout.strip()
    first, second = new_browser().new_page(), new_browser().new_page()
    first.goto(address)
    expect(first.get_by_role("heading", name="Nothing is running")).to_be_visible()
    second.goto(address)
    expect(second.get_by_role("alert")).to_contain_text("conductor open")


@pytest.mark.full
def test_signing_out_ends_every_tab_of_that_browser_and_no_other(server, owner, sign_in):
    session = server.shell()
    tab, elsewhere = owner.another_tab(), sign_in(server)
    tab.open(session)
    elsewhere.open(session)
    owner.go("/yard").press("Your menu")
    owner.page.get_by_role("menuitem", name="Forget token").click()
    tab.page.wait_for_url("**/sign-in*")
    elsewhere.terminal.prompt("echo still''-here")
    elsewhere.terminal.shows("still-here")


def test_the_cookie_alone_opens_no_terminal(server, owner):
    session = server.shell()
    owner.go("/yard").page.evaluate("localStorage.clear()")
    owner.go(f"/sessions/{session}").page.wait_for_url("**/sign-in*")
    assert server.session(session)["viewers"] == 0
