import pytest
from playwright.sync_api import expect

from e2e.workbench import Workbench, received, recorder


def test_launching_goes_straight_to_a_terminal_that_takes_keys(owner):
    owner.launch("Shell")
    owner.terminal.prompt("echo n''y/f")  # each is a shortcut outside the terminal
    owner.terminal.shows("ny/f")
    expect(owner.page.get_by_role("navigation", name="Session list")).to_contain_text("project")


def test_the_directory_is_completed_and_the_arguments_are_split_as_by_a_shell(server, owner):
    (server.project / "a café").mkdir(exist_ok=True)
    owner.go("/yard").keyboard.press("n")
    owner.dialog.get_by_role("radio", name="Stub").check()
    expect(owner.dialog.get_by_text("On this computer")).to_be_hidden()  # the server is on it
    owner.dialog.get_by_label("Working directory").press_sequentially("~/project/a c")
    expect(owner.dialog.get_by_role("option")).to_have_text(["~/project/a café"])
    owner.page.wait_for_function("!document.querySelector('.htmx-request')")
    owner.dialog.get_by_role("option").click()
    owner.dialog.get_by_label("Name").fill("<b>mine</b>")
    owner.dialog.get_by_label("Extra arguments").fill("'pwd; read x'")
    owner.press("Launch")
    owner.terminal.shows("project/a café")
    expect(owner.page.get_by_role("heading", level=1)).to_have_text("<b>mine</b>")


def test_a_refusal_shows_in_the_dialog_and_loses_nothing(owner):
    owner.go("/yard").press("Launch agent")
    owner.dialog.get_by_label("Name").fill("kept")
    owner.dialog.get_by_label("Working directory").fill("/usr")
    owner.keyboard.press("Enter")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("allowedRoots")
    expect(owner.dialog.get_by_label("Name")).to_have_value("kept")


def test_stop_asks_first_and_remove_clears_it_away(server, owner):
    session = server.shell()
    terminal = owner.open(session)
    owner.press("Stop")
    assert server.session(session)["status"] == "running"
    owner.press("Stop session")
    expect(terminal.state("ended").element).to_contain_text("Stopped")
    owner.press("Remove")
    expect(owner.page.get_by_role("heading", name="Nothing is running")).to_be_visible()


@pytest.mark.fault(9)
def test_modes_from_a_dead_process_do_not_leak_into_the_next(server, owner):
    once = server.project / "ran-once"
    once.unlink(missing_ok=True)
    session = server.python(rf"""
        tty.setraw(0)
        if not os.path.exists("{once}"):
            open("{once}", "w").close()
            os.write(1, b"\x1b[?1003;1006hREADY")
            sys.exit(os.read(0, 1) and 0)
        os.write(1, b"READY\r\n")
        while True:
            os.write(1, os.read(0, 99).hex().encode())
    """)
    terminal = owner.open(session)
    owner.mouse.move(*terminal.point(5, 5))
    terminal.state("ended")
    owner.press("Relaunch")
    terminal.state("live").shows("READY")
    owner.mouse.move(*terminal.point(20, 9), steps=5)
    owner.keyboard.type(".")
    assert received(server, owner.page.url.rpartition("/")[2], ".") == b""


def test_an_update_keeps_focus_text_and_the_live_terminal(server, owner):
    terminal = owner.open(recorder(server, name="first"))
    terminal.read("terminal.marked = true")
    search = owner.page.get_by_label("Filter sessions")
    search.press_sequentially("sec")
    server.shell(name="second"), server.shell(name="third")
    expect(owner.page.locator("#session-list li")).to_have_count(3)
    expect(owner.page.locator("#session-list li:visible strong")).to_have_text(["second"])
    expect(search).to_be_focused()
    expect(search).to_have_value("sec")
    assert terminal.read("terminal.marked")


def test_back_and_forward_bring_live_pages(server, owner):
    owner.go("/yard")
    for name in ("one", "two"):
        server.sh(f"echo in-{name}; read x", name=name)
        owner.page.locator("#session-list").get_by_role("link", name=name).click()
        expect(owner.page.get_by_role("heading", level=1)).to_have_text(name)
        owner.terminal.shows(f"in-{name}")
    owner.page.go_back()
    owner.terminal.shows("in-one").state("live")
    owner.page.go_forward()
    owner.terminal.shows("in-two").state("live")


@pytest.mark.full
def test_on_this_computer_gives_a_command_and_closes_once_that_has_connected(
    new_server, new_browser, hosts
):
    server = new_server(config={"allowedHosts": ["workbench.test"]}).start()
    address = f"http://workbench.test:{server.port}"
    owner = Workbench(new_browser().new_page(), server, address).sign_in()
    owner.press("Launch agent")
    owner.dialog.get_by_label("On this computer").check()
    owner.dialog.get_by_role("radio", name="Claude Code").check()
    owner.dialog.get_by_label("Extra arguments").fill("--model 'a b'")
    command = f"conductor host --server {address} --insecure -- claude --model 'a b'"
    expect(owner.dialog.locator("pre")).to_have_text(command)
    owner.keyboard.press("Enter")
    expect(owner.button("Copy command")).to_have_attribute("data-copy", command)

    hosts(server, server.url, "cat", token=server.token, flags=["--name", "mine"])
    expect(owner.dialog).to_be_hidden()
    expect(owner.page.locator("#session-list")).to_contain_text("mine")
