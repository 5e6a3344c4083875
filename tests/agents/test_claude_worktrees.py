import pytest

from conductor.agents.engines import claude_worktrees
from conductor.errors import Invalid
from conductor.terminal.wire import PipeLaunch
from conductor.workspace import git


def test_a_program_that_hangs_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(git, "TIMEOUT_S", 0.1)
    launch = PipeLaunch(["sh", "-c", "exec sleep 600"], str(tmp_path), {"PATH": "/bin"}, None)
    with pytest.raises(Invalid, match=r"made no worktree in 0\.1 s"):
        claude_worktrees.make(launch, "side", [])
