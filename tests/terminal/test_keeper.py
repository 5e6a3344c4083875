"""Keepers as a user meets them: through a real server and real PTYs."""

import hashlib
import os
import random
import signal
import socket
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from conductor.paths import connect_unix
from conductor.terminal import wire
from tests.support.server import alive
from tests.support.waiting import eventually


def test_the_program_has_a_terminal_of_the_size_asked_for(server):
    session = server.sh("test -t 0 && stty size; echo $TERM; pwd; read x", cols=91, rows=17)
    assert server.shows(session, "project") == f"17 91\nxterm-256color\n{server.project}"


def test_the_program_inherits_no_ignored_signal(server):
    session = server.sh("yes | head -1; echo done; read x")
    assert server.shows(session, "done") == "y\ndone"  # and no complaint of a broken pipe


@pytest.mark.parametrize(("script", "code"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_an_exit_leaves_its_code_and_last_screen(server, script, code):
    session = server.sh(f"echo last words; {script}")
    ended = server.ended(session)
    assert (ended["status"], ended["exitCode"]) == ("exited", code)
    assert server.screen(session) == "last words"
    eventually(lambda: not server.keepers(), "the keeper to end")


def test_only_the_last_screen_is_stored_and_only_for_its_owner(server):
    session = server.sh("echo scrolled-away; seq 100")
    server.ended(session)
    files = [file for file in server.data.rglob("*") if file.is_file()]
    files = [file for file in files if file.parent != server.data / "hooks/bin"]  # commands
    files = [file for file in files if server.data / "trials" not in file.parents]  # git's own
    assert {"screen.vt", "ending.json", "conductor.db"} <= {file.name for file in files}
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
    assert stat.S_IMODE(server.data.stat().st_mode) == 0o700
    kept = b"".join(file.read_bytes() for file in (server.data / "sessions" / session).iterdir())
    assert b"100" in kept
    assert b"scrolled-away" not in kept


def test_stop_ends_the_whole_tree_daemons_and_the_deaf_included(server):
    session = server.python("""
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if not os.fork():
            os.setsid()
            if os.fork():
                os._exit(0)
            print(f"READY {os.getpid()}")
        time.sleep(600)
    """)
    bystander = server.shell()
    daemon, agent = int(server.screen(session).split()[1]), server.session(session)["pid"]
    assert alive(daemon)

    assert server.api.delete(f"/api/sessions/{session}").json()["status"] == "stopped"
    assert not alive(agent)
    assert not alive(daemon)
    assert alive(server.session(bystander)["pid"])


def test_stop_lets_a_program_clean_up_first(server):
    session = server.sh("trap 'echo tidied; exit 3' HUP TERM; echo up; while :; do sleep .1; done")
    server.shows(session, "up")
    assert server.api.delete(f"/api/sessions/{session}").json()["exitCode"] == 3
    assert "tidied" in server.screen(session)


def test_a_killed_keeper_loses_its_own_session_and_no_other(server):
    victim, other = server.shell(), server.shell()
    viewer = server.view(victim)
    server.keeper(victim).kill()
    assert viewer.expect("exit")["status"] == "lost"
    assert server.session(victim)["exitCode"] is None
    assert server.session(other)["status"] == "running"


def test_a_keeper_ended_by_the_system_keeps_the_last_screen(server):
    session = server.sh("echo unsaved thoughts; read x")
    server.shows(session, "unsaved")
    server.keeper(session).terminate()
    assert server.ended(session)["status"] == "lost"
    assert server.view(session).text() == "unsaved thoughts"


@pytest.mark.fault(1)
def test_a_character_split_between_reads_is_not_dropped(server):
    session = server.python(r"""
        tty.setraw(0)
        os.write(1, b"READY A\xe2")
        os.read(0, 1)
        os.write(1, b"\x94\x80B\xffC")
        os.read(0, 1)
    """)
    live = server.view(session)
    live.type("x")
    live.sees("C")
    assert live.text() == server.view(session).text() == "READY A─B\ufffdC"
    live.type("x")
    live.expect("exit")
    assert server.screen(session) == "READY A─B\ufffdC"  # as it was stored


@pytest.mark.fault(2)
def test_a_big_paste_does_not_lose_its_tail(server):
    text = "".join(random.Random(2).choices("aé漢🙂 \r", k=700_000)).encode()[: 1024 * 1024]
    session = server.python(f"""
        import hashlib
        tty.setraw(0)
        print("READY")
        seen, count = hashlib.sha256(), 0
        while count < {len(text)}:
            seen.update(data := os.read(0, 1500))
            count += len(data)
            time.sleep(0.001)
        print(seen.hexdigest())
        os.read(0, 1)
    """)
    viewer = server.view(session)
    viewer.type(text)
    viewer.expect("inputAck", bytes=1024 * 1024)
    server.shows(session, hashlib.sha256(text).hexdigest())


@pytest.mark.fault(3)
def test_a_program_that_never_reads_freezes_nothing(server):
    deaf = server.python("tty.setraw(0); print('READY'); time.sleep(600)")
    viewer = server.view(deaf)
    viewer.type(b"x" * 200_000)
    viewer.expect("inputAck", bytes=200_000)

    other = server.view(server.shell())
    other.type("echo al''ive\r")
    other.sees("alive")
    keeper = server.keeper(deaf)
    assert keeper.cpu_percent(interval=0.3) < 20  # waiting, not spinning
    assert server.api.delete(f"/api/sessions/{deaf}").json()["status"] == "stopped"


def test_input_beyond_every_buffer_waits_and_still_arrives(server):
    size = 8 * 1024 * 1024
    session = server.python(f"""
        tty.setraw(0)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        print("READY")
        signal.sigwait([signal.SIGUSR1])
        count = 0
        while count < {size}:
            count += len(os.read(0, 65536))
        print("got", count)
        os.read(0, 1)
    """)
    viewer = server.view(session)
    with ThreadPoolExecutor() as pool:
        typing = pool.submit(viewer.type, b"x" * size)
        while viewer.expect("inputAck")["bytes"] < 512 * 1024:
            pass
        os.kill(server.session(session)["pid"], signal.SIGUSR1)
        viewer.expect("inputAck", bytes=size)
        typing.result()
    server.shows(session, f"got {size}")


@pytest.mark.parametrize("viewers", [0, 1, 3])
@pytest.mark.fault(6)
def test_a_query_is_answered_once_with_any_number_of_viewers(server, viewers):
    session = server.python(r"""
        tty.setraw(0)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        print("READY")
        signal.sigwait([signal.SIGUSR1])
        os.write(1, b"\x1b]7501;?\x1b\\\x1b[c\x1b[5n")
        heard = b""
        while not heard.endswith(b"\x1b[0n"):
            heard += os.read(0, 100)
        print(f"heard {heard.hex()}")  # in one write, so that no look falls between
        os.read(0, 1)
    """)
    watching = [server.view(session) for _ in range(viewers)]
    os.kill(server.session(session)["pid"], signal.SIGUSR1)
    heard = bytes.fromhex(server.shows(session, "heard").split()[-1])
    assert heard == b"\x1b]7501;?\x1b\\\x1b[?62;22c\x1b[0n"
    for viewer in watching:
        viewer.sees("heard")
        assert not any(query in viewer.output for query in (b"7501", b"\x1b[c", b"\x1b[5n"))


def test_a_server_that_stalls_does_not_stall_the_program(new_server, tmp_path):
    server = new_server().start()
    go, done = tmp_path / "go", tmp_path / "done"
    session = server.sh(
        f"until [ -e {go} ]; do sleep .05; done; seq 500000; echo END; touch {done}; read x"
    )
    viewer = server.view(session)
    server.process.send_signal(signal.SIGSTOP)
    try:
        go.touch()
        eventually(done.exists, "the program to get through its output")
    finally:
        server.process.send_signal(signal.SIGCONT)
    viewer.sees("END")
    viewer.sync()
    assert viewer.text() == server.screen(session)


def test_a_follower_that_catches_up_little_by_little_is_told_of_the_gap(server, tmp_path):
    """Here it is always some other message that pushes out the last of what was unsent."""
    go, done = tmp_path / "go", tmp_path / "done"
    session = server.sh(f"until [ -e {go} ]; do sleep .05; done; seq 300000; touch {done}; read x")
    path = server.data / "sessions" / session / wire.SOCKET_FILE
    with connect_unix(path, 10) as follower, connect_unix(path, 10) as other:
        follower.sendall(wire.control("attach", after=0))
        received = follower.recv(1)
        go.touch()
        eventually(done.exists, "the program to get through its output")
        while wire.control("gap") not in received:
            received = received[-100:] + follower.recv(16384)
            other.sendall(
                wire.control("resize", cols=80, rows=24, sizer=None)
                + wire.control("typed", id=0, typist="00")
            )
            assert other.recv(1024)


@pytest.mark.parametrize(
    "garbage",
    [
        wire.frame(wire.CONTROL, b"{"),
        wire.frame(wire.CONTROL, b"[]"),
        wire.frame(wire.INPUT, b"short"),
        wire.control("resize", cols=0, rows="many", sizer=None),
        wire.control("forget"),
    ],
)
def test_garbage_on_its_socket_ends_that_connection_alone(server, garbage):
    session = server.shell()
    with connect_unix(server.data / "sessions" / session / wire.SOCKET_FILE, 10) as peer:
        peer.sendall(wire.frame(99, b"from a newer server") + wire.control("novelty") + garbage)
        assert peer.recv(1) == b""
    assert server.screen(session) == "$"


def test_a_program_that_closes_its_terminal_is_still_watched(server):
    session = server.sh("echo closing; exec sleep 600 <&- >&- 2>&-")
    server.shows(session, "closing")
    agent = psutil.Process(server.session(session)["pid"])
    eventually(lambda: agent.name() == "sleep")
    assert server.keeper(session).cpu_percent(interval=0.3) < 20
    agent.terminate()
    assert server.ended(session)["exitCode"] == 128 + signal.SIGTERM


def test_a_turns_keeper_whose_server_dies_in_mid_order_says_so_and_starts_nothing(tmp_path):
    orders, stdin = socket.socketpair()
    ours, line = socket.socketpair()
    log_path = tmp_path / "log"
    with orders, stdin, ours, line, socket.socket() as listener, log_path.open("w") as log:
        command = [sys.executable, "-m", "conductor.terminal.pipe_keeper"]
        subprocess.run(command, stdin=stdin, env={"HOME": str(tmp_path)}, check=True)
        socket.send_fds(orders, [b"."], [line.fileno(), listener.fileno(), log.fileno()])
        ours.sendall(f'["{tmp_path}", {{"argv": ["tr'.encode())
    said = eventually(log_path.read_text)
    assert said.strip() == "The order was cut short, so nothing has been started."
    assert [*tmp_path.iterdir()] == [log_path]
