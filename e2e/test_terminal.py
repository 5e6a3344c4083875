import hashlib
import os
import signal

import pytest
from playwright.sync_api import expect

from e2e.workbench import join, received, recorder
from tests.support.waiting import eventually


@pytest.mark.fault(11)
def test_shift_enter_does_not_submit(server, owner):
    owner.open(session := recorder(server))
    for key in ("Shift+Enter", "Enter", "."):
        owner.keyboard.press(key)
    assert received(server, session, ".") == b"\x1b\r\r"


@pytest.mark.fault(12)
def test_composed_text_arrives_once(server, owner):
    owner.open(session := recorder(server))
    owner.compose("nihao", "你好")
    assert received(server, session, "你好") == b""
    owner.keyboard.type(".")
    assert received(server, session, ".") == "你好".encode()


def test_wide_characters_take_two_cells(server, owner):
    terminal = owner.open(server.sh("printf '漢🙂🧪x'; read x")).shows("x")
    assert terminal.read("terminal.buffer.active.cursorX") == 7


def test_search_finds_what_has_scrolled_away(server, owner):
    terminal = owner.open(server.sh("echo needle; seq 300; echo needle; seq 300; read x"))
    terminal.shows("300")
    owner.keyboard.press("Control+Shift+F")
    owner.keyboard.type("needle")
    expect(terminal.element.locator("output")).to_have_text("2 of 2")
    owner.keyboard.press("Enter")
    expect(terminal.element.locator("output")).to_have_text("1 of 2")
    terminal.shows("needle")
    owner.keyboard.press("Escape")
    expect(terminal.element.get_by_label("Terminal input")).to_be_focused()


def test_a_url_opens_in_a_new_tab(server, owner):
    address = f"{server.url}/api/health"
    terminal = owner.open(server.sh(f"echo see {address}; read x")).shows(address)
    owner.mouse.move(*terminal.point(10, 0), steps=3)
    expect(terminal.element.locator(".xterm-cursor-pointer")).to_be_visible()
    owner.mouse.click(*terminal.point(10, 0))
    with owner.page.context.expect_page() as opened:
        owner.page.get_by_role("menuitem", name="new tab").click()
    opened.value.wait_for_url(address)
    assert opened.value.evaluate("window.opener") is None


def test_ctrl_c_copies_a_selection_and_otherwise_interrupts(server, owner):
    terminal = owner.open(session := recorder(server))
    owner.mouse.dblclick(*terminal.shows("READY").point(2, 0))
    owner.keyboard.press("Control+C")
    eventually(lambda: owner.clipboard() == "READY")
    owner.keyboard.press("Control+C")
    owner.keyboard.type(".")
    assert received(server, session, ".") == b"\x03"


@pytest.mark.parametrize("keys", ["Control+V", "Control+Shift+V", "Shift+Insert"])
def test_a_paste_cannot_leave_its_brackets(server, owner, keys):
    owner.open(session := recorder(server, b"\x1b[?2004h"))
    owner.fill_clipboard("a\x1b[201~\x03b\r\nc")
    owner.keyboard.press(keys)
    assert received(server, session, "\x1b[201~") == b"\x1b[200~a[201~b\rc"


def test_right_click_copies_or_pastes_and_with_shift_opens_a_menu(server, owner):
    terminal = owner.open(session := recorder(server)).shows("READY")
    owner.mouse.dblclick(*terminal.point(2, 0))
    owner.mouse.click(*terminal.point(2, 0), button="right")
    eventually(lambda: owner.clipboard() == "READY")
    owner.mouse.click(*terminal.point(9, 9), button="right")
    assert received(server, session, "READY") == b""

    terminal.element.click(button="right", modifiers=["Shift"])
    owner.page.get_by_role("menuitemcheckbox", name="Right-click pastes").click()
    expect(owner.page.get_by_role("menu")).to_be_hidden()
    terminal.element.click(button="right")
    owner.page.get_by_role("menuitem", name="Select all").click()
    assert terminal.read("terminal.getSelection()").startswith("READY")


def test_a_program_with_the_mouse_gets_it_unless_shift_is_held(server, owner):
    terminal = owner.open(session := recorder(server, b"\x1b[?1000;1006h")).shows("READY")
    owner.fill_clipboard("not pasted")
    owner.keyboard.down("Shift")
    owner.mouse.move(*terminal.point(-0.3, 0))
    owner.mouse.down()
    owner.mouse.move(*terminal.point(9, 0))
    owner.mouse.up()
    owner.mouse.click(*terminal.point(9, 9), button="right")
    owner.keyboard.up("Shift")
    owner.page.get_by_role("menuitem", name="Copy").click()
    eventually(lambda: owner.clipboard() == "READY")
    owner.mouse.click(*terminal.point(2, 4), button="right")
    assert received(server, session, "\x1b[<2;3;5m") == b"\x1b[<2;3;5M"


def test_a_view_link_copies_and_never_pastes(server, new_browser):
    terminal = join(new_browser(), server.link(session := recorder(server))["url"])
    page = terminal.shows("READY").page
    page.mouse.dblclick(*terminal.point(2, 0))
    page.keyboard.press("Control+Insert")
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == "READY")
    page.keyboard.press("Control+V")
    terminal.element.click(button="right", modifiers=["Shift"])
    expect(page.get_by_role("menuitem", name="Paste", exact=True)).to_be_disabled()
    server.view(session).type(".")
    assert received(server, session, ".") == b""


def test_a_keyboard_alone_leaves_a_terminal_and_a_screen_reader_hears_it(server, owner):
    owner.page.add_init_script("localStorage.setItem('conductor.screenReader', 'on')")
    terminal = owner.open(session := recorder(server))
    field = terminal.element.get_by_label("Control Shift L leaves it")
    expect(terminal.element.get_by_role("listitem").first).to_contain_text("READY")
    for keys, focused in (
        ("Control+Shift+L", terminal.element),
        ("Enter", field),
        ("Control+Shift+L", terminal.element),
        ("Tab", owner.button("Reading view")),
        ("Shift+Tab", field),
    ):
        owner.keyboard.press(keys)
        expect(focused).to_be_focused()
    owner.go("/yard").tile(session).state("live").element.click()
    owner.keyboard.press(".")
    owner.keyboard.press("Control+Shift+L")
    expect(owner.page.locator(f"#tile-{session}")).to_be_focused()
    assert received(server, session, ".") == b""


@pytest.mark.fault(2)
def test_a_paste_of_a_mebibyte_arrives_whole(server, owner):
    text = "aé漢🙂 012345" * 61681
    session = server.python(f"""
        import hashlib
        tty.setraw(0)
        print("READY")
        data = b""
        while len(data) < {len(text.encode())}:
            data += os.read(0, 4096)
        print(hashlib.sha256(data).hexdigest())
        os.read(0, 1)
    """)
    terminal = owner.open(session)
    owner.fill_clipboard(text)
    owner.keyboard.press("Control+V")
    terminal.shows(hashlib.sha256(text.encode()).hexdigest())


def test_leaving_the_page_does_not_cut_a_paste_short(server, owner):
    session = server.python("""
        tty.setraw(0)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        print("READY")
        signal.sigwait([signal.SIGUSR1])
        while not os.read(0, 65536).endswith(b"."):
            pass
    """)
    owner.open(session).read("terminal.paste('x'.repeat(2 ** 21) + '.')")
    owner.page.get_by_role("link", name="Yard", exact=True).click()
    owner.tile(session).state("live")
    os.kill(server.session(session)["pid"], signal.SIGUSR1)
    assert server.ended(session)["exitCode"] == 0


def test_only_the_window_that_sizes_a_session_reports_its_focus(server, owner, sign_in):
    session = recorder(server, b"\x1b[?1004h")
    owner.open(session)
    other = sign_in(server)
    other.open(session)
    owner.keyboard.type("(")
    before = received(server, session, "(")
    for window in (other, owner):
        window.page.get_by_label("Filter sessions").focus()
    assert received(server, session, "\x1b[O") == before + b"("


@pytest.mark.full
def test_with_a_gpu_it_draws_with_webgl_and_survives_losing_it(server, owner):
    # The software renderer stands in for a GPU, under a name that the page does not refuse.
    owner.page.add_init_script("""
        const {getContext} = HTMLCanvasElement.prototype;
        HTMLCanvasElement.prototype.getContext = function (kind, options) {
          const lenient = {...options, failIfMajorPerformanceCaveat: false};
          const context = getContext.call(this, kind, lenient);
          if (kind === "webgl2") window.gl = context;
          return context;
        };
        const {getParameter} = WebGL2RenderingContext.prototype;
        WebGL2RenderingContext.prototype.getParameter = function (name) {
          return name === 0x9246 ? "A GPU" : getParameter.call(this, name);
        };
    """)
    terminal = owner.open(server.sh("echo drawn; read x"))
    expect(terminal.element.locator(".xterm-rows")).to_have_count(0)
    assert terminal.text() == "drawn"
    owner.page.evaluate("gl.getExtension('WEBGL_lose_context').loseContext()")
    terminal.shows("drawn")
