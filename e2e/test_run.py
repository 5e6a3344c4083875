"""A run's page, its guests, and landing its work."""

import re

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE, Terminal, Workbench
from tests.support.crews import Repository, commits, hands_off, launch, member
from tests.support.waiting import eventually


def tile(person, name):
    return person.page.get_by_role("article", name=name, exact=True)


@pytest.mark.full
def test_a_run_is_steered_from_its_page(server, owner):
    run = launch(
        server,
        member("lead", "sh " + hands_off("peer", "over to you")),
        member("peer"),
        member("asker", "run make", manual=True),
    )
    page = owner.go(f"/runs/{run.id}").page
    expect(tile(owner, "asker")).to_contain_text("waits for Start now")
    expect(page.locator("#run-feed")).to_contain_text("Handoff to peer")
    page.get_by_role("checkbox", name="lead").uncheck()
    page.get_by_label("Broadcast line").fill("status?")
    owner.press("Start now")
    expect(page.locator("#run-header")).to_contain_text("1 needs you")
    run.done("peer")
    owner.button("Send to 1, skip 1 waiting").dblclick()
    owner.says("Sent to peer. Skipped asker (it waits for an answer).")
    expect(page.get_by_label("Broadcast line")).to_be_empty()
    assert run.prompts("peer") == ["Handoff from lead: over to you", "status?"]
    assert len(run.prompts("lead")) == 1

    page.get_by_role("link", name="Graph").click()
    expect(page.get_by_title("lead to peer: over to you")).to_have_text("1 handoff")
    expect(page.get_by_role("checkbox", name="lead")).not_to_be_checked()
    page.locator("#node-peer").click()
    expect(page.locator("#node-peer")).to_be_focused()
    page.get_by_role("switch", name="Handoffs").uncheck()
    expect(page.get_by_title("lead to peer: over to you")).to_be_hidden()
    page.get_by_role("link", name="Timeline").click()
    page.locator(".mark.wait").focus()
    expect(page.get_by_text("asker waited for input")).to_be_visible()
    page.get_by_role("link", name="Tiles").click()

    owner.press("Add agent")
    owner.dialog.get_by_label("Name").fill("peer")
    owner.dialog.get_by_label("Starts").select_option(label="After asker is done")
    owner.press("Add")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("another member's too")
    owner.dialog.get_by_label("Name").fill("late")
    owner.press("Add")
    expect(tile(owner, "late")).to_contain_text("starts after asker is done")

    owner.press("Stop")
    owner.button("Cancel").focus()
    place = owner.button("Cancel").bounding_box()
    server.submit(run.session("peer"), "run make")
    expect(page.locator("#run-header")).to_contain_text("2 need you")
    expect(owner.button("Cancel")).to_be_focused()
    assert owner.button("Cancel").bounding_box() == place
    owner.press("Stop run")
    expect(tile(owner, "late")).to_contain_text("not started")
    owner.press("Resume as new run")
    expect(page.locator("#run-facts")).to_contain_text(f"Resumes {run.id[-8:]} · Up")


@pytest.mark.full
def test_a_phone_shows_the_crews_whole_name_and_which_members_have_yolo(server, sign_in):
    members = member("bold"), member("plain", agent="unknown")
    run = launch(server, *members, name="users api", yolo=True)
    owner = sign_in(server, **PHONE).go(f"/runs/{run.id}")
    expect(tile(owner, "bold").locator(".pill.yolo")).to_be_visible()
    expect(tile(owner, "plain").locator("header")).not_to_contain_text("yolo")
    assert owner.page.locator("#run-header h1").evaluate("h => h.scrollWidth <= h.clientWidth")


@pytest.mark.full
def test_a_guest_sees_members_join_types_and_is_put_out(server, owner, new_browser):
    run = launch(server, member("first"), member("second", manual=True))
    owner.go(f"/runs/{run.id}").press("Share")
    owner.press("Control")
    expect(owner.dialog).to_contain_text("run anything as you")
    guest = Workbench(new_browser().new_page(), server)
    guest.page.goto(owner.dialog.get_by_label("Link", exact=True).input_value())
    guest.page.get_by_label("Your name").fill("Guest")
    guest.press("Join")
    expect(tile(guest, "second")).to_contain_text("not started")
    guest.press("Leave")
    guest.press("Join")

    run.post("members/second/start")
    terminal = Terminal(tile(guest, "second").locator("session-terminal")).shows("Stub agent")
    terminal.element.click()
    terminal.prompt("hello")
    eventually(lambda: run.prompts("second") == ["hello"])
    owner.press("Revoke")
    expect(guest.page.get_by_role("alert")).to_contain_text("revoked")


def test_work_is_committed_landed_handed_back_and_tidied(server, owner):
    repository = Repository(server)
    run = launch(
        server,
        member("one", "sh echo one > README.md"),
        member("two", commits("README.md", "two")),
        repository=repository,
    )
    run.done("one"), run.done("two")
    dialog = owner.go(f"/runs/{run.id}").dialog

    tile(owner, "one").get_by_role("button", name="Land").click()
    expect(dialog.get_by_role("region", name="Not committed")).to_contain_text("+one")
    dialog.get_by_label("Commit message").fill("Say one")
    owner.press("Commit all")
    expect(dialog).to_contain_text("It merges cleanly into main")
    dialog.get_by_label("Message", exact=True).press_sequentially("Land one\n")  # no merge yet
    repository.write({"README.md": "mine\n"})
    owner.press("Squash")
    expect(dialog.get_by_role("alert")).to_contain_text("has changes of yours: README.md")
    repository.git("restore", "README.md")
    owner.press("Check again")
    expect(dialog.get_by_role("alert")).to_be_hidden()
    owner.press("Squash")
    expect(dialog).to_contain_text("Landed.")
    assert repository.git("log", "--format=%s").split("\n") == ["Land one", "Begin"]
    owner.press("Close")

    tile(owner, "two").get_by_role("button", name="Land").click()
    expect(dialog).to_contain_text("It conflicts with main in README.md")
    owner.press("Hand back to the agent")
    expect(tile(owner, "two")).to_contain_text("took 'Your branch conflicts with main")

    run.post("stop")
    owner.press("Tidy")
    expect(dialog.get_by_role("region", name="Removed")).to_contain_text("/one")
    expect(dialog.get_by_role("region", name="Kept")).to_contain_text("Write README.md")


@pytest.mark.full
def test_one_session_is_launched_in_a_worktree_and_an_agents_crew_is_offered(server, owner):
    repository = Repository(server)
    owner.go("/yard").press("Launch agent")
    owner.dialog.get_by_role("radio", name=re.compile(r"^\s*known")).check()
    owner.dialog.get_by_label("Working directory").fill(str(repository.path))
    owner.dialog.get_by_label("First prompt").fill(commits("new.txt", "new"))
    owner.dialog.get_by_label("In a new worktree").check()
    owner.press("Launch")
    owner.page.wait_for_url("**/sessions/*")
    session = owner.page.url.rpartition("/")[2]
    server.becomes(session, "done")
    owner.press("Land")
    owner.press("Merge")
    owner.says("Landed as")
    assert (repository.path / "new.txt").read_text() == "new\n"
    owner.press("Close")

    crew = {"name": "helpers", "members": [member("me")], "self": "me", "open": True}
    server.api.post(f"/api/sessions/{session}/crew", json=crew).raise_for_status()
    expect(owner.page.locator("#offers")).to_contain_text("helpers")
    assert owner.page.url.endswith(session)
    owner.press("Open")
    expect(tile(owner, "me")).to_be_visible()
    expect(owner.page.locator("#offers")).to_be_hidden()


def test_a_runs_card_draws_chains_and_puts_lone_members_side_by_side(server, owner):
    lone = [member(name, manual=True) for name in ("one", "two")]
    launch(server, member("lead", manual=True), member("next", after="lead"), *lone)
    chips = owner.go("/crews").page.locator(".run-card .member-chip")
    expect(chips).to_have_text(["lead", "next", "one", "two"])
    lead, follower, one, two = (chip.bounding_box()["y"] for chip in chips.all())
    assert lead == follower < one == two
