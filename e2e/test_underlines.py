"""Paths are underlined, with no pointer near them, if they name a file."""

import pytest

from e2e.workbench import PHONE, join
from tests.support.waiting import eventually

pytestmark = pytest.mark.full

# The text above each underline, going by where that is drawn.
IN_THE_TERMINAL = """(pane) => [...pane.querySelectorAll(".path-underlines span")].map((line) => {
  const {cols, rows, buffer: {active}} = pane.terminal;
  const screen = pane.querySelector(".xterm-screen").getBoundingClientRect();
  const {left, right, top} = line.getBoundingClientRect();
  const column = (x) => Math.round((x - screen.left) * cols / screen.width);
  const row = active.viewportY + Math.round((top - screen.top) * rows / screen.height);
  return active.getLine(row).translateToString(false, column(left), column(right));
})"""
IN_THE_READING_VIEW = "() => [...CSS.highlights.get('path')].map(String)"
NOTE_REQUESTS = """({files}) => {
  const ask = files.ask.bind(files);
  window.located = [];
  files.ask = (op, fields) => (op === "locate" && located.push(...fields.paths), ask(op, fields));
}"""


def underlines(terminal, *expected, where=IN_THE_TERMINAL):
    eventually(lambda: terminal.element.evaluate(where) == list(expected), f"only {expected}")


@pytest.fixture
def session(server, folder):
    for name in ("a.py", "中文.md", ".env"):
        (folder / name).write_text("x\n")
    return server.shell(cwd=str(folder))


def test_underlines_follow_the_screen_and_the_disk(session, owner, folder):
    terminal = owner.open(session)
    owner.keyboard.type("clear; echo 🙂 a.py:3 no/such.py 中文.md later.txt\n")
    underlines(terminal, "a.py:3", "中文.md")
    (folder / "a.py").rename(folder / "later.txt")
    owner.keyboard.type("\n")
    underlines(terminal, "中文.md", "later.txt")

    owner.keyboard.type("clear; printf '%*s' $(($(tput cols) - 5)) ''; echo later.txt; seq 99\n")
    underlines(terminal)
    terminal.shows("99").read("terminal.scrollToTop()")
    underlines(terminal, "later", ".txt")
    owner.keyboard.type("printf '\\033[?1049h\\033[5;9H./later.txt '\n")
    underlines(terminal, "./later.txt")


def test_a_flood_of_paths_asks_for_few_of_them(session, owner):
    terminal = owner.open(session)
    terminal.element.evaluate(NOTE_REQUESTS)
    owner.keyboard.insert_text("seq -f f%g.c 200000; echo a.py")
    owner.keyboard.press("Enter")
    terminal.shows("f200000.c")
    underlines(terminal, "a.py")
    assert 0 < len(owner.page.evaluate("located")) < 1000


def test_a_phone_has_them_and_a_view_link_only_for_what_it_may_open(
    session, server, sign_in, new_browser
):
    server.view(session).type("clear; echo see a.py:3 .env no/such.py\n")
    phone = sign_in(server, **PHONE)
    underlines(phone.open(session), "a.py:3", ".env", where=IN_THE_READING_VIEW)
    phone.page.get_by_role("link", name="Sessions").tap()
    eventually(lambda: not phone.page.evaluate(IN_THE_READING_VIEW), "the marks to be let go of")
    underlines(join(new_browser(), server.link(session)["url"]), "a.py:3")
