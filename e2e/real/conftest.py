"""The real agents, against the mock model, where nothing but loopback can be reached."""

import subprocess
import threading
from contextlib import ExitStack

import pytest

from tests.support import real_agents
from tests.support.conclave import Shell
from tests.support.model_mock import ModelMock
from tests.support.offline import interfaces_up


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

    def agent_server(*, trusted=True, programs="agents", env=None, config=None):
        home = tmp_path / "home"
        mocked = real_agents.configure(home, model.url, [str(home / "project")] if trusted else [])
        path = real_agents.search_path(programs)
        server = new_server(env=mocked | {"PATH": path} | (env or {}), config=config)
        subprocess.run(["git", "init", "-q", server.project], env=server.env, check=True)
        return server.start()

    return agent_server


@pytest.fixture
def new_real_shell(agent_server):
    def new_real_shell(**options):
        server = agent_server(**options)
        return shells.enter_context(Shell(server, server.project, server.env))

    with ExitStack() as shells:
        yield new_real_shell
