"""Saving in the editor, and commenting on lines."""

import pytest
from playwright.sync_api import expect

from e2e.files import USERS, FilesPage
from e2e.workbench import join


def test_a_save_keeps_the_files_form_and_stops_at_anothers_change(project, files, owner):
    keys, path = owner.keyboard, project.path / "notes.txt"
    path.write_bytes("\ufeffone\r\ntwo\r\n".encode())
    files.open("notes.txt", shows="two")
    keys.type("é\n")
    expect(files.front.get_by_label("unsaved")).to_be_visible()
    keys.press("Control+s")
    project.holds("notes.txt", "\ufeffé\r\none\r\ntwo\r\n".encode())
    expect(files.front.get_by_label("unsaved")).to_be_hidden()
    expect(files.entry("notes.txt").get_by_label("touched")).to_be_visible()

    keys.type("mine ")
    path.write_text("theirs\n")
    project.server.api.post(
        f"/api/sessions/{project.session}/events",
        json={"type": "file", "op": "edit", "path": "notes.txt"},
    ).raise_for_status()
    files.section("Touched").get_by_text("Touched").click()
    expect(files.section("Touched").get_by_label("edited")).to_be_visible()
    files.press("Save")
    expect(files.editor.get_by_role("alert")).to_contain_text("changed on disk by ")
    files.press("Compare")
    expect(files.editor.locator(".original .view-lines")).to_have_text("theirs")
    files.shows("mine one")
    assert path.read_text() == "theirs\n"
    files.press("Reload")
    expect(files.text).to_have_text("theirs")

    files.text.click()
    keys.type("kept")
    owner.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert "kept" in owner.page.evaluate("JSON.stringify(sessionStorage)")
    keys.type("!")
    with owner.page.expect_response(f"**/sessions/{project.session}"):
        owner.page.locator(f"#row-{project.session} a").first.click()
    expect(owner.page.locator(".xterm textarea")).to_be_focused()
    files.shows("kept!")
    expect(files.entry("notes.txt")).to_be_visible()
    path.write_text("theirs again\n")
    owner.page.get_by_role("link", name="Yard", exact=True).click()
    owner.tile(project.session).state("live")
    owner.page.go_back()
    files.shows("kept")
    files.close("notes.txt")
    files.press("Cancel")
    files.close("notes.txt")
    owner.dialog.get_by_role("button", name="Save", exact=True).click()
    files.press("Save anyway")
    project.holds("notes.txt", b"theirs\nkept!")

    files.text.click()
    keys.type(" not")
    keys.press("Control+w")
    files.press("Don't save")
    expect(files.editor).to_be_hidden()
    assert path.read_bytes() == b"theirs\nkept!"

    path.write_bytes(b"one\r\ntwo\n")
    files.open("notes.txt", shows="two")
    expect(files.editor.locator(".editor-line:visible")).to_contain_text("line endings")


@pytest.mark.full
def test_comments_go_to_the_chat_and_a_review_to_the_agent(project, files, owner, new_browser):
    keys = owner.keyboard
    guest = FilesPage(join(new_browser(), project.server.link(project.session)["url"]).page).show()
    guest.open("api/users.py:3", shows="user_2")
    guest.select_lines(2)
    expect(guest.editor.get_by_role("toolbar").get_by_role("button")).to_have_text(
        ["Comment", "Copy"]
    )
    guest.press("Comment")
    guest.keyboard.type("Why two?\n")

    owner.page.get_by_role("tab", name="Chat").click()
    card = owner.page.get_by_role("log", name="Messages").locator("li", has_text="Why two?")
    expect(card).to_contain_text("api/users.py:3–4")
    expect(card.locator("pre")).to_have_text("def user_2():\n    return 2")
    changed = USERS.replace("return 5\n", "return 55\n").replace("return 3\n", "return 33\n")
    project.write({"api/users.py": f"import os\n\n{changed}"})
    expect(card).to_contain_text("Lines moved since · now 5–6")
    card.get_by_role("button", name="Open").click()
    files.is_at(6, 13)
    files.press("Copy")
    owner.says("Copied")
    assert owner.clipboard() == "def user_2():\n    return 2"
    keys.press("Control+Shift+A")
    keys.type("Rename it.\n")
    asked = "api/users.py:5-6\n> def user_2():\n>     return 2\n\nRename it."
    assert project.prompts(1) == [asked]
    expect(owner.page.get_by_role("log", name="Messages")).to_contain_text("Sent to agent by")

    files.show().section("Changes").get_by_role("button", name="users.py").click()
    for side, number, words in (("modified", "55", "Too many."), ("original", "3", "Keep it.")):
        files.editor.locator(f".{side} .view-lines").get_by_text(number, exact=True).dblclick()
        files.press("Add to review")
        keys.type(f"{words}\n")
        expect(files.editor.locator(f".{side} .review-note")).to_have_text(words)
    project.write({"api/users.py": changed})
    files.press("Review 2")
    keys.type("Nearly there.")
    files.press("Send 2 comments to the agent")
    base = project.git("rev-parse", "HEAD")[:7]
    assert project.prompts(2)[1] == (
        "A review, with 2 comments. Please address each.\n\nNearly there.\n\n"
        "1. api/users.py:10\n>     return 55\n\nToo many.\n\n"
        f"2. api/users.py:6 (in commit {base})\n>     return 3\n\nKeep it."
    )
    expect(files.editor.locator(".review-note")).to_have_count(0)
    expect(owner.page.get_by_role("tab", name="Chat").locator("chat-count")).to_have_text("")
    expect(guest.page.get_by_role("tab", name="Chat").locator("chat-count")).to_have_text("4")
    guest.page.get_by_role("tab", name="Chat").click()
    guest.page.locator("li", has_text="Keep it.").get_by_role("button", name="Open").click()
    expect(guest.front).to_have_text(f"users.py at {base}")
    guest.is_at(6, 13)
