"""Fixtures shared by tests/ and e2e/."""

import signal
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support import chromium
from tests.support.conclave import Shell
from tests.support.hosting import Host, new_switchyard
from tests.support.nursery import Nursery
from tests.support.push import PushService
from tests.support.sealed import Guest
from tests.support.server import Server


def pytest_configure():
    """Under nohup or in a shell's background, what the tests start must still get its signals."""
    for number in (signal.SIGHUP, signal.SIGINT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    launch = {"executable_path": chromium.on_path(), "args": chromium.FLAGS}
    return browser_type_launch_args | launch


@pytest.fixture(scope="session")
def nursery(tmp_path_factory):
    with closing(Nursery(tmp_path_factory.mktemp("nursery"))) as nursery:
        yield nursery


@pytest.fixture(autouse=True)
def _forked_servers(request, monkeypatch):
    """A test's own servers start sooner so. The shared ones and the long runs use the command."""
    marked = any(map(request.node.get_closest_marker, ("real", "full", "unforked")))
    if not marked:
        monkeypatch.setattr(Server, "nursery", request.getfixturevalue("nursery"))


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("shared")) as server:
        yield server.start()


@pytest.fixture
def server(shared_server):
    """A running server with no sessions. Tests that restart or configure it use `new_server`."""
    yield shared_server
    shared_server.tidy()


@pytest.fixture
def folder(server):
    """A new directory in which the shared server may start sessions."""
    return Path(tempfile.mkdtemp(prefix="work-", dir=server.home))


@pytest.fixture
def new_server(tmp_path):
    """Makes servers of the test's own, not yet started."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(Server(tmp_path, **options))


@pytest.fixture
def shell(server, tmp_path):
    """A plain shell with stub harnesses on its PATH."""
    with Shell.with_stubs(server, tmp_path) as shell:
        yield shell


@pytest.fixture
def new_shell(new_server, tmp_path):
    """The same, for a server of the test's own that is not yet started."""
    with ExitStack() as shells:
        yield lambda **options: shells.enter_context(
            Shell.with_stubs(new_server(**options), tmp_path)
        )


@pytest.fixture
def hosts():
    """Starts `conductor host`, with the arguments of Host. Ask for it after the servers."""
    with ExitStack() as started:
        yield lambda *arguments, **options: started.enter_context(Host(*arguments, **options))


@pytest.fixture(scope="session")
def switchyard(tmp_path_factory):
    with new_switchyard(tmp_path_factory.mktemp("shared")) as server:
        yield server.start()


@pytest.fixture
def push_service():
    with PushService() as service:
        yield service


@pytest.fixture
def guests():
    """Connects to a link's switchyard. With a path, it enters too."""
    connected = []

    def guests(link, path=None, **hello):
        connected.append(guest := Guest(link))
        return guest.enter(path, **hello) if path else guest

    yield guests
    for guest in connected:
        guest.drop()
