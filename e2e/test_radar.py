"""The conflict radar on the pages."""

import pytest
from playwright.sync_api import expect

from tests.support import crews
from tests.support.commons import Visitor, new_repository
from tests.support.radar import LIST, Scene, edit


def test_a_conflict_shows_on_both_tiles_with_its_hunks_until_it_is_resolved(server, owner):
    scene = Scene(server)
    ada, bob = scene.agents()
    page = owner.go("/yard").page
    terminal = owner.tile(ada).state("live").element.element_handle()
    edit(scene.a, "line 5", "<b>mine</b>")
    edit(scene.b, "line 5", "theirs")
    expect(page.locator(f"#tile-{bob}")).to_contain_text("Conflicts with ada in list.txt")
    owner.press("Conflicts with bob in list.txt")
    expect(owner.dialog.get_by_role("group", name="The lines of ada")).to_have_text("<b>mine</b>")
    expect(owner.dialog.get_by_role("group", name="The lines of bob")).to_have_text("theirs")

    scene.resolve()
    expect(owner.dialog).to_contain_text("No conflict is left.")
    expect(page.locator(".conflict-strip")).to_have_count(0)
    assert terminal.evaluate("element => element.isConnected")


@pytest.mark.full
def test_the_run_session_commons_and_events_pages_show_it(server, owner):
    repository = new_repository(server, {"list.txt": LIST})
    members = [crews.member(n, f"sh sed -i s/^line.5$/{n}/ list.txt") for n in ("ada", "bob")]
    run = crews.launch(server, *members, repository=repository)
    page = owner.go(f"/runs/{run.id}").page
    expect(page.locator(".conflict-strip")).to_have_count(2)
    for path in (f"/runs/{run.id}?tab=graph", f"/sessions/{run.session('ada')}"):
        owner.go(path).press("1 conflict")
        expect(owner.dialog.get_by_role("heading", name="ada and bob")).to_be_visible()

    expect(owner.go("/events").page.locator("[data-event=conflict]")).to_have_count(2)
    owner.go("/events?tab=routing").page.get_by_label("Conflict: Feed").uncheck()
    expect(owner.go("/events").page.locator("[data-event=conflict]").first).to_be_hidden()

    repo = Visitor(server, repository.path).get("status")["repository"]["id"]
    expect(owner.go("/commons").page.locator(f"#repository-{repo}")).to_contain_text("1 conflict")
    section = owner.go(f"/commons/{repo}").page.get_by_role("region", name="Conflicts")
    expect(section.get_by_role("group", name="The lines of bob")).to_have_text("bob")
    repository.git("-C", run.member("bob")["worktree"], "checkout", "list.txt")
    expect(section).to_contain_text("No conflict in the 2 live checkouts")
