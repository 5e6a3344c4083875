"""`conductor host` as the person at its terminal sees it."""

import re
import signal
import socket
import sys
import termios
import threading
import time

import psutil
import pytest
from websockets.sync.server import serve

from conductor.terminal.wire import ENDING_FILE
from tests.support.server import alive
from tests.support.waiting import eventually

SHELL = ("sh", "-c", "PS1='$ ' exec sh -i")


def host_of(server, hosts, *words, **options):
    return hosts(server, server.url, *words, token=server.token, **options)


def test_the_local_terminal_is_as_if_the_program_ran_in_it(server, hosts):
    host = host_of(server, hosts, *SHELL)
    host.prints(r"\$ ")
    host.type("stty size; echo token=$CONDUCTOR_HOST_TOKEN.\r")
    host.prints(r"30 200\s+token=\.")
    assert host.screen().startswith("conductor: Hosted at"), "what was on the screen stays"
    assert server.screen(host.session).split("\n")[1:] == host.screen().split("\n")[1:]

    host.pty.setwinsize(12, 50)
    eventually(lambda: server.size(host.session) == (50, 12))
    host.type("echo on$((1+1)); sleep 600\r")
    host.prints("on2")
    host.type("\x03")
    host.type("seq 60000; printf '\\033[?1049h\\033[?25l'; exit 7\r")
    assert host.wait() == 7
    counted = re.findall(rb"(\d+)\r+\n", host.output.partition(b"on2")[2])
    assert list(map(int, counted[-60000:])) == list(range(1, 60001)), "nothing is skipped"
    assert termios.tcgetattr(host.pty.fd) == host.modes
    assert host.output.rindex(b"\x1b[?1049l") > host.output.rindex(b"\x1b[?1049h")
    ended = server.ended(host.session)
    assert (ended["kind"], ended["status"], ended["exitCode"]) == ("hosted", "exited", 7)


@pytest.mark.parametrize(
    "number",
    [
        signal.SIGTERM,
        *(pytest.param(n, marks=pytest.mark.full) for n in (signal.SIGHUP, signal.SIGINT)),
    ],
)
def test_a_signal_goes_to_the_program_and_the_terminal_is_restored(server, hosts, number):
    host = host_of(server, hosts, "sh", "-c", "echo ready; exec sleep 600")
    host.prints("ready")
    assert termios.tcgetattr(host.pty.fd) != host.modes
    host.signal(signal.SIGTSTP)
    eventually(lambda: termios.tcgetattr(host.pty.fd) == host.modes)
    eventually(lambda: psutil.Process(host.pty.pid).status() == psutil.STATUS_STOPPED)
    host.signal(signal.SIGCONT)
    eventually(lambda: termios.tcgetattr(host.pty.fd) != host.modes)
    host.signal(number)
    assert host.wait() == 128 + number
    assert termios.tcgetattr(host.pty.fd) == host.modes


def test_with_no_terminal_and_no_address_it_uses_this_machines_server_and_dies_whole(server, hosts):
    host = hosts(
        server, "", "sh", "-c", "echo pid $$.; exec sleep 600", flags=["--no-local"], token=""
    )
    pid = int(server.shows(host.session, ".").split()[1].strip("."))
    assert b"pid" not in host.output
    host.signal(signal.SIGKILL)
    eventually(lambda: not alive(pid), "the program to end with its host")
    eventually(lambda: server.api.get(f"/api/sessions/{host.session}/screen").status_code == 503)
    assert server.api.delete(f"/api/sessions/{host.session}").json()["status"] == "stopped"


@pytest.mark.full
@pytest.mark.parametrize("jobs", [True, False])
def test_ctrl_z_suspends_both_or_with_no_shell_above_neither(server, hosts, jobs):
    program = (  # as the agents do it
        "import os, signal, termios, tty; before = termios.tcgetattr(0); tty.setraw(0);"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCONT]); print('ready'); os.read(0, 1);"
        "termios.tcsetattr(0, termios.TCSANOW, before); os.kill(0, signal.SIGTSTP);"
        "signal.sigwait([signal.SIGCONT]); print('is', 'back'); input()"
    )
    shell = ["dash", "-mc", '"$@"; echo at the shell; read x; fg', "dash"] if jobs else []
    host = host_of(server, hosts, sys.executable, "-c", program, prefix=shell)
    host.prints("ready")
    host.type("\x1a")
    if jobs:
        host.prints("at the shell")
        assert termios.tcgetattr(host.pty.fd) == host.modes
        assert b"is back" not in host.output
        host.type("\r")
    host.prints("is back")
    host.type("\r")
    assert host.wait() == 0


@pytest.mark.full
@pytest.mark.parametrize(("trap", "status"), [("", "exited"), ("trap '' HUP;", "stopped")])
def test_the_program_goes_with_the_terminal_even_if_it_ignores_that(server, hosts, trap, status):
    host = host_of(server, hosts, "sh", "-c", f"{trap} echo ready; read x")
    host.prints("ready")
    host.hang_up()
    assert server.ended(host.session)["status"] == status
    host.wait()


@pytest.mark.full
def test_a_host_that_was_held_up_still_shows_the_last_output(server, hosts):
    host = host_of(server, hosts, "sh", "-c", "echo ready; sleep 1; seq 20000")
    host.prints("ready")
    host.signal(signal.SIGSTOP)
    eventually(lambda: any(host.folder.glob(f"*/{ENDING_FILE}")))
    time.sleep(0.5)  # in which its keeper must not go
    host.signal(signal.SIGCONT)
    assert host.wait() == 0
    assert re.findall(rb"(\d+)\r+\n", host.output)[-20000:] == [
        b"%d" % (n + 1) for n in range(20000)
    ]
    assert "20000" in server.screen(host.session)


@pytest.mark.full
def test_a_signal_before_the_program_starts_leaves_nothing(server, hosts):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        host = hosts(server, f"http://127.0.0.1:{silent.getsockname()[1]}", "touch", "ran")
        with silent.accept()[0]:
            host.signal(signal.SIGTERM)
            assert host.wait() == 128 + signal.SIGTERM
    assert [*host.folder.iterdir(), *server.project.glob("ran")] == []


@pytest.mark.full
@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('mkdir gone; cd gone; rmdir ../gone; "$@"', "current directory is gone"),
        ('"$@" | cat', "not a terminal"),
    ],
)
def test_odd_surroundings_are_named(server, hosts, script, words):
    host = host_of(server, hosts, "true", prefix=["sh", "-c", script, "sh"])
    host.wait()
    assert words in host.output.decode()


def slowly(*case):
    return pytest.param(*case, marks=pytest.mark.full)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--server {url} --token wrong -- touch ran", "does not know that host token"),
        ("--server http://192.0.2.1 --token x -- touch ran", "in the clear"),
        slowly("--server {url} -- touch ran", "only with a token"),
        slowly("--server {url} --token {token} --switchyard -- touch ran", "not a switchyard"),
        slowly("--server https://192.0.2.1 --server-is-mine -- touch ran", "on this machine"),
        slowly("--server http://127.0.0.1:1 --token x -- touch ran", "cannot be reached"),
        slowly("--server https://a..invalid --token x -- touch ran", "cannot be reached"),
        slowly("--server ftp://x -- touch ran", "must be an http"),
        slowly("--server {url} --token {token} -- no-such-program", "not a program"),
        slowly("--signal-pattern ( -- touch ran", "--signal-pattern"),
        slowly("--signal-pattern x* -- touch ran", "empty"),
        slowly("--ice-udp-port 9-1 -- touch ran", "range"),
        slowly("--ice-public-ip here -- touch ran", "publicIp"),
        slowly("--stun example.org -- touch ran", "stun:HOST"),
        slowly("--agent nobody -- touch ran", "nobody"),
        slowly("", "Name the command"),
    ],
)
def test_a_mistake_is_named_and_nothing_starts(server, words, complaint):
    result = server.run("host", *words.format(url=server.url, token=server.token).split())
    assert (result.returncode, complaint in result.stderr) == (1, True), result.stderr
    assert not (server.project / "ran").exists()
    assert server.api.get("/api/sessions").json()["sessions"] == []


@pytest.mark.full
def test_a_redirect_is_held_to_the_same_rule(server):
    def redirect(connection, _):
        answer = connection.respond(302, "")
        answer.headers["Location"] = "ws://elsewhere.invalid/ws/host"
        return answer

    with serve(print, "127.0.0.1", 0, process_request=redirect) as moved:
        threading.Thread(target=moved.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{moved.socket.getsockname()[1]}"
        result = server.run("host", "--server", address, "--token", "x", "--", "true")
    assert (result.returncode, "elsewhere.invalid, the token too" in result.stderr) == (1, True)
