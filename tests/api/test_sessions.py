from concurrent.futures import ThreadPoolExecutor

import pytest


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_a_session_from_launch_to_removal(server):
    body = {"agentId": "sh", "args": ["read x"], "name": "mine", "cols": 90, "rows": 25}
    created = server.api.post("/api/sessions", json=body)
    session = created.json()
    assert created.status_code == 201
    assert session.items() >= (body | {"kind": "server", "status": "running"}).items()
    assert session["exitCode"] is None
    assert session["attention"] == {
        "state": "idle",
        "message": "",
        "subject": "",
        "questionId": None,
        "choices": [],
        "dialog": False,
    }
    assert server.api.get("/api/sessions").json() == {"sessions": [session]}

    path = f"/api/sessions/{session['id']}"
    assert refusal(server.api.post(f"{path}/resume")) == (409, "still_running")
    server.api.delete(path)
    assert server.api.delete(path, params={"keep": True}).json()["status"] == "stopped"
    assert server.session(session["id"])["status"] == "stopped"
    server.api.delete(path)
    assert refusal(server.api.get(path)) == (404, "session_not_found")
    assert not (server.data / "sessions" / session["id"]).exists()


def test_a_session_is_named_after_its_directory(server):
    names = [server.session(server.shell())["name"] for _ in range(2)]
    assert names == ["project", "project 2"]


def test_arguments_pass_through_no_shell(server):
    words = ["$HOME", "a b", "; exit", "--flag", "", "漢"]
    session = server.launch("python", "import sys; print(sys.argv[1:])", *words)
    server.ended(session)
    assert server.screen(session) == str(words)


@pytest.mark.parametrize(
    ("body", "code", "words"),
    [
        ({}, "bad_request", '"agentId" is required'),
        ({"agentId": "nope"}, "unknown_agent", "claude, codex, opencode, "),
        ({"agentId": "shell", "args": ["-x"]}, "args_not_allowed", "allowArgs"),
        ({"agentId": "sh", "cols": 501}, "bad_request", '"cols"'),
        ({"agentId": "sh", "rows": "9"}, "bad_request", '"rows"'),
        ({"agentId": "sh", "args": ["a\0b"]}, "bad_request", "without NUL"),
        ({"agentId": "sh", "args": ["x"] * 33}, "bad_request", "at most 32"),
        ({"agentId": "sh", "name": "n" * 61}, "bad_request", "at most 60"),
        ({"agentId": "sh", "colour": "red"}, "bad_request", '"colour" is not a known key'),
        ({"agentId": "sh", "cwd": "missing"}, "cwd_missing", "project/missing is not a directory"),
        ({"agentId": "sh", "cwd": "x" * 300}, "cwd_missing", "is not a directory"),
    ],
)
def test_a_bad_launch_names_its_cause(server, body, code, words):
    response = server.api.post("/api/sessions", json=body)
    assert refusal(response) == (400, code)
    assert words in response.json()["error"]["message"]
    assert server.api.get("/api/sessions").json() == {"sessions": []}


@pytest.mark.parametrize(
    ("content", "kind", "status", "words"),
    [
        (b'{"agentId": ', "application/json", 400, "not valid JSON"),
        (b"[]", "application/json", 400, "must be a JSON object"),
        (b"", "application/json", 400, "must be a JSON object"),
        (b"\xff\xff\xff", "application/json", 400, "body"),
        (b'{"agentId": "sh", "cwd": "\\ud800"}', "application/json", 400, "cwd"),
        (b'{"agentId": "sh"}', "text/plain", 400, "Content-Type: application/json"),
        (b" " * (2 * 1024 * 1024 + 1), "application/json", 413, "2097152 bytes"),
        (iter([b" " * 1024 * 1024] * 3), "application/json", 413, "2097152 bytes"),
    ],
    ids=range(8),
)
def test_a_bad_body_names_its_cause(server, content, kind, status, words):
    response = server.api.post("/api/sessions", content=content, headers={"Content-Type": kind})
    assert response.status_code == status
    assert words in response.json()["error"]["message"]


def test_unknown_routes_and_methods_answer_in_the_same_form(server):
    assert refusal(server.api.get("/api/nothing")) == (404, "not_found")
    assert refusal(server.api.put("/api/sessions")) == (405, "method_not_allowed")


def test_a_directory_outside_the_roots_is_refused_but_for_the_local_owner(server, tmp_path):
    (server.project / "way-out").symlink_to(tmp_path)
    for cwd in (str(tmp_path), "way-out", "../.."):
        response = server.api.post("/api/sessions", json={"agentId": "shell", "cwd": cwd})
        assert refusal(response) == (403, "cwd_not_allowed")
        assert str(server.home) in response.text
        assert "allowedRoots" in response.text
    body = {"agentId": "shell", "cwd": str(tmp_path)}
    status, session = server.over_socket("POST", "/api/sessions", body)
    assert (status, session["cwd"]) == (201, str(tmp_path))


def test_a_program_that_cannot_be_run_says_why_and_leaves_nothing(server):
    script = server.project / "saved-on-windows.sh"
    script.write_bytes(b"#!/bin/sh\r\necho hi\r\n")
    script.chmod(0o755)
    response = server.api.post("/api/sessions", json={"agentId": "script"})
    assert refusal(response) == (400, "launch_failed")
    assert "line endings" in response.text
    assert server.api.get("/api/sessions").json() == {"sessions": []}


def test_max_sessions_counts_the_live_ones_even_when_they_start_at_once(new_server):
    server = new_server(config={"maxSessions": 2}).start()
    server.ended(server.sh("exit 0"))

    def launch(_):
        return server.api.post("/api/sessions", json={"agentId": "sh", "args": ["read x"]})

    with ThreadPoolExecutor(5) as pool:
        answers = sorted(pool.map(launch, range(5)), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [201, 201, 429, 429, 429]
    assert "maxSessions" in answers[-1].text


def test_the_catalog_says_what_is_installed(server):
    agents = {agent["id"]: agent for agent in server.api.get("/api/catalog").json()["agents"]}
    assert agents.keys() >= {"claude", "codex", "opencode", "shell"}
    assert agents["shell"]["available"]
    assert not agents["codex"]["available"]


def test_text_that_is_not_utf_8_is_refused_by_name(server):
    (latin := server.home / "caf\udce9").mkdir(exist_ok=True)
    (server.home / "link").unlink(missing_ok=True)
    (server.home / "link").symlink_to(latin)
    headers = {"Content-Type": "application/json"}
    for body in (b'{"agentId": "sh", "cwd": "~/link"}', b'{"agentId": "sh", "name": "caf\xe9"}'):
        refusal = server.api.post("/api/sessions", content=body, headers=headers)
        assert "not UTF-8" in refusal.json()["error"]["message"]
