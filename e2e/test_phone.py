import re

import pytest
from playwright.sync_api import expect

from e2e.files import FilesPage
from e2e.workbench import PHONE, Finger, join, received, recorder
from tests.support.waiting import eventually

# Chromium has no keyboard that covers the page as iOS's does, so this says what Safari would.
COVER = """([height, offsetTop]) => {
  for (const [name, value] of Object.entries({height, offsetTop}))
    Object.defineProperty(visualViewport, name, {value, configurable: true});
  visualViewport.dispatchEvent(new Event("resize"));
}"""


@pytest.fixture
def phone(server, sign_in):
    return sign_in(server, **PHONE)


def key(terminal, name):
    return terminal.element.get_by_role("group", name="Keys").get_by_role(
        "button", name=name, exact=True
    )


def tap(terminal, *names):
    for name in names:
        key(terminal, name).tap()


def switch_view(terminal):
    terminal.element.get_by_role("button", name="Reading view").tap()


def reading(terminal):
    return terminal.element.get_by_role("region", name="Terminal text")


def set_modes(terminal, modes):
    terminal.read(f"new Promise(done => terminal.write('\\x1b[{modes}', done))")


class Typed:
    """What a recorder has been sent since the last look."""

    def __init__(self, server, session):
        self._server, self._session, self._looks = server, session, 0

    def __call__(self, terminal):
        self._looks += 1
        terminal.read(f"terminal.input('|{self._looks}|')")
        sent = received(self._server, self._session, f"|{self._looks}|")
        return sent.rpartition(b"|")[2]


def test_a_guest_with_control_has_the_keys_that_a_phone_lacks(server, new_browser):
    session = recorder(server)
    typed, context = Typed(server, session), new_browser(**PHONE)
    terminal = join(context, server.link(session, "control")["url"])
    page, field = terminal.page, terminal.element.get_by_label("Terminal input")

    tap(terminal, "esc", "Tab", "Shift+Tab", "Left", "Enter")
    assert typed(terminal) == b"\x1b\t\x1b[Z\x1b[D\r"
    expect(page.locator(":focus")).to_have_count(0)

    set_modes(terminal, "?1h")
    tap(terminal, "Raise or lower the keyboard", "Up", "ctrl", "Right", "ctrl")
    expect(key(terminal, "ctrl")).to_have_attribute("aria-pressed", "true")
    page.keyboard.type("cc")
    assert typed(terminal) == b"\x1bOA\x1b[1;5C\x03c"

    ime = context.new_cdp_session(page)  # as Android's keyboards type
    ime.send("Input.imeSetComposition", {"text": "ls", "selectionStart": 2, "selectionEnd": 2})
    tap(terminal, "Tab", "ctrl")
    ime.send("Input.imeSetComposition", {"text": "d", "selectionStart": 1, "selectionEnd": 1})
    expect(key(terminal, "ctrl")).to_have_attribute("aria-pressed", "false")
    assert typed(terminal) == b"ls\t\x04"

    finger = Finger(page)
    finger.down(key(terminal, "Down"))
    server.shows(session, b"\x1bOB".hex() * 3)
    finger.up()
    assert re.fullmatch(b"(\x1bOB){3,}", typed(terminal))
    expect(field).to_be_focused()
    assert typed(terminal) == b""

    watcher = join(context, server.link(session)["url"]).shows("READY")
    expect(reading(watcher)).to_be_visible()
    expect(watcher.element.locator(".key-row")).to_be_hidden()


@pytest.mark.full
def test_a_finger_scrolls_whatever_a_wheel_would_and_answers_no_dialog(server, phone):
    session = recorder(server, b"\n" * 900)
    typed, finger = Typed(server, session), Finger(phone.page)
    terminal = phone.open(session)
    switch_view(terminal)
    screen = terminal.shows("READY").element.locator(".xterm-screen")
    rows_back = "terminal.buffer.active.baseY - terminal.buffer.active.viewportY"
    row_px = screen.bounding_box()["height"] / 32

    finger.swipe(screen, 100)
    assert terminal.read(rows_back) == pytest.approx(100 / row_px, abs=1)
    finger.swipe(screen, 100, fling=True)
    eventually(lambda: terminal.read(rows_back) > 400 / row_px, "it to coast on")
    screen.tap()
    assert typed(terminal) == b""

    set_modes(terminal, "?1049h")
    finger.swipe(screen, -110)
    assert typed(terminal) == b"\x1b[B" * 5
    set_modes(terminal, "?1000;1006h")
    finger.swipe(screen, 110)
    assert re.fullmatch(rb"(\x1b\[<64;6[01];1[01]M){5}", typed(terminal))
    switch_view(terminal)
    finger.swipe(reading(terminal), 110)
    assert re.fullmatch(rb"(\x1b\[<64;\d+;\d+M){5}", typed(terminal))
    switch_view(terminal)

    session = recorder(server, b"\x1b[?1049h\x1b]7501;state=blocked:kind=permission\x07")
    server.becomes(session, "needs_input")
    typed, terminal = Typed(server, session), phone.open(session)
    expect(terminal.element.locator(".reply-question")).to_be_visible()
    finger.swipe(screen, -100)
    set_modes(terminal, "?1000;1006h")
    screen.tap()
    expect(terminal.element.get_by_label("Terminal input")).to_be_focused()
    assert typed(terminal) == b""


@pytest.mark.parametrize("sizer", ["desktop", pytest.param("phone", marks=pytest.mark.full)])
@pytest.mark.fault(16)
def test_the_keyboard_hides_no_prompt_and_resizes_nothing(server, phone, sizer):
    script = "trap 'echo resized' WINCH; seq 200; printf 'prompt>'; while :; do read x; done"
    session = server.sh(script, cols=50, rows=40)
    terminal, page = phone.open(session), phone.page
    if sizer == "phone":
        phone.press("Fit to my window")
        terminal.shows("prompt>resized")
    size, screen = server.size(session), server.screen(session)
    expect(reading(terminal)).to_be_hidden()

    def in_view(prompt, top, bottom):
        def probe():
            row, stage, keys = (
                terminal.element.locator(part).last.bounding_box()
                for part in (prompt, ".terminal-stage", ".key-row")
            )
            if not row:  # just redrawn
                return False
            ends = [box["y"] + box["height"] for box in (row, stage, keys)]
            return top <= stage["y"] <= row["y"] and ends == sorted(ends) and ends[2] == bottom

        eventually(probe, "the prompt and the keys to be just above the keyboard")

    tap(terminal, "Raise or lower the keyboard")
    page.set_viewport_size({"width": 390, "height": 544})
    in_view(".xterm-cursor", 0, 544)
    tap(terminal, "Raise or lower the keyboard")
    expect(page.locator(":focus")).to_have_count(0)
    page.set_viewport_size(PHONE["viewport"])
    expect(terminal.element.get_by_role("button", name="Reading view")).to_be_visible()

    switch_view(terminal)
    tap(terminal, "Raise or lower the keyboard")
    page.evaluate(COVER, [544, 120])
    in_view(".reading p:has-text('prompt>')", 120, 664)
    page.evaluate(COVER, [844, 0])
    switch_view(terminal)
    tap(terminal, "Raise or lower the keyboard")
    page.evaluate(COVER, [544, 0])
    in_view(".xterm-cursor", 0, 544)
    assert (server.size(session), server.screen(session)) == (size, screen)


@pytest.mark.full
def test_the_reading_view_follows_keeps_its_place_and_is_remembered(server, phone):
    script = r"""stty -echo; seq -f 'row %g' 700; printf '\033[31mred\033[m '; seq -s ' ' 60
        while read more; do seq -f "$more %g" 50; done"""
    session = server.sh(script)
    terminal, viewer = phone.open(session), server.view(session)
    view, page = reading(terminal), phone.page

    def line(text):
        return view.locator("p").get_by_text(text, exact=True)

    wrapped = view.locator("p", has_text="red")
    expect(wrapped).to_have_text("red " + " ".join(map(str, range(1, 61))))
    expect(line("red")).to_have_css("color", "rgb(242, 102, 108)")
    assert view.evaluate("view => view.scrollWidth") <= 390
    viewer.type("new\r")
    expect(line("new 50")).to_be_in_viewport()

    Finger(page).swipe(view, 300)
    expect(line("new 50")).not_to_be_in_viewport()
    place = line("new 10").bounding_box()
    viewer.type("later\r")
    terminal.shows("later 50")
    assert line("new 10").bounding_box() == place

    expect(line("row 1")).to_have_count(0)
    eventually(lambda: view.evaluate("view => view.scrollTop = 0") or line("row 1").count())
    rows = [text for text in view.locator("p").all_text_contents() if text.startswith("row")]
    assert rows == [f"row {number}" for number in range(1, 701)]
    tap(terminal, "Enter")
    expect(view.locator("p").last).to_be_in_viewport()
    assert server.size(session) == (120, 32)

    switch_view(terminal)
    phone.open(session).shows(" 50")
    expect(view).to_be_hidden()


@pytest.mark.parametrize("project", ["server"], indirect=True)
@pytest.mark.full
def test_a_path_and_an_address_in_the_reading_view_can_be_tapped(project, phone):
    terminal = phone.open(project.session)
    terminal.read(r"terminal.write('\r\n\x1b[1mapi/users.py:3\x1b[m (http://localhost:1/a).')")
    reading(terminal).get_by_role("link", name="http://localhost:1/a", exact=True).tap()
    expect(phone.page.get_by_role("menuitem", name="Preview in pane")).to_be_visible()
    phone.keyboard.press("Escape")
    reading(terminal).get_by_text("api/users.py:3").tap()
    FilesPage(phone.page).is_at(3, 1)
