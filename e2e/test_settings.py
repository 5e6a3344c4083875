"""The Settings page: this browser's choices, pairing and revoking."""

import pytest
from playwright.sync_api import expect

from conductor.pages.rendering import qr_code
from e2e.workbench import PHONE, Workbench
from tests.support.browsers import IPHONE


@pytest.mark.full
def test_choices_are_made_by_keyboard_and_kept(owner):
    page = owner.go("/settings").page
    root, themes = page.locator("html"), page.get_by_role("radiogroup", name="Theme")
    themes.get_by_label("Dark").press("ArrowRight")
    expect(root).to_have_attribute("data-theme", "light")
    expect(page.locator("meta[name=theme-color]")).to_have_attribute("content", "#f5f6f8")
    page.keyboard.press("ArrowRight")
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        expect(root).to_have_attribute("data-theme", scheme)
    page.get_by_role("radio", name="Neovim").check()
    for name in ("Right click pastes", "Screen-reader mode"):
        page.get_by_role("switch", name=name).press("Space")

    page.reload()
    expect(themes.get_by_label("System")).to_be_checked()
    expect(page.get_by_role("switch", name="Right click pastes")).not_to_be_checked()
    kept = {"keys": "neovim", "rightClickPastes": "no", "screenReader": "on"}
    assert {name: page.evaluate(f"localStorage['conductor.{name}']") for name in kept} == kept
    owner.press("Show shortcuts")
    expect(owner.dialog).to_contain_text("Launch")
    page.keyboard.press("Escape")

    owner.press("Pair a phone")
    expect(owner.dialog).to_contain_text(f"No phone can reach {owner.url}")
    expect(owner.dialog).to_contain_text(f"--listen :{owner.server.port}")
    expect(owner.dialog.locator(".qr")).to_have_count(0)


@pytest.mark.full
def test_a_phone_is_paired_over_plain_http_and_revoked(new_server, new_browser):
    server = new_server(config={"allowedHosts": ["workbench.test"]}).start()
    url = f"http://workbench.test:{server.port}"
    desk = Workbench(new_browser().new_page(), server, url).sign_in().go("/settings")
    main = desk.page.get_by_role("main")
    expect(main.get_by_role("switch", name="Push")).to_be_disabled()
    expect(main).to_contain_text("only on HTTPS or localhost, and this page is plain HTTP")

    desk.press("Pair a phone")
    code = desk.dialog.get_by_label("Pairing code").input_value()
    address = f"{url}/sign-in#{code}"
    assert desk.dialog.locator(".qr path").last.get_attribute("d") in qr_code(address)
    phone = Workbench(new_browser(user_agent=IPHONE, **PHONE).new_page(), server, url)
    phone.page.goto(address)
    expect(desk.dialog.get_by_role("status")).to_contain_text("Safari on iPhone is signed in")
    expect(desk.dialog.locator(".qr")).to_be_hidden()
    expect(desk.button("Done")).to_be_focused()
    desk.keyboard.press("Enter")
    phone.page.wait_for_url("**/sessions")
    phone.open(server.shell())

    browsers = main.get_by_role("list", name="Signed-in browsers").get_by_role("listitem")
    expect(browsers).to_contain_text(["this browser", "Safari on iPhone"])
    desk.press("Revoke Safari on iPhone")
    phone.page.wait_for_url("**/sign-in*")
    expect(browsers).to_have_count(1)
    expect(desk.button("Pair a phone")).to_be_focused()

    field = phone.page.get_by_label("Pairing code")
    field.fill(code)
    phone.press("Sign in")
    expect(phone.page.get_by_role("alert")).to_contain_text("was used")
    desk.press("Pair a phone")
    field.fill(desk.dialog.get_by_label("Pairing code").input_value().lower())
    phone.press("Sign in")
    phone.terminal.state("live")
    desk.press("Done")
    desk.press("Revoke all others")
    desk.press("Revoke all")
    phone.page.wait_for_url("**/sign-in*")
    expect(browsers).to_have_count(1)


@pytest.mark.full
def test_an_api_key_is_made_shown_once_and_revoked(server, folder, owner):
    page = owner.go("/settings").page
    keys = page.get_by_role("list", name="API keys")
    owner.press("New API key")
    owner.dialog.get_by_label("Name").fill("Notes")
    directory = owner.dialog.get_by_role("combobox")
    directory.fill(str(server.home))
    owner.dialog.get_by_label("Name").press("Enter")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("where Conductor keeps its tokens")
    directory.fill(str(folder))
    owner.dialog.get_by_role("radio", name="acceptEdits").press("Space")
    owner.press("Make key")
    expect(owner.dialog.get_by_role("textbox", name="Base URL")).to_have_value(f"{owner.url}/v1")
    owner.press("Copy API key")
    secret = owner.clipboard()
    owner.press("Done")
    expect(keys).to_contain_text(f"Notes acceptEdits sk-…{secret[-4:]} · ~/{folder.name} · never")

    assert server.request(secret, "GET", "/v1/models").status_code == 200
    expect(keys).not_to_contain_text("never used")
    assert secret not in page.reload().text()
    owner.press("Revoke Notes")
    owner.press("Revoke key")
    expect(keys).to_contain_text("No keys yet")
    assert server.request(secret, "GET", "/v1/models").status_code == 401
