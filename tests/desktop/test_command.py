"""`conductor desktop`, as far as it gets without a screen."""

import subprocess
import sys

import pytest

# Runs the command where some modules cannot be imported, and then imports others.
WITHOUT = """
import importlib, sys
missing, imported, *arguments = sys.argv[1:]
sys.modules.update(dict.fromkeys(missing.split()))
for name in imported.split():
    importlib.import_module(name)
sys.argv[1:] = arguments
importlib.import_module("conductor.cli").main()
"""
NOT_ON_WINDOWS = "fcntl grp pwd pty resource termios tty ptyprocess pyghostty uvloop"


def desktop(home, *arguments, missing="", imported=""):
    command = [sys.executable, "-c", WITHOUT, missing, imported, "desktop", *arguments]
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=False)


def test_without_the_extra_it_says_how_to_get_it_and_needs_nothing_of_posix(tmp_path):
    result = desktop(tmp_path, missing=f"PySide6 {NOT_ON_WINDOWS}")
    assert result.returncode == 1
    assert result.stderr.startswith("conductor: The app needs the `desktop` extra")
    assert "pipx install --force '.[desktop]'" in result.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.full
def test_the_windows_need_nothing_of_posix_either_and_say_when_there_is_no_screen(tmp_path):
    result = desktop(tmp_path, missing=NOT_ON_WINDOWS, imported="conductor_desktop.ui.main")
    assert result.stderr == "conductor: There is no screen here. Try `conductor open --print`.\n"


@pytest.mark.full
def test_a_broken_invite_is_refused_before_anything_opens(tmp_path):
    result = desktop(tmp_path, "conductor://yard.test/join/abc?http=1#secret")
    assert (result.returncode, "plain HTTP to yard.test" in result.stderr) == (1, True)
    assert "secret" not in result.stderr


@pytest.mark.full
def test_the_launcher_entry_is_valid_and_takes_invites_until_it_is_removed(tmp_path):
    entry = tmp_path / ".local/share/applications/conductor.desktop"
    assert desktop(tmp_path, "--launcher", "install").stdout == f"Installed {entry}\n"
    assert subprocess.check_output(["desktop-file-validate", entry]) == b""
    query = ["xdg-mime", "query", "default", "x-scheme-handler/conductor"]
    env = {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin"}
    assert subprocess.check_output(query, env=env) == b"conductor.desktop\n"
    assert desktop(tmp_path, "--launcher", "remove").returncode == 0
    assert not entry.exists()
