"""Agents outlive the server."""

import os
import signal

import pytest

from tests.support.server import alive
from tests.support.waiting import eventually

GENTLE_ENDINGS = signal.SIGTERM, signal.SIGINT, signal.SIGHUP
ON_SIGNAL = """
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("READY")
    signal.sigwait([signal.SIGUSR1])
"""


@pytest.mark.parametrize(
    "ending",
    [signal.SIGKILL, *(pytest.param(n, marks=pytest.mark.full) for n in GENTLE_ENDINGS)],
)
def test_the_next_server_has_the_same_process_screen_token_and_links(new_server, ending):
    server = new_server().start()
    session = server.shell(name="survivor")
    viewer = server.view(session, cols=100, rows=30)
    viewer.type("kept=4417; echo be''fore\r")
    server.shows(session, "before\n$")
    link, token, before = server.link(session), server.token, server.session(session)
    screen = server.screen(session)

    server.stop(ending)
    assert viewer.closed()[0] not in (4401, 4403, 4404)
    server.start()

    assert server.token == token
    assert server.session(session) == before | {"viewers": 0}
    assert server.view(session, link["token"]).text() == screen
    server.view(session).type("echo $kept\r")
    server.shows(session, "\n4417")


@pytest.mark.full
def test_a_stopping_server_says_how_many_run_on(new_server):
    server = new_server().start()
    server.shell(), server.shell()
    assert server.stop() == 0
    assert "2 sessions keep running" in server.log.read_text()


def test_an_exit_while_the_server_is_away_shows_its_code_and_last_screen(new_server):
    server = new_server().start()
    session = server.python(ON_SIGNAL + "    print('\\x1b]9;build failed\\x07bye'); sys.exit(9)")
    pid = server.session(session)["pid"]
    server.kill()
    os.kill(pid, signal.SIGUSR1)
    eventually(lambda: not server.keepers(), "the keeper to end")

    server.start()
    assert server.session(session).items() >= {"status": "exited", "exitCode": 9}.items()
    assert server.screen(session) == "READY\nbye"
    viewer = server.view(session)
    assert viewer.text() == "READY\nbye"
    assert viewer.expect("exit")["exitCode"] == 9
    assert server.activity(session)[-2:] == ["build failed", "Exited with code 9"]


def test_signals_made_while_it_is_away_arrive_once(new_server, tmp_path):
    server = new_server().start()
    said = tmp_path / "said"
    session = server.python(
        "    print('\\x1b]9;first\\x07')"
        + ON_SIGNAL
        + rf"""
    print("\x1b]9;second\x07\x1b]7501;state=blocked:msg=b2s/\x07")
    open("{said}", "w").close()
    time.sleep(600)
    """
    )
    eventually(lambda: "first" in server.activity(session))
    pid = server.session(session)["pid"]
    server.kill()
    os.kill(pid, signal.SIGUSR1)
    eventually(said.exists)

    server.start()
    eventually(lambda: server.session(session)["attention"]["state"] == "needs_input")
    assert server.activity(session)[1:] == ["first", "second", "ok?"]
    server.restart()
    assert server.session(session)["attention"]["message"] == "ok?"
    assert server.activity(session)[1:] == ["first", "second", "ok?"]


def test_after_a_reboot_sessions_are_lost_and_can_be_relaunched(new_server):
    server = new_server().start()
    session = server.sh("echo again; read x", name="mine")
    keeper, pid = server.keeper(session), server.session(session)["pid"]
    server.kill()
    keeper.kill()
    eventually(lambda: not alive(pid))

    assert server.start().session(session)["status"] == "lost"
    fresh = server.api.post(f"/api/sessions/{session}/resume")
    assert fresh.status_code == 201
    assert fresh.json().items() >= {"name": "mine", "resumedFrom": session}.items()
    server.shows(fresh.json()["id"], "again")
    assert server.api.post(f"/api/sessions/{session}/resume").status_code == 409


def test_could_not_check_is_not_taken_for_dead(new_server):
    server = new_server().start()
    slow, other = server.shell(), server.shell()
    keeper = server.keeper(slow)
    keeper.suspend()
    try:
        server.restart()
        assert server.screen(other) == "$"
        assert server.session(slow)["status"] == "running"
    finally:
        keeper.resume()
    assert server.screen(slow) == "$"


def test_no_key_is_lost_or_doubled_across_a_kill(new_server):
    server = new_server().start()
    session = server.sh("stty -icanon -echo; echo READY; cat")
    server.shows(session, "READY")
    keys = b"abcdefghijklmnopqrstuvwxyz"
    viewer = server.view(session)
    viewer.type(keys[:5])
    viewer.expect("inputAck", bytes=5)
    viewer.type(keys[5:15])  # these may or may not get through
    server.restart()

    back = server.view(session, resume=viewer.welcome["resume"])
    assert back.all("inputAck")[0]["bytes"] == back.welcome["inputBytes"] >= 5
    back.type(keys[back.welcome["inputBytes"] :])
    assert server.shows(session, "z") == f"READY\n{keys.decode()}"


@pytest.mark.full
def test_the_window_that_sized_a_session_still_does(new_server):
    server = new_server().start()
    session = server.shell()
    sizer = server.view(session, cols=150, rows=40)
    second = server.view(session, cols=90, rows=30)
    server.restart()
    server.view(session, cols=90, rows=30, resume=second.welcome["resume"])
    back = server.view(session, cols=150, rows=40, resume=sizer.welcome["resume"])
    assert back.all("snapshot")[0]["viewer"] == back.welcome["viewer"]
    assert server.size(session) == (150, 40)


@pytest.mark.full
def test_a_data_directory_longer_than_a_socket_address_works(new_server):
    server = new_server(data="a long name, 100% überlang/" * 8 + "data").start()
    session = server.shell()
    assert server.restart().screen(session) == "$"
    assert server.run("shutdown", "--sessions").stdout == "Stopped the server and 1 session.\n"


def test_ended_sessions_go_after_their_retention(new_server):
    server = new_server(config={"exitedRetention": "1s"}).start()
    running, ended = server.shell(), server.sh("exit 0")
    eventually(lambda: server.api.get(f"/api/sessions/{ended}").status_code == 404)
    assert [folder.name for folder in (server.data / "sessions").iterdir()] == [running]
