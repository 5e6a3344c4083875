"""Commands whose directory has gone or is closed, or whose output has nowhere to go."""

import os
import subprocess

import pytest

from tests.support.server import CONDUCTOR
from tests.support.waiting import PATIENCE_S


def complaint(home, script, stdout=subprocess.DEVNULL):
    result = subprocess.run(
        ["/bin/sh", "-c", script, CONDUCTOR],
        cwd=home,
        env={"HOME": str(home), "PATH": "/usr/bin:/bin"},
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=PATIENCE_S,
        check=False,
    )
    return result.returncode, result.stderr


@pytest.mark.parametrize("command", ["backup", pytest.param("doctor", marks=pytest.mark.full)])
def test_a_removed_directory_is_named(tmp_path, command):
    script = f'mkdir gone; cd gone; rmdir ../gone; "$0" {command}'
    words = "conductor: The current directory has been removed. Change to another.\n"
    assert complaint(tmp_path, script) == (1, words)


@pytest.mark.parametrize(
    "command",
    [
        "skill",
        *(
            pytest.param(each, marks=pytest.mark.full)
            for each in ("doctor", "hooks status", "completion bash")
        ),
    ],
)
def test_a_reader_that_has_gone_gets_no_traceback(tmp_path, command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        status, said = complaint(tmp_path, f'"$0" {command}', pipe)
    assert (status, said.splitlines()[-1]) == (1, "conductor: Cannot print: Broken pipe.")


@pytest.mark.full
@pytest.mark.parametrize("command", ["shutdown", "service status --manager systemd"])
def test_a_full_disk_under_the_output_is_named(tmp_path, command):
    words = "conductor: Cannot print: No space left on device.\n"
    assert complaint(tmp_path, f'"$0" {command} >/dev/full') == (1, words)


@pytest.mark.full
@pytest.mark.parametrize(
    ("closed", "command"),
    [(".conductor", "backup"), (".conductor/server.lock", "restore saved")],
)
def test_what_a_run_under_sudo_has_left_is_named(tmp_path, closed, command):
    (tmp_path / ".conductor").mkdir()
    (tmp_path / ".conductor/server.lock").touch()
    (tmp_path / closed).chmod(0)
    as_a_user = "" if os.geteuid() else "setpriv --bounding-set=-all --inh-caps=-all"
    status, said = complaint(tmp_path, f'{as_a_user} "$0" {command}')
    (tmp_path / closed).chmod(0o700)
    assert (status, said.count("\n")) == (1, 1), said
    assert said.startswith(f"conductor: Cannot use {tmp_path / closed}")
