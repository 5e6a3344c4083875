"""Every route of access.toml, tried by every caller."""

import re
from contextlib import closing, suppress
from http.client import HTTPConnection

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import Mount
from websockets.exceptions import ConnectionClosed

from conductor.app import routes
from tests.support.callers import Caller, callers_of, split
from tests.support.crews import Run
from tests.support.examples import ACCESS, example, shape
from tests.support.hosting import HOST_TOKEN, published, register
from tests.support.sealed import Guest
from tests.support.waiting import PATIENCE_S
from tests.support.world import METRICS_TOKEN, World, new_workbench

REFUSALS = {401, 403, 4401, 4403, "sent to sign in"}
OWNERS = {"workbench-token", "browser", "operator"}
# What changes with no request: ages, and the lines that are counted in the background.
DRIFTING = re.compile(r'"(ageSeconds|added|removed)":\d+|"diff":(null|{[^}]*})')
LISTS = "sessions catalog crews runs worktrees keys plans reviews councils commons/repositories"


def served(*, as_switchyard=False):
    for context in iter_route_contexts(routes(as_switchyard=as_switchyard).routes):
        path = context.path or context.original_route.path
        if isinstance(context.original_route, Mount):
            yield f"GET {path}/{{file}}"
        else:
            yield from (f"{verb} {path}" for verb in context.methods or ["WS"] if verb != "HEAD")


def shapes(some_routes):
    return set(map(shape, some_routes))


@pytest.mark.parametrize("kind", ["workbench", "switchyard"])
def test_the_table_has_every_route(kind):
    assert shapes(ACCESS[kind]) == shapes(served(as_switchyard=kind == "switchyard"))


def ask(connection, request, caller):
    """The status. httpx has made the request, but is too slow to send thousands."""
    headers = dict(request.headers) | caller.headers
    connection.request(request.method, request.url.raw_path.decode(), request.read(), headers)
    answer = connection.getresponse()
    if answer.chunked:  # a stream, which may have no end
        answer.close()
        connection.close()
    answer.read()
    to_sign_in = answer.getheader("location", "").startswith("/sign-in")
    return "sent to sign in" if to_sign_in else answer.status


def knock(server, world, path, caller):
    """The close code, or 101 for a caller that is let in."""
    if path == "/ws/host":
        connection = register(server, caller.token)
    elif path.startswith("/ws/relay/"):
        server.viewers.append(connection := Guest(world.view_link["url"]))
        connection.enter(f"/ws/sessions/{world.session}", token=caller.token)
    else:
        connection = caller.connect(server, path)
        caller.greet(connection, path=f"/ws/sessions/{world.session}")
        if path == "/ws/page":
            with suppress(ConnectionClosed):
                connection.control("watch", view={"page": "list"})
    first = connection.read()
    connection.drop()
    return first["close"] if first["t"] == "error" else 101


def stray_from(table, server, world, callers, state):
    """Where the server does other than the table says. What is refused must change nothing."""
    requests = {route: httpx.Request(**example(world, route)) for route in table}
    cells = {route: split(callers, table[route]) for route in table}
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE_S)) as connection:

        def answer(route, caller):
            request = requests[route]
            if request.method == "WS":
                return knock(server, world, request.url.path, caller)
            if route == "POST /sign-in":
                request = httpx.Request("POST", request.url, data={"token": caller.token})
            return ask(connection, request, caller)

        def answers(pairs):
            connection.close()  # the server does not keep an idle one
            return {(route, who): answer(route, callers[who]) for route, who in pairs}

        before = state()
        refused = answers((route, who) for route in table for who in cells[route][1])
        assert state() == before
        # Each area's own tests make the owner's changes, which would leave little of this world.
        allowed = answers(
            (route, who)
            for route in sorted(table, key=lambda r: (r[:3] != "GET", r[:3] == "DEL"))
            for who in cells[route][0]
            if route.startswith(("GET", "WS")) or who not in OWNERS
        )
    return {case: status for case, status in refused.items() if status not in REFUSALS} | {
        (route, who): status
        for (route, who), status in allowed.items()
        if status in REFUSALS
        or status >= 500
        or (status in (400, 404) and table[route] != "anyone")
    }


def test_each_caller_reaches_only_its_own_routes_of_a_workbench(tmp_path):
    with new_workbench(tmp_path) as server:
        world = World(server.start())

        def state():
            Run(server, world.run).done("lead")  # with its child's result, which is pushed to it
            paths = [f"/api/{name}" for name in LISTS.split()]
            paths += [f"/api/sessions/{world.session}/{rest}" for rest in ("links", "screen")]
            paths += [f"/api/commons/{rest}?repo={world.repo}" for rest in ("facts", "pads")]
            texts = (server.api.get(path).raise_for_status().text for path in paths)
            return [DRIFTING.sub("", text) for text in texts]

        assert stray_from(ACCESS["workbench"], server, world, callers_of(world), state) == {}


def test_each_caller_reaches_only_its_own_routes_of_a_switchyard(tmp_path, new_server):
    settings = {"hostTokens": [HOST_TOKEN], "metricsToken": METRICS_TOKEN}
    yard = new_server(config=settings | {"switchyard": {"enabled": True}}).start()
    rendezvous = {"server": yard.url, "token": HOST_TOKEN, "relayOnly": True}
    with new_workbench(tmp_path / "workbench", rendezvous=rendezvous) as workbench:
        world = World(workbench.start())
        callers = callers_of(world) | {"operator": Caller(yard.token)}
        for caller in callers.values():
            caller.browser = caller.browser and caller.browser | {"Origin": yard.url}

        def state():
            return [each["id"] for each in published(yard, 3)]  # two sessions, and the run

        assert stray_from(ACCESS["switchyard"], yard, world, callers, state) == {}


@pytest.fixture
def tokens(server):
    session = server.shell()
    agent = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]
    return {"owner": server.token, "agent": agent, "link": server.link(session, "control")["token"]}


def test_on_the_local_socket_no_token_is_the_owner_and_a_token_is_only_itself(server, tokens):
    assert server.over_socket("GET", "/api/sessions")[0] == 200
    assert server.over_socket("GET", "/api/sessions", token=tokens["agent"])[0] == 403
    assert server.over_socket("GET", "/api/sessions", token="wrong")[0] == 401


def test_no_secret_is_in_the_log_a_command_line_or_the_database(server, tokens):
    command_lines = " ".join(word for keeper in server.keepers() for word in keeper.cmdline())
    for token in tokens.values():
        server.request(token, "GET", "/api/whoami").raise_for_status()
        assert token not in server.log.read_text() + command_lines
    stored = b"".join(file.read_bytes() for file in server.data.glob("conductor.db*"))
    assert tokens["agent"].encode() not in stored
    assert tokens["owner"].encode() not in stored


def test_openapi_describes_every_api_route(server):
    paths = server.api.get("/openapi.json").json()["paths"]
    described = {
        f"{method.upper()} {path}"
        for path, methods in paths.items()
        for method, operation in methods.items()
        if operation.get("description")
    }
    assert shapes(described) == shapes(r for r in served() if re.match(r"\w+ /(api|v1)/", r))
