"""Copies installed outside the checkout, which `make test-real` makes."""

import subprocess

import pytest

from tests.support.conclave import Shell
from tests.support.newcomer import INSTALLED


@pytest.mark.real
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_serves_from_its_own_files(new_server, sign_in, tmp_path, source):
    installed = (INSTALLED / source).resolve()
    programs = installed / "bin"
    server = new_server(command=str(programs / "conductor")).start()
    where = [
        programs / "python",
        "-I",
        "-c",
        "import conductor.paths as p; print(p.shipped('web'))",
    ]
    assert subprocess.check_output(where, text=True, env={}).startswith(str(installed))

    owner = sign_in(server)
    owner.launch("Shell")
    owner.terminal.prompt("echo in''stalled")
    owner.terminal.shows("installed")
    assert server.run("doctor").returncode == 0
    assert "needs the `desktop` extra" in server.run("desktop").stderr

    with Shell.with_stubs(server, tmp_path) as shell:
        child = shell.says("spawn", "--harness", "claude", "say hi").split()[1][3:]
        assert shell.says("wait", child).endswith("\nhi")
        shell.says("install")
    assert (server.home / ".claude/skills/conclave").readlink().is_relative_to(installed)
    assert (server.home / ".claude/skills/conclave/SKILL.md").is_file()
