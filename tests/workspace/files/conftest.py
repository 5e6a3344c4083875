import pytest

from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return tmp_path


@pytest.fixture
def root(home):
    (root := home / "project").mkdir()
    return root


@pytest.fixture
def controller(root):
    return Policy(root, Fence([root / "data"]), view_only=False)


@pytest.fixture
def guest(controller):
    return Policy(controller.root, controller.fence, view_only=True)
