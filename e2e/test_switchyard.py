"""Joining through a switchyard's relay. The direct paths are in real/test_paths.py."""

import re

import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench, join
from tests.support.hosting import HOST_TOKEN, published, publishing, stored_links
from tests.support.sealed import tag_of
from tests.support.server import STUB_AGENT
from tests.support.waiting import eventually


@pytest.fixture
def link(switchyard, new_server, hosts):
    return hosts(new_server(), switchyard.url, *STUB_AGENT, flags=["--link", "control"]).link()


@pytest.mark.full
def test_an_invite_opens_in_ones_own_conductor_and_is_kept(link, owner, switchyard):
    page, fetched = owner.go("/yard").page, []
    page.on("request", lambda request: fetched.append(request.url))
    owner.press("Join a link")
    page.get_by_label("A link or an invite").fill("conductor://nonsense")
    owner.press("Open")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("not a whole link")
    page.get_by_label("A link or an invite").fill(
        link.replace("http", "conductor").replace("#", "?http=1#")
    )
    owner.press("Open")
    page.get_by_label("Your name").fill("Visitor")
    owner.press("Join")
    owner.terminal.state("live").prompt("hello")
    owner.terminal.shows("took 'hello'")
    expect(owner.terminal.element).to_contain_text(re.compile(r"Sealed relay · <?\d+ ms"))
    assert not any(url.startswith(switchyard.url) for url in fetched)

    owner.press("Leave")
    page.get_by_role("link", name="Yard").click()
    kept = page.locator("#shared-with-you")
    expect(kept).to_contain_text(f"control · 127.0.0.1:{switchyard.port}")
    kept.get_by_role("link").click()
    owner.terminal.shows("took 'hello'")
    owner.press("Forget project")
    expect(kept).to_be_hidden()


def test_the_page_trusts_only_the_pinned_host_and_only_whole_frames(link, new_browser, switchyard):
    insecure = new_browser(permissions=[]).new_page()
    insecure.goto(link.replace("127.0.0.1", "workbench.test"))
    expect(insecure.locator("body")).to_contain_text("only on HTTPS or localhost")

    context, meddlings, connections = new_browser(), [], []

    def meddle(near):
        far = near.connect_to_server()
        connections.append(near)
        due = meddlings
        far.on_message(lambda frame: [*map(near.send, due.pop()(frame) if due else [frame])])

    context.route_web_socket(re.compile("/ws/relay/"), meddle)
    terminal = join(context, link).shows("Stub agent")
    for change in (
        lambda frame: [frame[:-1] + bytes([frame[-1] ^ 1])],
        lambda frame: [frame, frame],
    ):
        before = len(connections)
        meddlings.append(change)
        eventually(
            lambda before=before: terminal.text() and len(connections) > before, "a new connection"
        )
        terminal.state("live")

    page = context.new_page()
    terminal.page.close()
    # Another list, so that no last frame to the closed page takes it.
    meddlings = [lambda reply: [reply[:-1] + bytes([reply[-1] ^ 1])]]
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("not the one that made this link")


@pytest.mark.full
def test_share_gives_the_switchyards_link_and_its_operator_can_end_it(
    switchyard, new_server, sign_in, new_browser
):
    rendezvous = {"server": switchyard.url, "token": HOST_TOKEN, "relayOnly": True}
    server = new_server(config={"rendezvous": rendezvous}).start()
    owner = sign_in(server)
    owner.open(server.agent(name="shared one"))
    owner.press("Share")
    expect(owner.dialog).to_contain_text("the switchyard cannot read")
    guest = join(new_browser(), owner.dialog.get_by_label("Link", exact=True).input_value())
    guest.shows("Stub agent")

    operator = Workbench(new_browser().new_page(), switchyard).go("/")
    operator.page.get_by_label("Workbench token").fill(switchyard.token)
    operator.press("Show status")
    expect(operator.page.get_by_role("region", name="Status")).to_contain_text("shared one")
    operator.press("Stop sharing")
    guest.state("away")
    expect(owner.dialog).to_contain_text("operator has ended this share")
    owner.press("Close")
    owner.press("Share")
    guest.state("live")

    owner.page.get_by_text("Answer a paste invite").click()
    owner.page.get_by_label("The invite, which").fill("cpi1.AAAA")
    owner.press("Answer")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("damaged")


@pytest.mark.full
def test_a_guest_is_told_of_a_revocation_while_the_host_is_away(
    switchyard, new_server, new_browser
):
    server = publishing(new_server, switchyard.url).start()
    link = server.link(session := server.agent())
    published(switchyard, 1)
    server.api.delete(f"/api/sessions/{session}/links/{link['id']}").raise_for_status()
    eventually(lambda: stored_links(switchyard).get(tag_of(link["token"])))
    server.kill()
    published(switchyard, 0)
    page = new_browser().new_page()
    page.goto(link["url"])
    expect(page.get_by_role("alert")).to_have_text("This link was revoked. Ask for a new one.")
