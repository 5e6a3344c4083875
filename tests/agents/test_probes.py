"""What is remembered of a program's answer to --version."""

from conductor.agents.agent import Agent
from conductor.agents.environment import environment
from conductor.agents.probes import Probes


def test_a_program_that_could_not_run_is_asked_again(tmp_path):
    """As one from npm does until Node is installed. Once it has answered, that is kept."""
    (program := tmp_path / "claude").write_text(f"#!/bin/sh\nexec cat {tmp_path}/answer\n")
    program.chmod(0o755)
    probes, agent = Probes(), Agent(id="claude", command=[str(program)], adapter="claude")
    assert probes.examine(agent).verdict == "mismatch"
    (tmp_path / "answer").write_text("9.1.0 (Claude Code)")
    assert probes.examine(agent).version == "9.1.0"
    (tmp_path / "answer").unlink()
    assert probes.examine(agent).version == "9.1.0"


def test_a_version_managers_shim_finds_its_programs_but_no_secret(tmp_path, monkeypatch):
    shim = '#!/bin/sh\ncat "${ASDF_DATA_DIR:-/nowhere}/answer$MISE_GITHUB_TOKEN"\n'
    (program := tmp_path / "claude").write_text(shim)
    program.chmod(0o755)
    (tmp_path / "answer").write_text("9.1.0 (Claude Code)")
    server = {"ASDF_DATA_DIR": str(tmp_path), "MISE_GITHUB_TOKEN": "invented"}
    for name, value in server.items():
        monkeypatch.setenv(name, value)
    agent = Agent(id="claude", command=[str(program)], adapter="claude")
    assert environment(agent, [], server).keys() & server.keys() == {"ASDF_DATA_DIR"}
    assert Probes().examine(agent).version == "9.1.0"
