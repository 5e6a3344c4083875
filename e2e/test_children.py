"""Children in the sidebar, the Yard and on their own page."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import join


def test_a_child_is_nested_and_tiled_while_it_works_and_folds_away_after(owner, shell):
    server, page = shell.server, owner.go("/yard").page
    parent = server.agent(name="lead")
    name = shell.inside(parent).spawn("say <b>looking</b>\nsh seq 20\nhold go", "--name", "aide")
    child = shell.child(name)["sessionId"]
    row, tile = page.locator(f"#row-{parent} #row-{child}"), owner.tile(child).element
    expect(row).to_be_visible()
    expect(tile.locator("[data-kind=text]").first).to_have_text("<b>looking</b>")
    expect(tile.locator("[data-kind=tool]")).to_have_text("Bashseq 20")
    expect(tile.get_by_text("16 more lines")).to_be_visible()

    shell.release("go")
    expect(tile).to_have_count(0)
    expect(row).to_be_hidden()
    page.get_by_placeholder("Filter").fill("aide")
    expect(row).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("$0.25")

    page.get_by_role("link", name="lead", exact=True).click()
    expect(page.get_by_role("heading", name="lead")).to_be_visible()
    owner.press("Stop")
    expect(page.get_by_label("Stop its child too")).to_be_checked()
    owner.press("Stop session")
    assert server.ended(child)["status"] == "stopped"


@pytest.mark.full
def test_a_shared_child_is_prompted_taken_over_and_handed_back(owner, shell, new_browser):
    server, page = shell.server, owner.page
    name = shell.spawn("hold never")
    session = shell.child(name)["sessionId"]
    owner.open(session)
    guest = join(new_browser(), server.link(session, "control")["url"])
    owner.press("Cancel turn")
    assert shell.says("wait", name) == f"CANCELLED id={name} turn=1"

    guest.page.get_by_role("textbox", name="Reply").fill("hold go\nsay from the guest")
    guest.page.keyboard.press("Enter")
    expect(page.locator("[data-kind=prompt]").last).to_contain_text("Guest")
    owner.press("Take over")
    expect(page.get_by_text("yours after this turn")).to_be_visible()
    shell.says("send", name, "say afterwards")
    shell.release("go")
    guest.shows("Stub agent")
    owner.terminal.shows("Stub agent")
    expect(page.get_by_text("1 queued")).to_be_visible()
    owner.terminal.element.locator(".xterm-screen").click()
    owner.terminal.prompt("in person")
    server.becomes(session, "done")

    expect(page.locator("#hand-back")).to_be_visible()
    owner.press("Hand back")
    for viewer in (page, guest.page):
        expect(viewer.locator("[data-kind=text]")).to_have_text(["from the guest", "afterwards"])
        expect(viewer.get_by_role("log", name="Transcript")).to_be_visible()
