"""The real agents, against the mock model, where nothing but loopback can be reached."""

import shutil
import threading
from pathlib import Path

import pytest

from tests.support import real_agents
from tests.support.model_mock import ModelMock
from tests.support.offline import interfaces_up

CACHE = Path(__file__).parents[2] / ".cache"


@pytest.fixture
def model():
    assert interfaces_up() == {"lo"}, "Run these with `make test-real`, which cuts the network."
    with ModelMock() as mock:
        threading.Thread(target=mock.serve_forever, daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def agent_server(new_server, model, tmp_path):
    """Makes a server that finds the real agents, set up for the mock."""

    def agent_server(*, trusted=True):
        home = tmp_path / "home"
        env = real_agents.configure(home, model.url, [str(home / "project")] if trusted else [])
        node = Path(shutil.which("node")).parent
        path = f"{CACHE}/agents/node_modules/.bin:{node}:/usr/bin:/bin"
        return new_server(env=env | {"PATH": path}).start()

    return agent_server
