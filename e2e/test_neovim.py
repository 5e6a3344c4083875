"""The real Neovim in the editor."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from e2e.files import USERS, FilesPage, Project
from e2e.test_reconnect import KEEP_SOCKETS
from e2e.workbench import join
from tests.support.neovim import neovims
from tests.support.server import alive
from tests.support.waiting import eventually

CONFIGURATION = "inoremap ( ()<Left>\n"

# Plays Neovim, which handles typed keys late, and now and then changes other lines by itself.
MIRRORING = r"""async () => {
  const { newModel } = await import("/static/js/files/editor/monaco.js");
  const { Mirror } = await import("/static/js/files/neovim/mirror.js");
  let seed = 11;
  const roll = (n) => (seed = (seed * 48271) % 2147483647) % n;
  const word = () => ["", "a", "é😀", "b c"][roll(4)];
  const model = newModel("a.txt", "as it was read");
  const mirror = new Mirror(model, () => {});
  const [lines, typed, wrong] = [[], [], []];
  let [at, handled] = [0, 0];
  const tell = (from, to, given) => {
    lines.splice(from, to - from, ...given);
    const cursor = [at + 1, lines[at].length + 1];
    mirror.follow({ mode: "i", elsewhere: null, handled, cursor }, { edits: [[from, to, given]] });
  };
  tell(0, 0, ["one", "two"]);
  for (let round = 0; round < 1000; round += 1) {
    const kind = roll(3);
    if (kind === 0) {
      typed.push(["x", "😀"][roll(2)]);
      mirror.guess(handled + typed.length, typed.at(-1));
    } else if (kind === 1) {
      const taken = typed.splice(0, roll(3));
      handled += taken.length;
      tell(at, at + 1, [lines[at] + taken.join("")]);
    } else {
      const from = roll(lines.length + 1);
      const to = from + roll(lines.length - from + 1);
      const given = Array.from({ length: roll(4) || +(to - from === lines.length) }, word);
      at = roll(lines.length + given.length - (to - from));
      tell(from, to, given);
    }
    const expected = lines.with(at, lines[at] + typed.join("")).join("\n");
    if (model.getValue() !== expected) wrong.push([round, model.getValue(), expected]);
  }
  return wrong.slice(0, 1);
}"""


class NeovimPage(FilesPage):
    def __init__(self, page):
        super().__init__(page)
        self.bar = self.editor.get_by_role("region", name="Neovim", exact=True)
        self.caret = self.editor.get_by_label("Keys for Neovim")
        self.late = self.editor.locator(".neovim-late")
        self.keys = self.editor.get_by_role("button", name=re.compile("^Keys"))

    def choose(self, keys):
        self.keys.click()
        self.page.get_by_role("menuitemradio", name=keys).click()

    def is_in(self, mode):
        expect(self.bar.locator("strong")).to_have_text(mode)
        expect(self.caret).to_be_focused()

    def type(self, keys):
        """With <Escape>, <Control+d> and the like for what is not a character."""
        for number, part in enumerate(re.split(r"<([A-Z][\w+]+)>", keys)):
            (self.keyboard.press if number % 2 else self.keyboard.type)(part)

    def answer(self, label):
        self.bar.get_by_role("button", name=label, exact=True).click()

    def line(self, text):
        return self.text.locator(".view-line", has_text=text).first

    def top_of(self, text):
        """Monaco may replace a line's element at any moment."""
        return eventually(self.line(text).bounding_box)["y"]

    def has_line(self, text):
        expect(self.line(re.compile(f"^{re.escape(text)}$".replace(r"\ ", r"\s")))).to_be_visible()


@pytest.fixture
def configured(server):
    (folder := server.home / ".config/nvim").mkdir(parents=True)
    (folder / "init.vim").write_text(CONFIGURATION)
    yield
    shutil.rmtree(folder)


def in_neovim(owner, project, path="api/users.py", shows="user_1"):
    owner.page.add_init_script(KEEP_SOCKETS)
    owner.open(project.session)
    vim = NeovimPage(owner.page).show()
    vim.open(path, shows=shows)
    vim.choose("Neovim")
    vim.is_in("Normal")
    return vim


def test_keys_text_and_the_mouse_all_reach_neovim(server, owner, configured):
    project = Project(server)
    vim = in_neovim(owner, project)
    [process] = neovims(server.process.pid)

    vim.type("O#")
    vim.has_line("#")
    vim.is_in("Insert")
    process.suspend()
    try:
        vim.type(" a<")
        expect(vim.late).to_have_text(" a<")
        vim.type("(")
        vim.has_line("# a<(")
    finally:
        process.resume()
    vim.has_line("# a<()")
    expect(vim.late).to_have_count(0)
    process.suspend()
    try:
        vim.type("b")  # the mapping has put an end to guessing
        owner.page.evaluate("new Promise(r => requestAnimationFrame(() => setTimeout(r)))")
        vim.has_line("# a<()")
    finally:
        process.resume()

    browser = owner.page.context.new_cdp_session(owner.page)
    for composition, word in (("にほ", "日本"), ("´", "é")):  # an input method, and a dead key
        places = {"selectionStart": 1, "selectionEnd": 1}
        browser.send("Input.imeSetComposition", {"text": composition, **places})
        expect(vim.caret).to_have_value(composition)
        browser.send("Input.insertText", {"text": word})
    vim.keyboard.insert_text("😀 said")
    owner.fill_clipboard(" <Esc> (pasted")
    vim.type("<Control+Shift+V>")
    first = "# a<(b日本é😀 said <Esc> (pasted)"
    vim.has_line(first)
    expect(vim.front.get_by_label("unsaved")).to_be_visible()

    vim.type("<Escape>:w")
    expect(vim.bar.locator("code")).to_have_text(":w")
    vim.type("<Enter>")
    project.holds("api/users.py", f"{first}\n{USERS}".encode())
    expect(vim.bar.get_by_role("status")).to_contain_text("written")
    expect(vim.front.get_by_label("unsaved")).to_be_hidden()

    vim.type("/return [12]$<Enter>")
    expect(vim.editor.locator(".neovim-match")).to_have_count(2)
    vim.type("Vj")
    vim.is_in("Visual line")
    vim.press("Copy")
    assert owner.clipboard() == "    return 1\ndef user_2():"
    vim.line("user_3").click(position={"x": 33, "y": 10})
    vim.is_in("Normal")
    vim.line("user_3").dblclick(position={"x": 50, "y": 10})
    vim.is_in("Visual")
    vim.type("cthird<Escape>")
    vim.has_line("def third():")

    vim.editor.get_by_role("button", name="Find").click()
    vim.type("user_7(")
    vim.is_at(14, 12)
    vim.type("<Escape>")
    vim.is_at(14, 5)
    vim.type("D")
    vim.has_line("def ")

    vim.type("80G0zt")
    vim.is_at(80)
    box = vim.editor.locator(".monaco-editor:visible").first.bounding_box()
    assert vim.top_of("user_40") == pytest.approx(box["y"], abs=2)
    vim.type("L0")
    vim.is_at(79 + int((box["height"] - 6) // 20))
    vim.line("user_43").hover()
    owner.mouse.wheel(0, 120)
    expect(vim.line("user_40")).to_be_hidden()
    vim.type("HIat the top<Escape>")
    assert vim.top_of("at the top") == pytest.approx(box["y"], abs=20)
    expect(vim.line("user_40")).to_be_hidden()

    vim.type(":split README.md<Enter>")
    screen = vim.editor.get_by_label("Neovim's screen")
    expect(screen).to_contain_text("# Hello")
    vim.type("<Control+w>c")
    expect(screen).to_be_hidden()

    vim.type(":confirm q<Enter>")
    vim.answer("No")
    expect(vim.editor).to_be_hidden()
    assert (project.path / "api/users.py").read_text() == f"{first}\n{USERS}"


@pytest.mark.full
def test_unsaved_text_outlasts_other_tabs_a_drop_and_neovim_itself(server, owner):
    project = Project(server)
    vim = in_neovim(owner, project, "README.md", "Hello")
    [process] = neovims(server.process.pid)
    vim.type("A one")
    owner.page.evaluate("sockets.forEach(socket => socket.close())")
    vim.type(" two<Escape>")
    vim.is_in("Normal")
    vim.has_line("# Hello one two")

    vim.open("api/users.py:30", shows="user_15")
    vim.is_in("Normal")
    vim.is_at(30)
    vim.keys.click()
    expect(owner.page.get_by_role("menuitemradio", name="Monaco")).to_be_disabled()
    vim.keys.click()
    vim.close("README.md")
    owner.dialog.get_by_role("button", name="Save", exact=True).click()
    project.holds("README.md", b"# Hello one two\n")
    expect(vim.tabs).to_have_count(1)
    eventually(lambda: not process.is_running(), "the closed tab's Neovim to go")

    vim.is_in("Normal")
    vim.type("ggIkept <Escape>")
    vim.is_in("Normal")
    vim.has_line("kept def user_1():")
    neovims(server.process.pid)[0].terminate()
    expect(vim.editor.get_by_role("alert")).to_contain_text("Neovim ended unexpectedly")
    vim.type("!")
    expect(vim.line("kept")).to_contain_text("!")
    vim.close("users.py")
    owner.dialog.get_by_role("button", name=re.compile("Don.t save")).click()

    vim.open("api/users.py", shows="user_1")
    expect(vim.bar.get_by_role("alert")).to_contain_text("left a swap file")
    vim.answer("Recover")
    vim.has_line("kept def user_1():")
    vim.type(":w<Enter>")
    project.holds("api/users.py", f"kept {USERS}".encode())

    expect(vim.front.get_by_label("unsaved")).to_be_hidden()
    vim.choose("Monaco")
    eventually(lambda: not neovims(server.process.pid), "Neovim to go")
    expect(vim.editor.locator("textarea:focus")).to_be_attached()
    vim.type("<Control+Home>dd<Control+s>")
    project.holds("api/users.py", f"ddkept {USERS}".encode())


@pytest.mark.full
def test_text_that_comes_back_with_the_page_keeps_the_editors_keys_after_a_save(server, owner):
    project = Project(server)
    vim = in_neovim(owner, project, "README.md", "Hello")
    vim.type("A one<Escape>")
    vim.is_in("Normal")
    vim.has_line("# Hello one")
    owner.page.get_by_role("link", name="Yard", exact=True).click()
    owner.tile(project.session).state("live")
    owner.page.go_back()
    vim.press("Save")
    project.holds("README.md", b"# Hello one\n")
    expect(vim.front.get_by_label("unsaved")).to_be_hidden()
    project.write({"README.md": "# Followed\n"})
    vim.shows("Followed")
    vim.text.click()
    vim.type("dd<Control+s>")
    project.holds("README.md", b"# Followed\ndd")


@pytest.mark.full
def test_the_model_follows_any_edits_under_any_guesses(owner):
    assert owner.go("/yard").page.evaluate(MIRRORING) == []


@pytest.mark.full
def test_a_host_runs_neovim_for_the_owner_of_its_own_server_and_for_no_guest(
    server, owner, hosts, new_browser
):
    project = Project(
        server, lambda *args, **more: hosts(*args, flags=["--server-is-mine"], **more)
    )
    vim = in_neovim(owner, project, "README.md", "Hello")
    assert len(neovims(project.host.pty.pid)) == 1
    vim.type("xx:w<Enter>")
    project.holds("README.md", b"Hello\n")

    link = server.link(project.session, "control")["url"]
    guest = NeovimPage(join(new_browser(), link).page).show()
    guest.open("README.md", shows="Hello")
    guest.keys.click()
    expect(guest.editor).to_contain_text("Neovim is kept for the session's own window")
    expect(guest.page.get_by_role("menuitemradio", name="Neovim")).to_be_disabled()

    [process] = neovims(project.host.pty.pid)
    server.api.delete(f"/api/sessions/{project.session}")
    eventually(lambda: not alive(process.pid), "Neovim to go with its host")


@pytest.mark.full
def test_a_host_keeps_neovim_from_a_server_that_may_be_anothers(server, owner, hosts):
    owner.open(Project(server, hosts).session)
    vim = NeovimPage(owner.page).show()
    vim.open("README.md", shows="Hello")
    vim.keys.click()
    expect(vim.editor).to_contain_text("started without --server-is-mine")


@pytest.mark.full
def test_a_new_server_gives_a_saved_tab_a_new_neovim(new_server, sign_in):
    server = new_server().start()
    project, owner = Project(server), sign_in(server)
    vim = in_neovim(owner, project)
    vim.type("5G")
    vim.is_at(5)
    server.kill()
    expect(vim.bar).to_contain_text("away")
    vim.type("x")
    server.start()
    owner.says("The keys typed meanwhile were dropped.")
    eventually(lambda: neovims(server.process.pid))
    expect(vim.bar).not_to_contain_text("away")
    vim.is_in("Normal")
    vim.type("dG:w<Enter>")
    project.holds("api/users.py", "".join(USERS.splitlines(keepends=True)[:4]).encode())
