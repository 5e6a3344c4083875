"""A viewer's connection, against docs/protocol.md."""

import psutil
import pytest

from conductor.session.outbox import MAX_QUEUE_BYTES
from tests.support.waiting import eventually


def test_a_viewer_gets_welcome_snapshot_and_ready_in_that_order(server):
    session = server.sh("echo scrolled-away; seq 100; read x", cols=90, rows=20)
    server.shows(session, "100")
    viewer = server.view(session)
    said = [message for message in viewer.messages if message["t"] not in ("people", "attention")]
    assert [message["t"] for message in said] == ["welcome", "snapshot", "ready"]
    assert said[0].items() >= {"role": "control", "cols": 90, "rows": 20}.items()
    assert said[1].items() >= {"full": True, "cols": 90, "rows": 20}.items()
    assert b"scrolled-away" in viewer.output
    assert viewer.text() == server.screen(session)


def test_a_tile_gets_no_scrollback(server):
    session = server.sh("echo scrolled-away; seq 100; read x")
    server.shows(session, "100")
    tile = server.view(session, scrollback=False)
    assert tile.all("snapshot")[0]["full"] is False
    assert b"scrolled-away" not in tile.output
    assert tile.text() == server.screen(session)


def test_viewers_who_join_in_mid_output_all_end_with_the_true_screen(server):
    session = server.python(r"""
        tty.setraw(0)
        print("READY")
        n = 0
        while not select.select([0], [], [], 0.001)[0]:
            n += 1
            os.write(1, f"\x1b[{n % 29 + 2};{n % 97 + 1}H\x1b[3{n % 8}m漢{n}".encode())
        os.write(1, b"\x1b[HFINISHED")
        time.sleep(600)
    """)
    viewers = [server.view(session) for _ in range(8)]
    viewers[0].type("q")
    for viewer in viewers:
        viewer.sees("FINISHED")
    assert {viewer.text() for viewer in viewers} == {server.screen(session)}


@pytest.mark.fault(4)
def test_a_flood_swamps_neither_the_server_nor_another_viewer(server):
    session = server.shell()
    stuck, reader = server.view(session), server.view(session)
    stuck.acknowledges = False
    memory = psutil.Process(server.process.pid).memory_info
    before = memory().rss
    reader.type(f"yes {'y' * 100}\r")
    while len(reader.output) < 80_000_000:
        reader.read()
    assert memory().rss - before < 40_000_000

    reader.type("\x03echo st''opped\r")
    reader.sees("stopped")
    screen = server.shows(session, "stopped\n$")

    stuck.sync()
    assert len(stuck.output) < 3_000_000
    stuck.acknowledges = True
    stuck.acknowledge()
    assert stuck.expect("snapshot")["full"] is False
    stuck.expect("ready")
    assert stuck.text() == screen


def test_history_makes_the_scrollback_whole_after_a_skip(server):
    flood = f"yes {'x' * 100} | head -c {2 * MAX_QUEUE_BYTES}"  # however fast, it forces a skip
    session = server.sh(f"read x; {flood}; seq 390000 400000; echo END; read x")
    viewer = server.view(session)
    viewer.acknowledges = False
    viewer.type("\r")
    server.shows(session, "END")
    viewer.acknowledges = True
    viewer.sync()
    while not any(not snapshot["full"] for snapshot in viewer.all("snapshot")):
        viewer.acknowledge()
        viewer.read()
    viewer.expect("ready")
    assert b"\n399000\r" not in viewer.output

    viewer.control("history")
    viewer.expect("snapshot", full=True)
    viewer.expect("ready")
    assert "".join(f"{n}\r\n" for n in range(397_000, 400_001)).encode() in viewer.output


def test_a_viewer_that_is_behind_at_the_exit_gets_the_last_screen_first(server):
    session = server.sh("read x; seq 400000; exit 4")
    viewer = server.view(session)
    viewer.acknowledges = False
    viewer.type("\r")
    server.ended(session)
    viewer.acknowledges = True
    viewer.sync()
    viewer.acknowledge()
    assert viewer.expect("exit") == {"t": "exit", "status": "exited", "exitCode": 4}
    assert viewer.text().endswith("399999\n400000")


def test_resuming_replaces_the_old_connection_and_counts_on(server):
    session = server.sh("stty -icanon -echo; echo READY; cat")
    server.shows(session, "READY")
    first = server.view(session)
    first.type("abc")
    first.expect("inputAck", bytes=3)
    second = server.view(session, resume=first.welcome["resume"])
    assert first.closed() == (4409, "replaced")
    assert second.welcome["viewer"] == first.welcome["viewer"]
    second.type("def")
    second.expect("inputAck", bytes=6)
    assert server.session(session)["viewers"] == 1


def test_another_link_cannot_resume_as_someone_else(server):
    session = server.shell()
    owner = server.view(session)
    guest = server.view(session, server.link(session)["token"], resume=owner.welcome["resume"])
    assert guest.welcome["viewer"] != owner.welcome["viewer"]
    assert server.session(session)["viewers"] == 2


def test_people_see_who_is_there_and_who_types(server):
    session = server.shell()
    owner = server.view(session, name="Owner")
    link = server.link(session, "control", label="pairing")
    guest = server.view(session, link["token"], name=" Guest\x1b[31m\u202e ")
    seen = owner.expect("people")["people"][1]
    assert seen.items() >= {"name": "Guest [31m", "role": "control", "link": "pairing"}.items()
    assert "pairing" not in str(guest.messages)

    guest.type("x")
    assert owner.expect("typing")["viewer"] == guest.welcome["viewer"]
    guest.drop()
    assert len(owner.expect("people")["people"]) == 1
    assert server.activity(session)[-2:] == [
        "Guest [31m joined with a control link",
        "Guest [31m left",
    ]


def test_guests_can_fill_a_session_but_not_for_its_owner(new_server):
    server = new_server(config={"maxViewersPerSession": 2}).start()
    session = server.shell()
    token = server.link(session)["token"]
    server.view(session, token), server.view(session, token)
    third = server.connect(session).hello(token)
    assert third.closed() == (4429, "too_many_viewers")
    assert "maxViewersPerSession" in third.all("error")[0]["message"]
    assert server.view(session).text() == "$"


def test_removing_a_session_is_final_for_its_viewers(server):
    session = server.sh("exit 0")
    server.ended(session)
    viewer = server.view(session)
    server.api.delete(f"/api/sessions/{session}")
    assert viewer.closed() == (4404, "session_not_found")
    assert server.connect(session).hello(server.token).closed() == (4404, "session_not_found")


@pytest.mark.parametrize(
    ("frame", "code"),
    [
        (b"\x02typed too soon", "hello_expected"),
        (b'\x03{"t":"ack","bytes":1}', "hello_expected"),
        (b'\x03{"t":"hello","protocol":2}', "bad_protocol"),
        (b'\x03{"t":"hello","protocol":1,"cols":501,"rows":9}', "bad_size"),
        (b'\x03{"t":"hello","protocol":1,"token":7}', "bad_frame"),
        (b"\x03{", "bad_frame"),
        ('{"t":"hello"}', "bad_frame"),
    ],
)
def test_a_bad_first_frame_is_refused_by_name(server, frame, code):
    viewer = server.connect("any")
    viewer.socket.send(frame)
    assert viewer.closed() == (4400, code)


def test_silence_is_no_hello(server):
    assert server.connect("any").closed() == (4400, "hello_expected")


def test_a_malformed_frame_is_named_and_the_viewer_goes_on(server):
    session = server.shell()
    viewer = server.view(session)
    for frame in (
        b"",
        "text",
        b"\x03\xff",
        b"\x03[]",
        b"\x03" + b"[" * 5000,
        b'\x03{"t":"ack","bytes":"all"}',
        b'\x03{"t":"resize","cols":0,"rows":5}',
    ):
        viewer.socket.send(frame)
        assert viewer.expect("error")["code"] in ("bad_frame", "bad_size")
    viewer.socket.send(b"\x63from a newer client")
    viewer.control("novelty")
    viewer.type("echo fi''ne\r")
    viewer.sees("fine")
    assert len(viewer.all("error")) == 7


@pytest.mark.parametrize(("kind", "limit"), [(b"\x02", 32768), (b"\x03", 8192)])
def test_an_oversized_frame_ends_that_connection_alone(server, kind, limit):
    session = server.shell()
    viewer, other = server.view(session), server.view(session)
    viewer.socket.send(kind + b"x" * (limit + 1))
    assert viewer.closed() == (4413, "frame_too_large")
    assert str(limit) in viewer.all("error")[0]["message"]
    eventually(lambda: server.session(session)["viewers"] == 1)
    other.sync()
    assert server.screen(session) == "$"


def test_a_program_that_suspends_itself_at_ctrl_z_is_woken(server):
    session = server.python("""
        tty.setraw(0)
        print("READY")
        os.read(0, 1)
        os.kill(0, signal.SIGSTOP)
        print("awake")
        os.read(0, 1)
    """)
    server.view(session).type("\x1a")
    server.shows(session, "awake")


def test_a_paced_viewer_gets_the_same_output_in_fewer_frames(server):
    session = server.sh("read go; for n in $(seq 40); do echo line $n; sleep 0.01; done; cat")
    paced, prompt = server.view(session), server.view(session)
    paced.control("pace", ms=10**400)
    prompt.type("\r")
    prompt.sees("line 40\r\n")
    frames = 0
    while b"line 40\r\n" not in paced.output:
        frames += paced.read() is None
    assert paced.text() == prompt.text()
    assert frames < 20
