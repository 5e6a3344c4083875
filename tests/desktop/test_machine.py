"""Starting, joining and leaving a real server, through the steward."""

import json
import os

import pytest

from conductor.errors import ConductorError
from conductor_desktop.machine import Machine
from conductor_desktop.preferences import Preferences
from tests.support.desktop import script
from tests.support.edge.certificates import Authority
from tests.support.server import alive

pytestmark = pytest.mark.full


@pytest.fixture
def unstarted(new_server, monkeypatch):
    server = new_server()
    for name in [*os.environ]:
        monkeypatch.delenv(name)
    for name, value in (server.env | {"SHELL": "/bin/sh"}).items():
        monkeypatch.setenv(name, value)
    return server


def machine(server, **chosen):
    return Machine(server.home / "app", Preferences(**chosen))


def pid(server):
    return server.over_socket("GET", "/api/server")[1]["pid"]


def test_a_server_that_a_command_started_is_replaced_only_to_apply_settings(unstarted):
    unstarted.run("open", "--print")
    first = pid(unstarted)
    assert not machine(unstarted).start().ours
    machine(unstarted).leave()
    assert pid(unstarted) == first

    with pytest.raises(ConductorError, match="not a directory"):
        machine(unstarted, defaultCwd="/nowhere").start()
    assert alive(first)
    assert machine(unstarted, yolo=True).start().ours
    assert (second := pid(unstarted)) != first
    assert machine(unstarted, yolo=True).start().ours, "as after a crash of the app"
    assert pid(unstarted) == second


def test_stopping_the_agents_passes_over_one_that_ends_meanwhile(unstarted):
    unstarted.start()
    scripts = (
        "trap 'touch stopping' HUP TERM; echo ready; while :; do sleep 0.1; done",
        "echo ready; until [ -e stopping ]; do sleep 0.1; done",
        "echo ready; exec cat",
    )
    sessions = [unstarted.sh(each) for each in scripts]
    for session in sessions:
        unstarted.shows(session, "ready")
    machine(unstarted).leave(stop_agents=True)
    listed = unstarted.api.get("/api/sessions").json()["sessions"]
    assert [each["status"] for each in listed] == ["stopped", "exited", "stopped"]


def test_tls_and_reach_hold_for_the_apps_server_and_not_for_a_commands(unstarted, tmp_path):
    def edge():
        told = unstarted.over_socket("GET", "/api/reach")[1]
        return told["mode"], told["tls"] and told["tls"]["identifiers"]

    unstarted.config.write_text(json.dumps({"tls": Authority().write(tmp_path, "127.0.0.1")}))
    unstarted.run("open", "--print", env={"CONDUCTOR_REACH": "manual"})
    assert edge() == ("off", None)
    machine(unstarted, reach="manual").start()
    assert edge() == ("manual", ["127.0.0.1"])


def test_agents_are_found_on_the_path_of_the_users_shell(unstarted):
    script(unstarted.home / "nvm/aider", "true")
    (unstarted.home / ".profile").write_text('echo Welcome; PATH="$HOME/nvm:$PATH"\n')
    machine(unstarted).start()
    status, session = unstarted.over_socket("POST", "/api/sessions", {"agentId": "aider"})
    assert status == 201, session


@pytest.mark.parametrize(
    ("chosen", "words"),
    [
        ({"allowedRoots": ["~/project"], "defaultCwd": "/usr"}, "outside"),
        ({"switchyard": "http://yard.test"}, "in the clear"),
        ({"switchyardToken": "two words"}, "without spaces"),
        ({"dataDir": "/dev/null"}, "is not usable"),
    ],
)
def test_settings_that_no_server_would_take_are_refused(unstarted, chosen, words):
    with pytest.raises(ConductorError, match=words):
        machine(unstarted, **chosen).check()
