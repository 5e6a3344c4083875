"""A viewer's frames, on each kind of connection. The server's log is to stay free of faults."""

import pytest

from tests.support import crews
from tests.support.files import Files
from tests.support.frames import HELLO, VIEWERS_MESSAGES, damaged, file_requests, survives
from tests.support.fuzz import Mutator, encoded, rounds, trying
from tests.support.hosting import HOST_TOKEN
from tests.support.waiting import eventually

SINK = "stty raw -echo; echo up; exec cat > /dev/null"  # it obeys nothing that is typed

VIEW = {"page": "session", "tab": "feed", "session": "a", "crew": "a", "run": "a", "council": "a"}
VIEW |= {"repo": "a", "pad": 1, "revision": 1, "state": "active", "words": "a", "filter": "all"}
VIEW |= {"offset": 0, "days": 1, "sharing": "a", "conflicts": "a"}
PAGES = "yard focus session list events agents crews crew run settings roundhouse usage commons"
PAGES += " repository pad councils council"


def bombard(server, connect, mutator, rounds):
    """A new connection follows each that is closed. Returns the last, which is open."""
    viewer = connect()
    for number in range(rounds):
        with trying(frame := damaged(mutator, VIEWERS_MESSAGES)):
            is_open = survives(viewer, frame)
            assert "Traceback" not in server.log.read_text()
        if not is_open or number % 100 == 99:  # a new one may chat again at once
            viewer.drop()
            viewer = connect()
    return viewer


@pytest.mark.parametrize("role", ["view", "control"])
@rounds(75, 2400)
def test_a_terminal_goes_on(role, rounds, server):
    session = server.sh(SINK)
    bystander = server.connect(session, max_queue=None).hello(server.token)
    token = server.link(session, role)["token"]
    viewer = bombard(server, lambda: server.view(session, token, chat=True), Mutator(role), rounds)
    viewer.sync()
    bystander.type("still")
    bystander.expect("inputAck", bytes=5)
    assert server.screen(session).strip() == "up"


@rounds(37, 1200)
def test_a_headless_session_goes_on(rounds, shell):
    server, child = shell.server, shell.spawn("hold go")
    session = shell.child(child)["sessionId"]
    bombard(server, lambda: server.view(session, chat=True), Mutator("headless"), rounds).sync()
    assert shell.says("cancel", child).startswith("CANCELLED")


@rounds(50, 1600)
def test_a_run_goes_on(rounds, server):
    run = crews.launch(server, crews.member("a", agent="sh", args=[SINK]))

    def connect():
        return server.connect(run.id, path="/ws/runs/").hello(server.token, chat=True)

    bombard(server, connect, Mutator("run"), rounds).sync()
    assert run.member("a")["status"] == "running"


@pytest.mark.full
def test_a_host_goes_on_whatever_is_inside_the_seal(server, switchyard, hosts, guests):
    flags = ["--no-local", "--link", "control"]
    host = hosts(server, switchyard.url, "sh", "-c", SINK, flags=flags, token=HOST_TOKEN)
    invitation = guests(host.link(), "/ws/join").expect("invitation")
    path = f"/ws/sessions/{invitation['sessionId']}"

    def connect():
        guest = guests(host.link(), path, chat=True)
        guest.expect("ready")
        return guest

    guest = bombard(switchyard, connect, Mutator("sealed"), 800)
    guest.type("still")
    assert guest.expect("inputAck")["bytes"] >= 5


@pytest.mark.parametrize("path", ["/ws/sessions/{}", "/ws/join"])
@rounds(15, 480)
def test_any_hello_is_welcomed_or_refused(path, rounds, server):
    session, mutator = server.sh(SINK), Mutator(path)
    token, welcomed = encoded(server.link(session, "control")["token"]), 0
    for _ in range(rounds):
        hello = mutator.json(HELLO | {"path": f"/ws/sessions/{session}"})
        hello = b"\x03" + hello.replace(b"{", b'{"token": %s, ' % token, 1)  # or we are throttled
        with trying(hello):
            welcomed += survives(server.connect("", path=path.format(session)), hello)
            server.close_viewers()
            assert "Traceback" not in server.log.read_text()
    assert 0 < welcomed < rounds


@pytest.mark.parametrize("role", ["view", "control"])
@rounds(50, 1600)
def test_every_file_request_is_answered(role, rounds, server):
    repository, mutator = crews.Repository(server, {"a.txt": "a\nb\n"}), Mutator(f"files {role}")
    session = server.sh(SINK, cwd=str(repository.path))
    requests = file_requests(repository.git("rev-parse", "HEAD"))
    files = Files(server.view(session, server.link(session, role)["token"]))
    for number in range(1, rounds):
        packed = mutator.json(mutator.choice(requests)) + b"\n" + mutator.data(b"a\n")
        with trying(packed):
            pieces = [*mutator.pieces(packed), b""]
            for piece in pieces:
                files.viewer.socket.send(b"\x06" + number.to_bytes(4) + bytes([not piece]) + piece)
            error = files.answer(number).get("error", {})
            assert error.get("code") != "internal", server.log.read_text()
    assert files.ask("read", path="a.txt")["kind"] in ("text", "binary")
    assert role == "control" or repository.git("status", "--short") == ""


@rounds(len(PAGES.split()), 200)
def test_a_page_is_drawn_or_refused_whatever_it_says_that_it_shows(rounds, server):
    mutator, pages = Mutator("pages"), PAGES.split()
    known = {"session": server.sh(SINK)}
    eventually(lambda: server.screen(known["session"]))
    for number in range(rounds):
        view = VIEW | known | {"page": pages[number % len(pages)]}
        view = mutator.value(view) if number else view | {"page": "repository", "words": "\udcff"}
        watch = {"t": "watch", "view": view, "serial": 1, "lastEvent": 1}
        if number % 5 == 4:
            watch[mutator.choice(("serial", "lastEvent"))] = mutator.value(1)
        looking = mutator.value({"t": "looking", "session": "a", "stirred": True})
        tab = server.connect("", path="/ws/page").hello(server.token)
        with trying(told := [looking, watch]):
            survives(tab, probe=told, answer="events")
            server.close_viewers()
            assert "Traceback" not in server.log.read_text()
