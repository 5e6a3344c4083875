"""Which terminals draw, and when. bench/browser.py measures what that is worth."""

import pytest

from e2e.files import FilesPage
from e2e.workbench import PHONE, received, recorder

# How often the rows change while the terminal takes two screens of output and some frames pass.
_DRAWINGS = """async ({terminal}, word) => {
  const frames = async () => {
    for (let left = 4; left; left--) await new Promise(requestAnimationFrame);
  };
  await frames();
  let changes = 0;
  const observer = new MutationObserver((records) => { changes += records.length; });
  observer.observe(terminal.element.querySelector(".xterm-rows"), {childList: true, subtree: true});
  await new Promise((done) => terminal.write(`${word}\\r\\n`.repeat(70), done));
  await frames();
  observer.disconnect();
  return changes;
}"""


@pytest.mark.parametrize("project", ["server"], indirect=True)
def test_a_hidden_terminal_draws_nothing_and_then_catches_up(project, sign_in):
    phone = sign_in(project.server, **PHONE)
    terminal = phone.open(project.session)

    def drawings(word):
        return terminal.element.evaluate(_DRAWINGS, word)

    assert drawings("beneath the reading view") == 0
    phone.press("Reading view")
    terminal.shows("beneath the reading view")
    assert drawings("in sight") > 0

    for style in ("display: none", "translate: 0 200vh"):
        terminal.element.evaluate("(pane, style) => { pane.style = style }", style)
        assert drawings(style) == 0
        terminal.element.evaluate("pane => { pane.style = '' }")
        terminal.shows(style)

    files = FilesPage(phone.page).show()
    files.entry("README.md").tap()
    files.shows("# Hello")
    assert drawings("beneath the editor") == 0


def test_a_flooding_tile_keeps_up_and_a_wheel_types_into_none(server, owner):
    flooding, quiet = server.sh("read x; seq 400000; echo end; read x"), recorder(server)
    owner.go("/yard").tile(flooding).state("live")
    owner.tile(quiet).shows("READY").element.click()
    server.view(flooding).type("\r")
    owner.mouse.wheel(0, 300)
    owner.tile(flooding).shows("400000end")
    owner.keyboard.type(".")
    assert received(server, quiet, ".") == b""
