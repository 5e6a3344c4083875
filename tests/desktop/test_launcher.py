import plistlib
import subprocess
import sys

import pytest

from conductor.errors import Invalid
from conductor_desktop import launcher
from tests.support.desktop import script


@pytest.fixture(autouse=True)
def python(tmp_path, monkeypatch):
    """At an awkward path. It prints its arguments."""
    script(python := tmp_path / "100% $my 'tools'/python", 'echo "$@"')
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setenv("PATH", str(tmp_path))


def test_linux_gets_an_entry_with_its_command_quoted(tmp_path):
    lines = launcher.install("linux").read_text().splitlines()
    command = rf'''"{tmp_path}/100%% \\$my 'tools'/python" -P -m conductor desktop %u'''
    assert {f"Exec={command}", "MimeType=x-scheme-handler/conductor;"} <= set(lines)


def test_macos_gets_a_bundle_that_runs_the_command():
    contents = (bundle := launcher.install("darwin")) / "Contents"
    about = plistlib.loads((contents / "Info.plist").read_bytes())
    assert about["CFBundleURLTypes"][0]["CFBundleURLSchemes"] == ["conductor"]
    program = contents / "MacOS" / about["CFBundleExecutable"]
    assert subprocess.check_output(program) == b"-P -m conductor desktop\n"
    launcher.remove("darwin")
    assert not bundle.exists()


def test_another_program_of_that_name_is_left_alone(tmp_path):
    (theirs := tmp_path / "Applications/Conductor.app/Contents").mkdir(parents=True)
    with pytest.raises(Invalid, match="is another program"):
        launcher.install("darwin")
    launcher.remove("darwin")
    assert list(theirs.iterdir()) == []
