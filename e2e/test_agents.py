"""The Agents page, yolo and Resume."""

import re

import pytest
from playwright.sync_api import expect


@pytest.mark.full
def test_an_agent_is_added_changed_hidden_and_restored(new_server, sign_in):
    server = new_server().start()
    owner = sign_in(server).go("/agents")
    form, row = owner.dialog, owner.page.locator("#agent-my-tool")
    owner.press("Add agent")
    form.get_by_label("Name", exact=True).fill("My tool")
    form.get_by_label("Id", exact=True).fill("my-tool")
    form.get_by_label("Command", exact=True).fill("no-such-program")
    expect(form.get_by_role("status")).to_contain_text("not on the server's PATH")
    form.get_by_label("Command", exact=True).fill("sh -c 'echo $KEY; sleep 99'")
    form.get_by_label("Variables, one").fill("KEY=sesame\nnot a variable")
    owner.press("Save")
    expect(form.get_by_role("alert")).to_contain_text("NAME=value")
    form.get_by_label("Variables, one").fill("KEY=sesame")
    owner.press("Save")
    expect(row).to_contain_text("added")

    owner.press("Edit My tool")
    expect(form.get_by_label("Variables, one")).to_have_value("KEY=***")
    form.get_by_label("Description").fill("Says the word")
    owner.press("Save")
    expect(row).to_contain_text("Says the word")

    owner.press("Hide My tool")
    expect(row).to_have_count(0)
    owner.press("Restore My tool")
    expect(row).to_be_visible()
    owner.launch("My tool")
    owner.terminal.shows("sesame")


@pytest.mark.full
def test_saving_a_built_in_unchanged_changes_nothing(new_server, sign_in):
    server = new_server().start()
    before = server.api.get("/api/catalog").json()["agents"][0]
    owner = sign_in(server).go("/agents")
    owner.press("Edit Claude Code")
    owner.press("Save")
    expect(owner.page.locator("#agent-claude")).to_contain_text("changed")
    after = server.api.get("/api/catalog").json()["agents"][0]
    assert after | {"signal": None} == before | {"source": "saved", "signal": None}


@pytest.mark.full
def test_a_launch_with_yolo_and_a_prompt_is_resumed_with_yolo(server, owner):
    owner.go("/yard").press("Launch agent")
    owner.dialog.get_by_role("radio", name=re.compile(r"^\s*known")).check()
    owner.dialog.get_by_label("Yolo").check()
    owner.dialog.get_by_label("First prompt").fill("run make")
    owner.press("Launch")
    owner.terminal.shows("took 'run make'")
    first = owner.page.url
    owner.press("Stop")
    owner.press("Stop session")
    owner.page.locator("#resume", has_text="Resume").click()
    owner.page.wait_for_url(lambda url: url != first)
    owner.terminal.state("live").shows("Stub agent")
    expect(owner.page.locator("#main").get_by_text("yolo", exact=True).first).to_be_visible()
    flags = server.did(owner.page.url.rpartition("/")[2], "arguments")[0]
    assert (flags[0], flags[-1]) == ("--resume", "--yes")


def test_interrupted_sessions_come_back_with_one_click(server, owner):
    session = server.agent()
    server.submit(session, "hello")
    owner.go("/yard")
    server.keeper(session).kill()
    owner.press("Resume all")
    expect(owner.page.locator("#interrupted")).to_have_count(0)
    expect(owner.page.locator("#group-running li")).to_have_count(1)
