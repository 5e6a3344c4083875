"""What the app does on Windows, against stand-ins for that system's programs."""

import os
import socket
import sys
import sysconfig
from pathlib import Path

import httpx
import psutil
import pytest

from conductor.agents.agent import Agent
from conductor.agents.probes import Probes
from conductor.errors import ConductorError
from conductor.landmarks import WSL_DATA_DIR
from conductor_desktop import launcher
from conductor_desktop.preferences import Preferences
from conductor_desktop.windows import firewall, wsl
from tests.support.desktop import script
from tests.support.server import Server
from tests.support.waiting import PATIENCE_S
from tests.support.wsl import Windows

SEVERAL = (
    "  NAME              STATUS              VERSION\r\n"
    "  Debian            Wird ausgeführt     2\r\n"
    "* docker-desktop    Beendet             2\r\n"
    "  Old               Beendet             1\r\n"
)


@pytest.fixture
def inside(tmp_path):
    """The distribution's server, which only the app starts."""
    with Server(tmp_path, data=WSL_DATA_DIR.replace("~", "home")) as server:
        yield server


@pytest.fixture
def windows(tmp_path, inside, monkeypatch):
    windows = Windows(tmp_path / "windows", inside)
    (profile := windows.folder / "Users/O'Neil").mkdir(parents=True)
    monkeypatch.setenv("PATH", f"{windows.programs}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(profile))
    monkeypatch.setenv("APPDATA", str(profile / "AppData"))
    monkeypatch.setattr(wsl, "own_address", lambda: "127.0.0.2")
    return windows


def test_the_distribution_is_the_named_one_or_else_the_first_that_will_do(windows):
    assert wsl.choose("") == "Ubuntu"
    windows.lists(SEVERAL)
    assert wsl.choose("") == "Debian"
    with pytest.raises(ConductorError, match="wsl --set-version Old 2"):
        wsl.choose("Old")
    with pytest.raises(ConductorError, match="no distribution Arch"):
        wsl.choose("Arch")


def test_without_wsl_it_says_how_to_get_it(windows):
    windows.lists("Es sind keine Distributionen installiert.\r\n", status=255)
    with pytest.raises(ConductorError, match=r"(?s)wsl --install.*keine Distributionen"):
        wsl.choose("")
    (windows.programs / "wsl.exe").unlink()
    with pytest.raises(ConductorError, match="wsl --install"):
        wsl.choose("")


def test_an_agent_that_only_windows_has_is_named_and_not_used(tmp_path, monkeypatch):
    script(tmp_path / "npm/some-agent", "exit 1")
    monkeypatch.setenv("CONDUCTOR_WINDOWS_PATH", str(tmp_path / "npm"))
    finding = Probes().examine(Agent(id="some", command=["some-agent"]))
    assert (finding.available, finding.verdict) == (False, "windows")
    assert f"{tmp_path}/npm/some-agent is installed on Windows" in finding.words


def test_the_firewall_rule_is_looked_for_and_added_with_consent(windows):
    windows.stub("netsh.exe", f"test -e {windows.folder}/powershell.exe.calls")
    windows.stub("powershell.exe")
    assert not firewall.has_rule()
    firewall.add_rule()
    assert firewall.has_rule()
    ((*_, added),) = windows.calls("powershell.exe")
    assert windows.calls("netsh.exe")[0][-1] in added
    assert "protocol=UDP localport=7877-7896' -Verb RunAs" in added


def test_the_launcher_is_a_shortcut_and_a_scheme(windows):
    windows.stub("powershell.exe")
    windows.stub("reg.exe")
    launcher.install("win32")
    assert "O''Neil/AppData/Microsoft" in windows.calls("powershell.exe")[0][-1]
    _, key, *_, command = windows.calls("reg.exe")[-1]
    assert key == r"HKCU\Software\Classes\conductor\shell\open\command"
    assert command.endswith('pythonw.exe -P -m conductor desktop -- "%1"')


@pytest.mark.full
def test_a_distribution_without_python_is_told_what_to_install(windows):
    script(windows.python, "exit 1")
    with pytest.raises(ConductorError, match=r"(?s)set up in Ubuntu.*apt install python3-venv"):
        wsl.Wsl(windows.folder, Preferences()).prepare(print)


@pytest.mark.full
@pytest.mark.timeout(300)
def test_the_server_is_set_up_started_reached_and_stopped_inside_wsl(windows, inside):
    # There is no network, so the new environment borrows this one's libraries.
    own = sysconfig.get_path("purelib", vars={"base": str(inside.home / wsl.PROGRAM_DIR)})
    Path(own).mkdir(parents=True)
    Path(own, "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    script(windows.python, f'exec {sys.executable} "$@"')

    said, machine = [], wsl.Wsl(windows.folder, Preferences(windowsFolders=True))
    machine.prepare(said.append)
    unswitched = wsl.Wsl(windows.folder, Preferences(allowedRoots=["/mnt/c/code"]))
    unswitched.prepare(said.append)
    with pytest.raises(ConductorError, match="/mnt/c/code is a Windows folder"):
        unswitched.check()
    assert sum("Setting Conductor up in Ubuntu" in words for words in said) == 1

    server = machine.start()
    try:
        assert (server.ours, machine.warning) == (True, "")
        assert machine.sign_in_url().startswith(f"{server.url}/sign-in#")
        assert httpx.get(f"{server.url}/static/mark.svg", trust_env=False).status_code == 200
        process = psutil.Process(inside.over_socket("GET", "/api/server")[1]["pid"])
        assert process.cmdline()[0].startswith(str(inside.home / wsl.PROGRAM_DIR))
        variables = process.environ()
        assert "/mnt/c" not in variables["PATH"]
        assert variables["CONDUCTOR_WINDOWS_PATH"] == "/mnt/c/npm"
        assert variables["CONDUCTOR_DESKTOP_DIR"] == str(windows.folder)
        assert variables["CONDUCTOR_ICE_PUBLIC_IP"] == "127.0.0.2"
        assert variables["CONDUCTOR_ICE_UDP_PORT"] == "7877-7896"
        roots = inside.over_socket("GET", "/api/paths")[1]["directories"]
        assert roots[-1]["path"].rstrip("/") == os.environ["HOME"]
        assert machine.folders("~/gone/too")[1][0] == "project"

        with socket.socket(type=socket.SOCK_DGRAM) as sock:
            sock.settimeout(PATIENCE_S)
            sock.bind(("127.0.0.3", 7896))
            sock.sendto(b"round", ("127.0.0.2", 7896))
            assert sock.recv(9) == b"round"
    finally:
        machine.leave()
    assert machine.find() is None
    assert {call[0] for call in windows.calls("wsl.exe")} == {"--list", "--distribution"}
