from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support.gateway import Chatter, with_stubs


@pytest.fixture(scope="session")
def stubbed_server(tmp_path_factory):
    with with_stubs(tmp_path_factory.mktemp("gateway")) as server:
        yield server.start()


@pytest.fixture
def server(stubbed_server):
    yield stubbed_server
    for key in stubbed_server.api.get("/api/keys").json()["keys"]:
        stubbed_server.api.delete(f"/api/keys/{key['id']}")
    stubbed_server.tidy()


@pytest.fixture
def chatters():
    with ExitStack() as made:
        yield lambda *arguments, **options: made.enter_context(Chatter(*arguments, **options))


@pytest.fixture
def chatter(server, chatters):
    return chatters(server)


@pytest.fixture
def configured(tmp_path, chatters):
    """Makes a client of a server of the test's own, with these of the `openai` settings."""
    with ExitStack() as servers:
        yield lambda **given: chatters(servers.enter_context(with_stubs(tmp_path, **given)).start())


@pytest.fixture
def meanwhile():
    """Calls a function on another thread, and gives its future."""
    with ThreadPoolExecutor() as threads:
        yield threads.submit
