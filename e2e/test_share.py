import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, Workbench, join, received, recorder
from tests.support.waiting import eventually


def test_a_guest_watches_until_the_link_is_revoked(server, owner, new_browser):
    session = recorder(server)
    owner.open(session)
    owner.press("Share")
    expect(owner.page.locator("#toast")).to_have_text("Link copied")
    expect(owner.dialog.locator(".quick-link .qr svg")).to_be_visible()
    expect(owner.dialog).to_contain_text("Works on this computer only")
    expect(owner.dialog).to_contain_text("They can open files")

    guest = join(new_browser(), owner.clipboard(), "<i>Guest</i>").shows("READY")
    expect(owner.page.locator("people-list")).to_contain_text("<i>Guest</i>")
    guest.element.click()
    guest.page.keyboard.type("no")
    server.view(session).type(".")
    assert received(server, session, ".") == b""

    owner.press("Revoke")
    expect(guest.page.get_by_role("alert")).to_contain_text("revoked")
    owner.press("Close")
    owner.page.get_by_role("tab", name="Activity").click()
    expect(owner.page.locator("#activity")).to_contain_text("<i>Guest</i> joined with a view link")


def test_a_control_link_types_and_its_owner_sees_who(server, owner, new_browser):
    session = recorder(server)
    owner.open(session)
    owner.press("Share")
    owner.dialog.get_by_label("Label").fill("pairing")
    owner.dialog.get_by_label("Role").select_option("control")
    owner.dialog.get_by_label("Lasts").select_option("Whole session")
    owner.press("Make link")
    made = owner.dialog.get_by_role("list", name="Other links")
    expect(made).to_contain_text("Control, until the session ends")
    made.get_by_label("Show QR code").click()
    expect(made.locator(".qr svg")).to_be_visible()

    guest = join(new_browser(), made.get_by_label("Copy link").get_attribute("data-copy"))
    guest.page.keyboard.type("hi.")
    assert received(server, session, ".") == b"hi"
    expect(owner.page.locator("people-list")).to_contain_text("Control link · pairing")


def test_the_secret_is_in_no_request_line_and_nothing_connects_before_join(server, new_browser):
    session = server.shell()
    link, page, addresses = server.link(session), new_browser().new_page(), []
    page.on("request", lambda request: addresses.append(request.url.partition("#")[0]))
    page.on("websocket", lambda socket: addresses.append(socket.url))
    page.goto(link["url"])
    page.get_by_label("Your name").fill("Guest")
    assert server.session(session)["viewers"] == 0
    page.get_by_role("button", name="Join").click()
    Workbench(page, server).terminal.state("live")
    assert all(f"127.0.0.1:{server.port}/" in address for address in addresses)
    assert not any(link["token"] in address for address in addresses)


def test_a_link_cut_short_says_so(server, new_browser):
    page = new_browser().new_page()
    page.goto(server.link(server.shell())["url"].partition("#")[0])
    expect(page.get_by_role("alert")).to_contain_text("incomplete")


def test_a_guest_keeps_the_last_screen_of_a_session_that_ends(server, new_browser):
    session = server.sh("read x; echo farewell; exit 4")
    guest = join(new_browser(**PHONE), server.link(session)["url"])
    server.view(session).type("\r")
    expect(guest.state("ended").shows("farewell").element).to_contain_text("Exited with code 4")


@pytest.mark.full
@pytest.mark.fault(15)
def test_copy_does_not_fail_silently_on_a_plain_http_origin(new_server, new_browser):
    server = new_server(config={"allowedHosts": ["workbench.test"]}).start()
    context = new_browser()
    plain = Workbench(context.new_page(), server, f"http://workbench.test:{server.port}").sign_in()
    secure = Workbench(context.new_page(), server).go("/sign-in")
    terminal = plain.open(server.sh("echo selected; read x")).shows("selected")
    assert not plain.page.evaluate("isSecureContext")

    plain.mouse.dblclick(*terminal.point(2, 0))
    plain.keyboard.press("Control+Shift+C")
    eventually(lambda: secure.clipboard() == "selected", "the selection to be copied")

    plain.press("Share")
    plain.press("Copy link")
    expect(plain.page.locator("#toast")).to_have_text("Link copied")
    assert secure.clipboard().startswith(f"http://workbench.test:{server.port}/join/")

    plain.press("Close")
    plain.mouse.click(*terminal.point(30, 9))
    plain.mouse.click(*terminal.point(30, 9), button="right")
    expect(plain.page.locator("#toast")).to_contain_text("over plain HTTP")


@pytest.mark.full
def test_a_link_that_is_slow_to_open_says_so_until_it_has(server, new_browser):
    page, held = new_browser().new_page(), []
    page.route("**/js/guest.js", lambda route: held.append(route))
    page.goto(server.link(server.shell())["url"], wait_until="commit")
    expect(page.get_by_text("Opening the link…")).to_be_visible()
    eventually(lambda: page.evaluate("true") and held)[0].continue_()
    expect(page.get_by_label("Your name")).to_be_visible()
    expect(page.get_by_text("Opening the link…")).to_be_hidden()
