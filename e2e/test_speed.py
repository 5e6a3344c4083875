"""What a browser is spared. bench/browser.py measures what that is worth."""

import pytest
from playwright.sync_api import expect

from e2e.files import FilesPage
from e2e.workbench import PHONE, received, recorder
from tests.support.waiting import eventually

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
_ALL_LIVE = "(count) => document.querySelectorAll('[tile][data-state=live]').length === count"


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


def test_the_first_load_is_small_and_other_pages_need_no_more_scripts(server, owner):
    owner.go("/yard").tile(session := server.shell()).state("live")
    loaded = owner.page.evaluate("performance.getEntries().map(entry => entry.toJSON())")
    loaded = [entry for entry in loaded if entry.get("transferSize")]
    assert loaded[0]["encodedBodySize"] < loaded[0]["decodedBodySize"] / 3
    assert sum(e["transferSize"] for e in loaded if not e["name"].endswith(".woff2")) < 400_000

    fetched = []
    owner.page.on("request", lambda request: fetched.append(request.resource_type))
    owner.page.locator(f"#session-list a[href$='{session}']").first.click()
    expect(owner.page.locator("session-terminal:not([tile])[data-state=live]")).to_be_visible()
    assert "fetch" in fetched
    assert not {"script", "stylesheet", "document"} & set(fetched)


@pytest.mark.full
def test_a_flooding_tile_keeps_up_and_a_wheel_types_into_none(server, owner):
    flooding, quiet = server.sh("read x; seq 400000; echo end; read x"), recorder(server)
    owner.go("/yard").tile(flooding).state("live")
    owner.tile(quiet).shows("READY").element.click()
    server.view(flooding).type("\r")
    owner.mouse.wheel(0, 300)
    owner.tile(flooding).shows("400000end")
    owner.keyboard.type(".")
    assert received(server, quiet, ".") == b""


@pytest.mark.full
def test_a_node_that_outlives_its_page_keeps_no_terminal_in_memory(server, owner):
    sessions = [server.sh("read x") for _ in range(2)]
    page = owner.go("/yard").page
    page.wait_for_function(_ALL_LIVE, arg=len(sessions))
    page.evaluate("""() => {
      window.stray = document.querySelector(".tile h2");
      const panes = [...document.querySelectorAll("session-terminal")];
      window.terminals = panes.map(({terminal}) => new WeakRef(terminal));
      document.querySelector("#pages [href='/agents']").click();
    }""")
    page.wait_for_url("**/agents")

    def collected():
        page.request_gc()
        return page.evaluate("terminals.every((terminal) => !terminal.deref())")

    eventually(collected, "the terminals to be collected")
