"""`conductor service`, with a stand-in for the manager."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.real

full = pytest.mark.full
MANAGER = Path(__file__).parents[2] / "tests/support/stub_manager.py"
COUNTER = """#!/bin/sh
temporary=$(mktemp)
trap 'rm "$temporary"; exit' HUP TERM
while [ -w "$temporary" ] && echo $((n += 1)) > "$temporary"; do
  echo $n >> counted
  sleep 0.05
done
"""


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def server(new_server):
    """Not started. Its PATH has the managers, and an agent that no usual place has."""
    agents = {"catalog": {"agents": [{"id": "counter", "command": ["counter"]}]}}
    server = new_server(config=agents, data='home/100% "odd" $data')
    programs = server.home / "my tools"
    put(programs / "counter", COUNTER)
    for name in ("systemctl", "launchctl"):
        put(programs / name, f'#!/bin/sh\nexec {sys.executable} -P {MANAGER} "$@"\n')
    server.env |= {"PATH": f"{programs}:/usr/bin:/bin", "ANTHROPIC_API_KEY": "a-secret"}
    return server


@pytest.mark.fault(18)
@pytest.mark.parametrize("manager", ["systemd", pytest.param("launchd", marks=full)])
def test_a_service_restart_kills_no_session(server, manager):
    def service(*words, status=0):
        result = server.run("service", *words, "--manager", manager)
        assert result.returncode == status, result
        return result.stdout

    def counted():
        return (server.home / "counted").read_text().split()

    assert "not installed" in service("status", status=1)
    assert "a-secret" not in service("install", "--print")
    assert "this shell's ANTHROPIC_API_KEY." in service("install", "--listen", "127.0.0.1:0")
    status, session = server.over_socket("POST", "/api/sessions", {"agentId": "counter"})
    assert status == 201, session
    eventually((server.home / "counted").exists)

    before = service("status")
    service("install", "--listen", "127.0.0.1:0")
    assert service("status") != before
    adopted = server.over_socket("GET", f"/api/sessions/{session['id']}")[1]
    assert (adopted["status"], adopted["pid"]) == ("running", session["pid"])

    service("uninstall")
    assert "not installed" in service("status", status=1)
    so_far = len(counted())
    eventually(lambda: len(counted()) > so_far)
    assert counted()[:so_far] == [str(n + 1) for n in range(so_far)]


@pytest.mark.fault(18)
def test_the_unit_is_valid_and_takes_neither_agents_nor_their_temporary_files(server, tmp_path):
    unit = tmp_path / "conductor.service"
    unit.write_text(server.run("service", "install", "--print", "--manager", "systemd").stdout)
    env = {"HOME": str(server.home), "XDG_RUNTIME_DIR": str(tmp_path), "PATH": "/usr/bin"}
    verify = ["systemd-analyze", "--user", "verify", unit]
    result = subprocess.run(verify, env=env, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
    settings = dict(line.split("=", 1) for line in unit.read_text().splitlines() if "=" in line)
    assert settings["KillMode"] == "process"
    assert not settings.keys() & {"PrivateTmp", "RuntimeDirectory", "DynamicUser"}  # gone at a stop


@full
def test_the_unit_knows_the_desktop_folder_and_needs_no_config_file_of_the_data_directory(server):
    put(server.data / "conductor.json", "{}")
    env = {"XDG_CONFIG_HOME": "/xdg", "CONDUCTOR_DESKTOP_DIR": "/app", "CONDUCTOR_CONFIG": ""}
    unit = server.run("service", "install", "--print", "--manager", "systemd", env=env).stdout
    assert '"XDG_CONFIG_HOME=/xdg"' in unit
    assert '"CONDUCTOR_DESKTOP_DIR=/app"' in unit
    assert "--config" not in unit


@full
def test_the_unit_knows_where_version_managers_and_agents_keep_their_files(server):
    env = {"ASDF_DATA_DIR": "/asdf", "XDG_DATA_HOME": "/data", "NODE_EXTRA_CA_CERTS": "/ca"}
    unit = server.run("service", "install", "--print", "--manager", "systemd", env=env).stdout
    assert '"ASDF_DATA_DIR=/asdf"' in unit
    assert '"XDG_DATA_HOME=/data"' in unit
    assert '"NODE_EXTRA_CA_CERTS=/ca"' in unit


@full
def test_what_stands_in_the_way_is_named_and_left_alone(server):
    def refusal(*words, **env):
        result = server.run("service", *words, "--manager", "systemd", env=env)
        assert result.returncode == 1, result
        return result.stderr

    unit = server.home / ".config/systemd/user/conductor.service"
    assert "`systemctl --user show" in refusal("install", PATH="/nowhere")
    assert "HOST:PORT" in refusal("install", "--listen", "nonsense")
    assert not unit.exists()
    put(unit, "[Service]\n")
    assert "is your own" in refusal("install")
    assert "is your own" in refusal("uninstall")
    unit.unlink()
    assert "did not start" in refusal("install", "--listen", "192.0.2.1:8080")
    server.start()
    assert "already runs" in refusal("install")
