from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from conductor.transport.buckets import Bucket
from tests.support.commons import new_repository
from tests.support.files import Files
from tests.support.pads import Member
from tests.workspace.conftest import repository
from tests.workspace.trials.conftest import lookout, trees

__all__ = ["lookout", "repository", "trees"]


@pytest.fixture
def session(server, folder):
    """In `folder`. It reads all that it is sent, and obeys none of it."""
    session = server.sh("stty raw -echo; echo up; exec cat > /dev/null", cwd=str(folder))
    server.shows(session, "up")
    return session


@pytest.fixture
def viewer(server, session):
    return server.view(session, chat=True)


@pytest.fixture
def files(viewer):
    return Files(viewer)


@pytest.fixture
def project(server):
    return new_repository(server)


@pytest.fixture
def member(server, project):
    return Member(server, project.path, "one")


@pytest.fixture
def own(new_server):
    return new_server().start()


@pytest.fixture
def clock(monkeypatch):
    """It stands still until its `now` is set. Every new bucket goes by it."""
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(Bucket.__init__, "__defaults__", (lambda: clock.now,))
    return clock


@pytest.fixture
def database():
    """For what is about the choice of what to keep. It stores nothing."""
    return Mock(run=AsyncMock())
