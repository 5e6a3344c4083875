"""The Files tab, and reading in the editor."""

import os
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from e2e.files import USERS, FilesPage, Project, png
from e2e.workbench import PHONE, Terminal, join
from tests.support.crews import launch, member
from tests.support.waiting import eventually

SCRIPT = "<script>localStorage.setItem('ran', 'yes')</script>"
RAW_FROM_A_LYING_HOST = """async ({files}) => {
  const {openRaw} = await import("/static/js/files/editor/raw.js");
  await openRaw(files, "a.html", {kind: "text", size: 1, encoding: "x,text/html"});
}"""


def test_files_are_found_opened_in_tabs_and_followed(project, files, owner):
    page, keys = owner.page, owner.keyboard
    loaded = "performance.getEntriesByType('resource').some(({name}) => name.includes('monaco'))"
    assert not page.evaluate(loaded)
    expect(files.entry("README.md")).to_contain_text("8 B")
    files.filter.fill("NEEDLE")
    elsewhere = files.pane.get_by_role("region", name="In folders not opened yet")
    expect(elsewhere.get_by_role("button")).to_have_text(["needle.txt api/deep/er"])
    expect(files.entry("README.md")).to_be_hidden()
    elsewhere.get_by_role("button").click()
    files.shows("found")
    files.press("deep")
    expect(files.entry("deep")).to_be_focused()
    for key in ("ArrowDown", "ArrowRight"):
        keys.press(key)
    expect(files.entry("needle.txt")).to_have_attribute("aria-selected", "true")

    files.open("api/users.py:100:5", shows="return 50")
    files.is_at(100, 5)
    project.write({"api/users.py": USERS.replace("return 50", "return 'fifty'")})
    files.shows("fifty")
    keys.press("Control+g")
    keys.type("7\n")
    files.is_at(7)
    keys.press("Control+f")
    keys.type("user_6")
    expect(files.editor.locator(".matchesCount")).to_have_text(re.compile("of 2"))
    files.press("Copy path")
    owner.says("Path copied")
    assert owner.clipboard() == "api/users.py"

    files.entry("README.md").click()
    files.shows("# Hello")
    keys.press("Control+Tab")
    expect(files.front).to_have_text("needle.txt")
    keys.press("Control+Shift+Tab")
    keys.press("Control+w")
    expect(files.tabs).to_have_text(["needle.txt", "users.py"])

    keys.press("Alt+t")
    expect(files.text).to_be_hidden()
    expect(page.locator(".xterm textarea")).to_be_focused()
    keys.press("Alt+t")
    files.shows("user_6")
    files.editor.get_by_role("separator").hover()
    page.mouse.down()
    page.mouse.move(600, 899)
    page.mouse.up()
    stage = page.locator(".terminal-stage").bounding_box()
    last_row = owner.terminal.element.locator(".xterm-rows > div", has_text=">")
    assert 6 <= stage["height"] / 18 < 7
    expect(last_row).to_be_in_viewport()

    page.reload()
    expect(files.tabs).to_have_text(["needle.txt", "users.py"])
    files.press("Close all tabs")
    expect(files.editor).to_be_hidden()


@pytest.mark.full
def test_what_is_not_text_is_shown_or_explained_and_never_runs(project, files, owner):
    page, path = owner.page, project.path
    (path / "dot.png").write_bytes(png(30, 20))
    (path / "data.bin").write_bytes(data := bytes(range(256)) * 9000)
    (path / "out").symlink_to(project.server.config)
    os.mkfifo(path / "pipe")
    (path / os.fsdecode(b"-odd\n\xff<b>")).write_text("odd one")
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" width="8" height="9">{SCRIPT}</svg>'
    project.write({"a.svg": svg, "a.html": SCRIPT, "large.log": "0123456789\n" * 100_000})

    files.entry("dot.png").click()
    expect(files.editor).to_contain_text("30 × 20")
    files.entry("data.bin").click()
    expect(files.editor).to_contain_text("A binary file")
    with page.expect_download() as download:
        files.button("Open raw").last.click()
    assert download.value.path().read_bytes() == data
    for name, why in (("out", "leads out"), ("pipe", "not a file")):
        files.entry(name).click()
        expect(files.editor.locator(".empty:visible")).to_contain_text(why)
    files.entry("-odd␊\ufffd<b>").click()
    files.shows("odd one")
    files.entry("large.log").click()
    expect(files.editor.locator(".pill")).to_have_text(["truncated", "read-only"])

    files.open("a.svg", shows="xmlns")
    files.press("Show the picture, or its text")
    expect(files.editor).to_contain_text("8 × 9")
    assert files.editor.locator("img:visible").get_attribute("src").startswith("data:")
    files.open("a.html", shows="localStorage")
    with page.expect_popup() as raw:
        files.press("Open raw")
    expect(raw.value.locator("pre")).to_have_text(SCRIPT)
    with page.expect_popup() as raw:
        owner.terminal.element.evaluate(RAW_FROM_A_LYING_HOST)
    expect(raw.value.locator("pre")).to_have_text(SCRIPT)
    assert page.evaluate("localStorage.getItem('ran')") is None


def test_changes_commits_and_touched_files_follow_the_agent(project, files, owner):
    changes, commits = files.section("Changes"), files.section("Commits")
    expect(changes).to_contain_text("Nothing has changed")
    script = "echo new > new.txt; sed -i 's/return 30/return 33/' api/users.py; rm README.md"
    project.server.submit(project.session, f"sh {script}")
    expect(changes.get_by_role("button")).to_have_text(
        ["D README.md +0 −1", "M users.py api +1 −1", "A new.txt +1 −0"]
    )
    expect(changes).to_contain_text("3 files +2 −2")
    expect(files.entry("new.txt")).to_contain_text("A")
    expect(files.entry("new.txt").get_by_label("touched")).to_be_visible()
    files.section("Touched").get_by_text("Touched").click()
    expect(files.section("Touched").get_by_role("button", name="new.txt")).to_contain_text(
        "seen by git"
    )

    changes.get_by_role("button", name="README.md").click()
    expect(files.editor.locator(".original .view-lines")).to_contain_text("# Hello")
    changes.get_by_role("button", name="users.py").click()
    files.shows("return 33")
    expect(files.editor.locator(".side-by-side .original")).to_contain_text("return 30")
    files.press("Show the diff inline")
    expect(files.editor.locator(".modified .line-delete").first).to_be_visible()
    expect(files.editor.locator(".side-by-side")).to_have_count(0)
    files.press("Open file")
    expect(files.tabs).to_have_text(["README.md diff", "users.py diff", "users.py"])
    files.is_at(60)

    project.commit({}, "Renumber\n\nThirty was taken.")
    files.pane.get_by_label("Refresh").click()
    short = project.git("rev-parse", "--short", "HEAD")
    expect(commits.get_by_role("button")).to_have_text([f"Renumber {short} · Owner · just now"])
    commits.get_by_role("button").click()
    expect(commits).to_contain_text("Thirty was taken.")
    commits.get_by_role("button", name="users.py api +1 −1").click()
    expect(files.front).to_have_text(f"users.py {short}")
    files.shows("return 33")


@pytest.fixture
def site(tmp_path):
    reach = "try { parent.document.title = 'reached' } catch { document.write('Kept out') }"
    (tmp_path / "index.html").write_text(f"<script>{reach}</script>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{httpd.server_port}/"
        httpd.shutdown()


def click_link(terminal, text):
    """It becomes one once the pointer has rested on it."""
    row, line = next((n, r) for n, r in enumerate(terminal.text().split("\n")) if text in r)
    terminal.page.mouse.move(*terminal.point(0, row + 3))
    terminal.page.mouse.move(*terminal.point(line.index(text) + 1, row))
    expect(terminal.element.locator(".xterm-cursor-pointer")).to_be_attached()
    terminal.page.mouse.down()
    terminal.page.mouse.up()


def test_paths_and_addresses_in_the_terminal_can_be_clicked(project, owner, site):
    terminal, files = owner.open(project.session), FilesPage(owner.page)
    for printed in ("no/such.py:1 ./api/users.py:42", 'File "README.md", line 2', site):
        project.server.submit(project.session, printed)
    terminal.shows(f"'{site}'")
    links = "(t) => new Promise((done) => t._core._linkProviderService.linkProviders.at(-1)"
    row = f"({links}.provideLinks(2, (all) => done(all.map(({{text}}) => text)))))(terminal)"
    assert terminal.read(row) == ["./api/users.py:42"]

    rows = terminal.read("terminal.rows")
    click_link(terminal, "api/users.py")
    files.is_at(42)
    expect(files.entry("users.py")).to_have_attribute("aria-selected", "true")
    files.press("Close all tabs")
    eventually(lambda: terminal.read("terminal.rows") == rows, "the terminal to have its room back")
    click_link(terminal, "README.md")
    files.is_at(2)

    files.press("Close all tabs")
    eventually(lambda: terminal.read("terminal.rows") == rows, "the terminal to have its room back")
    click_link(terminal, "http:")
    expect(owner.page.get_by_role("menuitem", name="Open in new tab")).to_have_attribute(
        "href", site
    )
    owner.page.get_by_role("menuitem", name="Preview in pane").click()
    expect(owner.page.frame_locator("iframe").locator("body")).to_have_text("Kept out")


@pytest.mark.full
def test_the_focused_tile_and_a_phone_open_files_too(project, owner, sign_in):
    owner.go(f"/yard?focus={project.session}").terminal.state("live")
    files = FilesPage(owner.page)
    expect(files.pane).to_be_hidden()
    files.show().open("README.md", shows="# Hello")
    owner.keyboard.press("Escape")
    owner.keyboard.type("nt ")
    files.shows("nt # Hello")

    phone = sign_in(project.server, **PHONE)
    phone.open(project.session)
    files = FilesPage(phone.page).show()
    files.entry("README.md").tap()
    files.shows("# Hello")
    expect(files.pane).to_be_hidden()
    assert files.editor.bounding_box() == phone.page.locator(".workspace").bounding_box()
    project.server.submit(project.session, "run make")
    files.editor.get_by_role("button", name=re.compile("Needs you.*Do you want")).tap()
    phone.press("Yes")
    project.server.becomes(project.session, "done")
    files.front.tap()
    files.shows("# Hello")
    files.show().open("api/users.py")
    for number, column in ((3, 14), (6, 13)):
        files.editor.locator(".line-numbers").get_by_text(str(number), exact=True).tap()
        files.is_at(number, column)
    files.button("Comment").tap()
    expect(files.editor.get_by_role("form")).to_contain_text("api/users.py:3–6")


@pytest.mark.full
def test_a_hosts_files_go_and_return_with_it(new_server, hosts, sign_in):
    server = new_server().start()
    project, owner = Project(server, hosts), sign_in(server)
    owner.open(project.session)
    files = FilesPage(owner.page).show()
    files.open("README.md", shows="# Hello")
    owner.keyboard.type("Oh ")

    with project.host.paused():
        server.restart()
        expect(files.pane).to_contain_text("machine is away. Files return with it.")
        owner.keyboard.press("Control+s")
        expect(files.editor.get_by_role("alert")).to_contain_text("machine is away")
    expect(files.entry("README.md")).to_be_visible()
    files.press("Save")
    project.holds("README.md", b"Oh # Hello\n")

    files.text.click()
    owner.keyboard.type("saved")
    with project.host.paused():
        owner.keyboard.press("Control+w")
        owner.dialog.get_by_role("button", name="Save", exact=True).click()
        files.text.click()
        owner.keyboard.type(", and typed meanwhile")
    project.holds("README.md", b"Oh # Hello\nsaved")
    too_much = "({files}) => files.ask('save', {}, 'x'.repeat(5e6)).catch(({code}) => code)"
    assert owner.terminal.element.evaluate(too_much) == "parcel_too_large"
    files.press("Save")
    project.holds("README.md", b"Oh # Hello\nsaved, and typed meanwhile")


@pytest.mark.full
def test_a_runs_guest_gets_the_files_of_the_member_shown_alone(server, new_browser):
    project = Project(server)
    run = launch(server, member("first"), member("second"), repository=project)
    link = server.api.post(f"/api/runs/{run.id}/links", json={"role": "view"}).json()["url"]
    page = new_browser().new_page()
    page.goto(link)
    page.get_by_label("Your name").fill("Guest")
    page.get_by_role("button", name="Join").click()
    files, tile = FilesPage(page), page.get_by_role("article", name="second")
    Terminal(tile.locator("session-terminal")).state("live")
    page.get_by_role("tab", name="Files").click()
    expect(files.pane).to_contain_text("Show a member alone")

    tile.get_by_label("Show this one alone").click()
    files.open("README.md", shows="# Hello")
    expect(files.editor.get_by_role("navigation")).to_contain_text("second")
    tile.get_by_label("Show this one alone").click()
    expect(files.editor).to_be_hidden()


def test_a_view_link_reads_but_not_secrets(project, new_browser):
    link = project.server.link(project.session)["url"]
    files = FilesPage(join(new_browser(), link).page).show()
    files.open("README.md", shows="# Hello")
    files.keyboard.type("x")
    expect(files.editor.locator(".monaco-editor-overlaymessage")).to_contain_text("view link")
    expect(files.text).to_have_text("# Hello")
    for shown in (False, True):
        files.keyboard.press("Alt+t")
        expect(files.text).to_be_visible(visible=shown)
    files.press("Keys")
    expect(files.editor.get_by_role("menuitemradio", name="Neovim")).to_be_disabled()
    for name, why in ((".git/config", "for controllers"), (".env", "secret")):
        files.open(name)
        expect(files.editor.locator(".empty:visible")).to_contain_text(why)


MENTIONS = """async (module) => {
  const {mentionsIn, placeIn} = await import(module);
  let seed = 7;
  const pick = (all) => all[(seed = (seed * 48271) % 2147483647) % all.length];
  const missed = [];
  for (let round = 0; round < 2000; round++) {
    const folder = pick(["", "./", "~/", "/srv/", "app/[id]/", "größe/"]);
    const path = folder + pick(["a.py", "x-1.d.ts"]);
    const line = pick([1, 42, 1234]);
    const place = pick([`:${line}`, `:${line}:7`, `:${line}-2000`, `(${line},7)`, `#L${line}`]);
    const spaced = `my files/${path}`;
    const before = pick(["", "at ", "(", "`", "--> ", "日本 ", "Read("]);
    const [named, text] = pick([
      [path, before + path + place + pick(["", ")", "."])],
      [spaced, `  File "${spaced}", line ${line}, in <module>`],
      [path, `+++ b/${path}${place}`],
    ]);
    const typed = placeIn(path + place);
    const found = mentionsIn(text).some((each) => each.path === named && each.line === line);
    if (!found || typed.path !== path || typed.line !== line) missed.push(text);
  }
  return [missed, mentionsIn("plain words, 1.5 and https://example.test/a.py:3")];
}"""


def test_a_place_is_found_however_a_program_prints_it(server, new_browser):
    page = new_browser().new_page()
    page.goto(f"{server.url}/sign-in")
    assert page.evaluate(MENTIONS, "/static/js/files/mentions.js") == [[], []]
