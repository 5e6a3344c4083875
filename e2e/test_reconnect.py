import pytest
from playwright.sync_api import expect

from e2e.workbench import join, received, recorder
from tests.support.waiting import eventually

# Keeps the page's sockets where a test can reach them, to cut them as a network would.
KEEP_SOCKETS = """
window.sockets = [];
window.WebSocket = class extends WebSocket {
  constructor(url) { super(url); if (url.includes("/sessions/")) sockets.push(this); }
};
"""


@pytest.mark.full
def test_both_pages_come_back_by_themselves_after_a_kill(new_server, sign_in, new_browser):
    server = new_server().start()
    owner = sign_in(server)
    session = owner.launch("Shell")
    owner.terminal.prompt("kept=4417; echo be''fore")
    guest = join(new_browser(), owner.share()).shows("before")
    pid, screen = server.session(session)["pid"], server.screen(session)

    server.kill()
    owner.terminal.state("away"), guest.state("away")
    expect(owner.page.locator("#away")).to_be_visible()
    server.start()
    owner.terminal.state("live"), guest.state("live")
    expect(owner.page.locator("#away")).to_be_hidden()

    assert server.session(session)["pid"] == pid
    assert owner.terminal.text() == guest.text() == screen
    owner.terminal.prompt("echo x$kept")
    guest.shows("x4417")

    owner.terminal.prompt("seq 300; exit")
    whole = owner.terminal.state("ended").text(scrollback=True)
    server.kill()
    owner.terminal.state("away")
    server.start()
    assert owner.terminal.state("ended").text(scrollback=True) == whole


@pytest.mark.fault(8)
def test_replay_does_not_double_the_screen_or_the_keys(server, owner):
    owner.page.add_init_script(KEEP_SOCKETS)
    session = recorder(server, "┌─ box ─┐\r\n└───────┘\r\n".encode())
    terminal = owner.open(session)
    for drop, key in enumerate("abcde", start=2):
        owner.keyboard.type(key)
        owner.page.evaluate("sockets.at(-1).close()")
        owner.keyboard.type(key.upper())
        eventually(lambda drop=drop: owner.page.evaluate("sockets.length") == drop)
        terminal.state("live")
    owner.keyboard.type(".")
    assert received(server, session, ".") == b"aAbBcCdDeE"
    eventually(lambda: terminal.text(scrollback=True) == server.screen(session))


@pytest.mark.fault(5)
def test_replayed_queries_are_not_typed_as_garbage(server, owner):
    session = recorder(server, b"\x1b[c\x1b[6n\x1b]11;?\x07")
    answered = received(server, session, "\x07")
    for _ in range(4):
        owner.open(session).shows("READY")
    owner.keyboard.type(".")
    assert received(server, session, ".") == answered + b"\x07"


@pytest.mark.fault(7)
def test_modes_set_long_ago_hold_for_a_late_viewer(server, owner):
    session = server.python(r"""
        tty.setraw(0)
        os.write(1, b"\x1b[?1049;1000;1006;2004hHEADER")
        for n in range(300_000):
            sys.stdout.buffer.write(b"\x1b[2;1Hupdate %7d" % n)
        os.write(1, b"\r\nREADY\r\n")
        while True:
            os.write(1, os.read(0, 99).hex().encode())
    """)
    terminal = owner.open(session).shows("HEADER")
    owner.mouse.move(*terminal.point(9, 4))
    owner.mouse.wheel(0, -120)
    assert received(server, session, "M").startswith(b"\x1b[<64;10;5")
    owner.fill_clipboard("pasted")
    owner.keyboard.press("Control+V")
    assert received(server, session, "\x1b[201~").endswith(b"\x1b[200~pasted")


@pytest.mark.parametrize("asked_by", ["scrolling", "a pause"])
def test_the_scrollback_is_made_whole_after_a_skip(server, owner, asked_by):
    ticking = "while :; do printf '\\r.'; sleep .1; done" if asked_by == "scrolling" else "read x"
    session = server.sh(f"read x; seq 300000; echo END; {ticking}")
    terminal = owner.open(session)
    # The page is busy for as long as the program writes, so it cannot keep up.
    owner.page.evaluate(
        """async ([session, token]) => {
          document.querySelector("session-terminal").terminal.input("\\r");
          for (let screen = ""; !screen.includes("END"); ) {
            const request = new XMLHttpRequest();
            request.open("GET", `/api/sessions/${session}/screen`, false);
            request.setRequestHeader("Authorization", `Bearer ${token}`);
            request.send();
            screen = request.responseText;
          }
        }""",
        [session, server.token],
    )
    terminal.shows("END")
    owner.mouse.move(*terminal.point(5, 5))
    last = "\n".join(map(str, range(298_000, 300_001)))

    def whole():
        if asked_by == "scrolling":
            owner.mouse.wheel(0, -120)
        return last in terminal.text(scrollback=True)

    eventually(whole, "the scrollback")


def test_a_page_from_before_an_upgrade_is_loaded_anew_when_it_is_left(owner):
    def goes_to(name):
        """Whether the shell has lasted."""
        page.evaluate("window.lasted = true")
        page.get_by_role("link", name=name, exact=True).click()
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        return page.evaluate("window.lasted ?? false")

    def as_an_older_shell(route):
        route.continue_(headers=route.request.headers | {"x-conductor-edition": "older"})

    page = owner.go("/yard").page
    assert goes_to("Usage")
    page.route("**/councils", as_an_older_shell, times=1)
    assert not goes_to("Councils")
    assert page.url == f"{owner.url}/councils"
