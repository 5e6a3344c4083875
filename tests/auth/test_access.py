"""Every route, tried by everyone who is not its owner."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from conductor.app import routes

OPEN = {
    "GET /",
    "GET /api/health",
    "GET /api/ice",
    "GET /.well-known/acme-challenge/{token}",
    "GET /paste",
    "GET /join/{link_id}",
    "GET /openapi.json",
    "GET /sign-in",
    "GET /wall",
    "GET /carousel",
    "GET /manifest.webmanifest",
    "GET /service-worker.js",
    "GET /third-party-notices.txt",
}
OWN_SESSION = {
    "GET /api/whoami",
    "GET /api/sessions/{session_id}",
    "GET /api/sessions/{session_id}/screen",
    "GET /api/sessions/{session_id}/files",
    "GET /api/sessions/{session_id}/changes",
}
DIRECTING = {
    *(f"{method} /api/{kind}" for method in ("GET", "POST") for kind in ("plans", "reviews")),
    *(f"POST /api/conclave/{verb}" for verb in ("spawn", "send", "wait", "acknowledge")),
    *(f"POST /api/conclave/{verb}" for verb in ("cancel", "list", "doctor")),
    *("GET /api/headless", "POST /api/headless", "GET /api/names"),
    *("GET /api/councils", "POST /api/councils"),
    *("GET /api/sessions/{session_id}/team", "POST /api/sessions/{session_id}/messages"),
    *("GET /api/sessions/{session_id}/inbox", "POST /api/sessions/{session_id}/inbox/read"),
}
FORMING = {
    "GET /api/sessions/{session_id}/run",
    *(
        f"POST /api/sessions/{{session_id}}/{rest}"
        for rest in ("crew", "run/members", "links/agent")
    ),
}
COMMONS = {
    *(f"GET /api/commons/{noun}" for noun in ("status", "watch", "facts", "activity")),
    "GET /api/commons/conflicts",
    *(f"POST /api/commons/{verb}" for verb in ("task", "claim", "release", "check", "done")),
    *(f"POST /api/commons/{rest}" for rest in ("pre-edit", "post-edit", "facts", "activity")),
    *(f"POST /api/commons/facts/{{number}}/{verb}" for verb in ("pin", "forget", "recall")),
    *("GET /api/commons/repository", "PATCH /api/commons/repository"),
}
PADS = {
    *(f"GET /api/commons/pads{rest}" for rest in ("", "/{pad_id}", "/{pad_id}/history")),
    *(f"POST /api/commons/pads/{{pad_id}}/{verb}" for verb in ("use", "append", "replace")),
    *(f"POST /api/commons/pads/{{pad_id}}/{verb}" for verb in ("edit-section", "rename", "{move}")),
    "POST /api/commons/pads",
}
# Beside the open ones. A route that is in none of these sets is the owner's alone.
ALLOWED = {
    "nobody": set(),
    "wrong token": set(),
    "revoked link": set(),
    "other session's link": {"GET /api/whoami"},
    "view link": OWN_SESSION | {"GET /api/join/{link_id}"},
    "control link": OWN_SESSION
    | {"POST /api/sessions/{session_id}/submit", "POST /api/sessions/{session_id}/answer"},
    "agent": OWN_SESSION
    | {"POST /api/sessions/{session_id}/attention", "POST /api/sessions/{session_id}/events"}
    | DIRECTING
    | FORMING
    | COMMONS
    | PADS,
}
ROUTES = sorted(
    f"{method} {route.path}"
    for route in iter_route_contexts(routes().routes)
    for method in route.methods or ()
    if method != "HEAD"
)


@pytest.fixture
def scene(server):
    session = server.sh("echo token $CONDUCTOR_NOTIFY_TOKEN; read x")
    view, revoked = server.link(session), server.link(session, "control")
    server.api.delete(f"/api/sessions/{session}/links/{revoked['id']}")
    tokens = {
        "nobody": None,
        "wrong token": "wrong",
        "revoked link": revoked["token"],
        "other session's link": server.link(server.shell(), "control")["token"],
        "view link": view["token"],
        "control link": server.link(session, "control")["token"],
        "agent": server.shows(session, "token").split()[1],
    }
    names = {"agent_id": "shell", "adapter": "claude", "action": "hide"}
    names |= {"crew_id": "c", "run_id": "r", "worktree_id": "w", "name": "n", "answer": "open"}
    names |= {"key_id": "k", "model": "claude"}
    names |= {"repo": "r", "pad_id": 1, "move": "archive"}
    names |= {"token": "t"}
    names |= {"study_id": "s", "council_id": "c"}
    return names | {"sign_in_id": "s", "session_id": session, "link_id": view["id"]}, tokens


def test_each_caller_reaches_only_its_own_routes(server, scene):
    names, tokens = scene
    assert len(ROUTES) > 30
    for who, token in tokens.items():
        reached = set()
        for route in ROUTES:
            method, path = route.replace(":path", "").format(**names, number=1).split()
            status = server.request(token, method, path).status_code
            if status not in (401, 403, 303):  # 303 leads a browser to the sign-in page
                reached.add(route)
        assert reached == OPEN | ALLOWED[who], who
    assert server.session(names["session_id"])["status"] == "running"


def test_each_caller_on_the_two_websockets(server, scene):
    names, tokens = scene
    roles = {"view link": "view", "control link": "control", "agent": "view"}
    for who, token in tokens.items():
        refusal = 4401 if who in ("nobody", "wrong token") else 4403
        viewer = server.connect(names["session_id"]).hello(token)
        if who in roles:
            assert viewer.expect("welcome")["role"] == roles[who]
        else:
            assert viewer.closed()[0] == refusal, who
            assert not viewer.output
        assert server.connect("", path="/ws/page").hello(token).closed()[0] == refusal, who


def test_on_the_local_socket_no_token_is_the_owner_and_a_token_is_only_itself(server, scene):
    _, tokens = scene
    assert server.over_socket("GET", "/api/sessions")[0] == 200
    assert server.over_socket("GET", "/api/sessions", token=tokens["agent"])[0] == 403
    assert server.over_socket("GET", "/api/sessions", token="wrong")[0] == 401


def test_no_secret_is_in_the_log_a_command_line_or_the_database(server, scene):
    _, tokens = scene
    command_lines = " ".join(word for keeper in server.keepers() for word in keeper.cmdline())
    for token in (server.token, *filter(None, tokens.values())):
        assert token not in server.log.read_text() + command_lines
    stored = b"".join(file.read_bytes() for file in server.data.glob("conductor.db*"))
    assert tokens["agent"].encode() not in stored
    assert server.token.encode() not in stored


def test_openapi_describes_every_api_route(server):
    paths = server.api.get("/openapi.json").json()["paths"]
    described = {
        f"{method.upper()} {path}"
        for path, methods in paths.items()
        for method, operation in methods.items()
        if operation.get("description")
    }
    for_programs = (route for route in ROUTES if re.match(r"\w+ /(api|v1)/", route))
    assert described == {route.replace(":path", "") for route in for_programs}
