"""The desktop app, driven by keys on a screen of its own."""

import json
import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from conductor.transport import endpoints
from tests.support.desktop import App, Screen
from tests.support.hosting import HOST_TOKEN
from tests.support.server import STUB_AGENT, alive
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(300)]

YARD = "Yard · Conductor"
TERMINAL_IS_LIVE = "document.querySelector('session-terminal')?.dataset.state === 'live'"


@pytest.fixture
def screen(tmp_path_factory):
    with Screen(tmp_path_factory.mktemp("screen")) as screen:
        yield screen.start()


@pytest.fixture
def app(screen, new_server):
    with App(screen, new_server()) as app:
        yield app


def pid_of_server(app):
    return app.ask("GET", "/api/server")["pid"]


def click(selector, words=""):
    """An expression that is true once it has clicked."""
    found = f"[...document.querySelectorAll({json.dumps(selector)})]"
    return f"{found}.filter((e) => e.innerText.includes('{words}'))[0].click() ?? true"


def test_a_day_with_the_app(app, screen):
    screen.add_tray()
    app.start()
    screen.front(YARD)
    server = pid_of_server(app)
    screen.press("ctrl+equal", "ctrl+equal", "ctrl+equal", "ctrl+minus")
    app.until("devicePixelRatio === 1.25")

    screen.press("alt+F4")
    eventually(lambda: not screen.windows(YARD), "the window to go to the tray")
    ask = 'read line; "$CONDUCTOR_BIN" notify --state needs_input --message "<b>$line</b>"; cat'
    session = app.launch("sh", ask, name="Builder")
    app.ask("POST", f"/api/sessions/{session}/submit", {"text": "Ship?"})
    (shown,) = eventually(screen.notifications, "a notification")
    assert (shown["title"], shown["body"]) == ("Builder: needs input", "&lt;b&gt;Ship?&lt;/b&gt;")

    screen.click_notification(shown["id"])
    screen.front("Builder")
    app.until(TERMINAL_IS_LIVE)
    screen.type("yes, ship")
    eventually(lambda: "yes, ship" in app.ask("GET", f"/api/sessions/{session}/screen")["text"])

    agent = app.ask("GET", f"/api/sessions/{session}")["pid"]
    screen.press("ctrl+shift+q")
    screen.front("Quit Conductor")
    screen.press("Return")
    assert app.ended() == 0
    eventually(lambda: not alive(server), "the server to stop")
    assert alive(agent)
    assert (app.server.home / ".local/share/applications/conductor.desktop").exists()
    os.kill(agent, signal.SIGKILL)  # or a server would be started only to end it
    eventually(lambda: not app.server.keepers())


@pytest.mark.full
def test_saved_settings_restart_the_server_and_bad_ones_touch_nothing(app, screen, switchyard):
    (app.server.home / "code").mkdir()
    app.start()
    screen.front(YARD)
    first, session = pid_of_server(app), app.launch("sh", "cat", name="Survivor")
    app.evaluate(f"location.assign('/sessions/{session}')")
    screen.front("Survivor")

    screen.press("ctrl+comma")
    screen.front("settings")
    screen.press("Tab", "Tab")
    screen.type("~/missing\n")
    screen.front("not saved")
    assert pid_of_server(app) == first
    assert not (app.folder / "settings.json").exists()

    screen.press("Tab", "space")  # Browse, from the nearest folder that there is
    screen.front("Pick a folder in home")
    screen.type("code\n")
    screen.front("Pick a folder in code")
    screen.press("shift+Tab", "space")
    screen.front("not saved")
    screen.press("Tab", "Down", "Down", "Tab", "Tab", "Tab")  # yolo on
    screen.type(f"{switchyard.url}\t{HOST_TOKEN}\n")
    eventually(lambda: not alive(first), "the old server to stop")
    eventually(lambda: "switchyard=" in (app.folder / "state.ini").read_text(), "the notice")

    saved = {"defaultCwd": str(app.server.home / "code"), "yolo": True}
    saved |= {"switchyard": switchyard.url, "switchyardToken": HOST_TOKEN}
    assert json.loads((app.folder / "settings.json").read_text()) == saved
    screen.front("Survivor")
    app.until(TERMINAL_IS_LIVE)
    facts = app.ask("GET", f"/api/sessions/{app.launch('known')}")
    assert (facts["cwd"], facts["yolo"]) == (saved["defaultCwd"], True)
    link = app.ask("POST", f"/api/sessions/{session}/links", {"role": "view"})
    assert link["url"].startswith(switchyard.url)

    screen.press("ctrl+shift+q")
    screen.front("Quit Conductor")
    screen.press("Escape")
    screen.front("Survivor")
    screen.press("alt+F4")  # with no tray, that quits too
    screen.front("Quit Conductor")
    screen.press("Tab", "space")
    assert app.ended() == 0
    eventually(lambda: not app.server.keepers(), "the agents to stop")


@pytest.mark.full
def test_invites_open_in_the_one_app_and_load_no_page_from_their_server(
    app, screen, switchyard, hosts
):
    app.server.start()
    host = hosts(app.server, switchyard.url, *STUB_AGENT, flags=["--link", "control"])
    app.start(endpoints.invite(host.link()))
    screen.front("project · Conductor")
    app.evaluate("join.elements.name.value = 'Visitor'; join.requestSubmit()")
    app.until(TERMINAL_IS_LIVE)
    assert app.evaluate("location.origin") == app.server.url
    screen.type("hello")
    eventually(lambda: "hello" in host.screen())

    own = app.server.link(app.server.sh("cat", name="Another"))
    second = app.again(endpoints.invite(own["url"]))
    assert (second.returncode, second.stderr) == (0, "")
    screen.front("Another · Conductor")
    assert len(screen.windows("· Conductor")) == 1
    assert "open already" in app.again("--data-dir", "elsewhere").stderr

    screen.press("ctrl+shift+q")
    screen.front("Quit Conductor")
    screen.press("Tab", "space")
    assert app.ended() == 0
    assert app.ask("GET", "/api/server")["running"] == 0, "a server that it joined runs on"


@pytest.mark.full
def test_the_window_keeps_to_its_server_and_does_what_a_browser_does(app, screen):
    server = app.server.start()
    app.start()
    screen.front(YARD)
    screen.press("ctrl+shift+o")
    (address,) = eventually(app.opened)
    code = {"code": address.partition("#")[2]}
    origin = {"Origin": server.url}
    assert server.request(None, "POST", "/sign-in", data=code, headers=origin).status_code == 200

    elsewhere = "http://127.0.0.1:9"
    app.evaluate("void open('ssh://127.0.0.1', '_blank')")
    app.evaluate(f"void open('{elsewhere}/tab', '_blank', 'noreferrer')")
    app.evaluate(f"location.assign('{elsewhere}/here')")
    eventually(lambda: len(app.opened()) == 3)
    assert sorted(app.opened()[1:]) == [f"{elsewhere}/here", f"{elsewhere}/tab"]
    assert app.evaluate("location.href") == f"{server.url}/yard"

    copied = "navigator.clipboard.writeText('é').then(() => navigator.clipboard.readText())"
    assert app.evaluate(copied) == "é"
    offer = """(async (peer) => (peer.createDataChannel(''), (await peer.createOffer()).sdp))(
        new RTCPeerConnection({iceServers: []}))"""
    assert "webrtc-datachannel" in app.evaluate(offer)

    blob = "URL.createObjectURL(new Blob(['raw'], {type: 'text/plain'}))"
    app.evaluate(f"void (open('', '_blank').location = {blob})")
    screen.front("Raw file")
    eventually(lambda: any(page["url"].startswith("blob:") for page in app.pages()))
    screen.press("alt+F4")
    screen.front(YARD)
    link = f"Object.assign(document.createElement('a'), {{href: {blob}, download: 'a.txt'}})"
    app.evaluate(f"{link}.click()")
    screen.front("Save file")
    screen.type(f"{(saved := server.project / 'saved.txt')}\n")
    eventually(lambda: saved.exists() and saved.read_text() == "raw", "the download")

    screen.front(YARD)
    app.evaluate("document.documentElement.requestFullscreen()")
    app.until("innerHeight === screen.height")


@pytest.mark.full
def test_it_follows_a_server_that_takes_over_and_remembers_its_zoom(app, screen):
    app.start()
    screen.front(YARD)
    screen.press("ctrl+minus", "ctrl+minus", "ctrl+minus")
    app.until("devicePixelRatio === 0.75")
    server = app.server.start()
    app.until(f"location.href === '{server.url}/yard' && devicePixelRatio === 0.75")
    app.evaluate("localStorage.kept = 'yes'")
    # The web engine stores cookies every 30 s, and not always when it ends.
    signed_in_at, (cookies,) = time.time(), server.home.rglob("Cookies")
    eventually(lambda: cookies.stat().st_mtime > signed_in_at, "the cookie to be stored")
    app.process.send_signal(signal.SIGTERM)
    assert app.ended() == 0

    app.start()
    screen.front(YARD)
    app.until("devicePixelRatio === 0.75 && localStorage.kept === 'yes'")
    screen.press("ctrl+0")
    app.until("devicePixelRatio === 1")
    with closing(sqlite3.connect(server.data / "conductor.db")) as database:
        assert database.execute("SELECT count(*) FROM sign_ins").fetchone() <= (2,)

    app.process.kill()
    app.ended()
    app.start()  # despite the lock that it left
    screen.front(YARD)


@pytest.mark.full
def test_every_page_and_the_editor_work_in_its_engine_under_a_base_path(screen, new_server):
    """The app's output is searched for uncaught errors afterwards."""
    server = new_server(config={"basePath": "/work"}).start()
    (server.project / "notes.py").write_text("answer = 42\n")
    session = server.sh("cat", name="Reader")
    invite = endpoints.invite(f"{server.url}/join/{server.link(session)['url'].split('/join/')[1]}")
    with App(screen, server).start(invite) as app:
        screen.front("Reader")
        for page in ("Roundhouse", "Crews", "Commons", "Events", "Usage", "Agents", "Settings"):
            app.until(click(f"a[href='/work/{page.lower()}']"))
            screen.front(page)
        app.until(click(f"a[href='/work/sessions/{session}']"))
        app.until(click("[role=tab]", "Files"))
        app.until(click("[role=treeitem]", "notes.py"))
        app.until("/answer.=.42/.test(document.querySelector('.view-lines')?.innerText)")


@pytest.mark.full
def test_a_server_that_cannot_start_is_explained_and_can_be_tried_again(app, screen):
    app.folder.mkdir(parents=True)
    (file := app.folder / "settings.json").write_text('{"yolo": true,}')
    app.start()
    screen.front("did not start")
    screen.press("Return")
    assert app.ended() == 1
    assert f"conductor: {file} is not valid JSON" in app.log.read_text()

    file.write_bytes(b'\xef\xbb\xbf{\r\n"defaultCwd": "~/later"\r\n}\r\n')
    app.start()
    screen.front("did not start")
    (app.server.home / "later").mkdir()
    screen.press("space")
    screen.front(YARD)
