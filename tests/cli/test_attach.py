"""`conductor attach` in a PTY of its own, with an emulator as the user's terminal."""

import os
import select
import termios
from contextlib import ExitStack, suppress

import pytest
from ptyprocess import PtyProcess

from tests.support.waiting import eventually
from tests.support.xterm import Witness


class Terminal:
    def __init__(self, server, *arguments):
        self.screen = Witness(100, 30)
        command = ["/bin/sh", "-c", '"$@"; echo "status $?"; read x', "sh", server.command]
        self.process = PtyProcess.spawn(
            [*command, *arguments], env=server.env, dimensions=(30, 100)
        )

    def shows(self, text):
        def probe():
            with suppress(OSError):
                while select.select([self.process.fd], [], [], 0)[0]:
                    self.screen.feed(os.read(self.process.fd, 65536))
            return text in self.screen.text()

        eventually(probe, repr(text))

    def type(self, text):
        self.process.write(text.encode())


@pytest.fixture
def attach():
    with ExitStack() as cleanup:

        def attach(server, wanted):
            terminal = Terminal(server, "attach", wanted)
            cleanup.callback(terminal.process.close, force=True)
            return terminal

        yield attach


def test_it_shows_types_sizes_and_passes_on_the_exit_code(server, attach):
    session = server.shell(name="mine")
    server.view(session).type("echo ear''lier\r")
    server.shows(session, "earlier")
    terminal = attach(server, "mine")
    terminal.shows("earlier")
    assert server.size(session) == (100, 30)

    terminal.process.setwinsize(20, 60)
    eventually(lambda: server.size(session) == (60, 20))
    terminal.type("exit 5\r")
    terminal.shows("mine exited with code 5.\nstatus 5")


def test_detaching_restores_the_terminal_and_leaves_the_session(server, attach):
    session = server.python(r"print('\x1b[?1049h\x1b[?1003;2004h\x1b[?25lREADY\x1b[c'); input()")
    terminal = attach(server, session[:6])
    terminal.shows("READY")
    assert all(map(terminal.screen.mode, (1049, 1003, 2004)))
    assert terminal.screen.replies == []

    terminal.type("\x1d")
    terminal.shows("keeps running.\nstatus 0")
    assert not any(map(terminal.screen.mode, (1049, 1003, 2004)))
    assert terminal.screen.mode(25)
    assert termios.tcgetattr(terminal.process.fd)[3] & termios.ICANON
    assert server.session(session)["status"] == "running"


def test_it_comes_back_after_the_server_does_with_what_was_typed(new_server, attach):
    server = new_server().start()
    session = server.shell()
    terminal = attach(server, session)
    terminal.shows("$")
    server.kill()
    terminal.shows("The server is away")
    terminal.type("echo mean''while\r")
    server.start()
    terminal.shows("meanwhile\n$")
    assert terminal.screen.text() == server.screen(session) == "$ echo mean''while\nmeanwhile\n$"


def test_it_lists_the_sessions_when_none_matches(server):
    session = server.shell(name="mine")
    result = server.run("attach", "other")
    assert result.returncode == 1
    assert f"{session}  mine" in result.stderr
    assert "needs a terminal" in server.run("attach").stderr  # the only one needs no name
