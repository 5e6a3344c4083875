"""Markup in every name and message stays text in the pages, as the browser builds them."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench, join
from tests.support.hostile import HostileWorld, pages_of
from tests.support.world import new_workbench

pytestmark = [pytest.mark.full, pytest.mark.timeout(900)]

# One of each area, so that an empty page cannot pass.
SURELY_SHOWN = [
    *("a folder's name", "a branch's name", "a host's name", "a guest", "a question"),
    *("POST /api/sessions name", "POST /api/catalog name", "POST /api/crews name"),
    *("POST /api/councils task", "POST /api/plans task", "POST /api/commons/task intent"),
]
_WORDS = """() => document.documentElement.outerHTML
  + [...document.querySelectorAll("input, textarea")].map((field) => field.value)"""


def test_no_name_or_message_becomes_an_element_or_an_attribute(tmp_path, sign_in, new_browser):
    with new_workbench(tmp_path) as server:
        world, seen = HostileWorld(server.start()).populate(), []
        owner, blank = sign_in(server), new_browser().new_page()

        def look_at(page):
            assert page.locator("x-y, [x-y]").count() == 0, page.url
            seen.append(page.evaluate(_WORDS))

        def shown(page, field):
            expect(page.locator("body")).to_contain_text(world.marks[field])
            look_at(page)

        for path in pages_of(world):
            answer = server.api.get(path)
            if "<html" in answer.text:
                owner.page.goto(server.url + path)
                look_at(owner.page)
            elif (
                "text/html" in answer.headers["content-type"]
            ):  # a dialog, which htmx would swap in
                blank.set_content(answer.text)
                look_at(blank)

        # The rest is drawn by scripts, from what comes over a connection.
        owner.go(f"/sessions/{world.child}")
        shown(owner.page, "POST /api/conclave/send message")
        owner.go(f"/sessions/{world.session}")
        owner.page.locator("#chat-button").click()
        shown(owner.page, "a comment")
        owner.page.get_by_role("tab", name="Files").click()
        shown(owner.page, "a file's name")
        guest = Workbench(join(new_browser(), world.view_link["url"]).page, server)
        guest.page.locator("#chat-button").click()
        shown(guest.page, "a line of the chat")

    everything = "".join(seen)
    assert [field for field in SURELY_SHOWN if world.marks[field] not in everything] == []
