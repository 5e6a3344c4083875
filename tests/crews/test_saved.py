"""Saved crews, through the API and `conductor crews` and `conductor up`."""

import json

from tests.support.crews import Run, member, refusal, save


def listed(server):
    return {crew["id"]: crew for crew in server.api.get("/api/crews").json()["crews"]}


def test_crews_are_saved_copied_paged_and_deleted(server):
    names = "Users API", "users api", "Import", "字"
    ids = [save(server, member("a", manual=True), name=name) for name in names]
    assert ids == ["users-api", "users-api-2", "import-2", "crew"]
    assert server.api.post("/api/crews/crew/duplicate").json()["name"] == "字 copy"
    page = server.api.get("/api/crews?offset=1&limit=2").json()
    assert ([crew["id"] for crew in page["crews"]], page["total"]) == (ids[:2], 5)

    run = Run(server, server.api.post("/api/crews/users-api/launch").json()["id"])
    server.api.put("/api/crews/users-api", json={"name": "Other", "members": [member("b")]})
    assert server.api.delete("/api/crews/users-api").status_code == 204
    assert refusal(server.api.get("/api/crews/users-api"))[:2] == (404, "crew_not_found")
    assert (run.get()["crewName"], run.member("a")["status"]) == ("Users API", "pending")


def test_the_examples_come_back_when_deleted_and_keep_their_edits(server):
    assert server.api.post("/api/crews/examples").json()["total"] == 4
    todo = listed(server)["example-todo-app"]
    assert {each["agentId"] for each in todo["members"]} == {"claude", "codex"}
    server.api.put("/api/crews/example-todo-app", json=todo | {"goal": "Mine"})
    server.api.delete("/api/crews/example-test-fixer")
    again = server.api.post("/api/crews/examples").json()["crews"]
    assert [crew["id"] for crew in again] == ["example-test-fixer"]
    assert listed(server)["example-todo-app"]["goal"] == "Mine"


def test_an_export_imports_as_it_was_however_it_is_saved(server, tmp_path):
    crew = save(server, member("é", "one\ntwo", args=[" x "]), member("b", after="é"), yolo=False)
    exported = server.run("crews", "export", crew).stdout
    file = tmp_path / "crew.json"
    for number, encoding in enumerate(("utf-8-sig", "utf-16"), 2):
        file.write_text(exported, encoding, newline="\r\n")
        assert server.run("crews", "import", file).stdout == f"team-{number}\n"
        copy = listed(server)[f"team-{number}"]
        assert copy.items() >= (json.loads(exported) | {"id": copy["id"]}).items()
    json_type = {"Content-Type": "application/json"}
    sent = server.api.post("/api/crews/import", content=f"\ufeff{exported}", headers=json_type)
    assert sent.json()["id"] == "team-4"

    file.write_text('{"name": "x",\n}')
    broken = server.run("crews", "import", file)
    assert broken.returncode != 0
    assert f"{file} is not valid JSON at line" in broken.stderr


def test_crews_lists_and_up_launches(server):
    save(server, member("a", manual=True), member("b", after="a"), name="Users API", viewLink=True)
    assert server.run("crews").stdout == "users-api\tUsers API\ta, b\n"
    remote = {"CONDUCTOR_SERVER": server.url, "CONDUCTOR_WORKBENCH_TOKEN": server.token}
    assert server.run("crews", "--ids", env=remote).stdout == "users-api\n"

    for env in ({}, remote):
        result = server.run("up", "users-api", "--name", "Friday", "--open", env=env)
        first, page, view = result.stdout.splitlines()
        run = Run(server, first.removeprefix("run "))
        assert (run.get()["name"], page) == ("Friday", f"{server.url}/runs/{run.id}")
        assert view.startswith(f"view {server.url}/join/")
        assert f"{server.url}/sign-in?next=%2Fruns%2F{run.id}#" in result.stderr

    for words, flags in (
        ("There is no such crew", ["up", "nothing"]),
        ("does not know that token", ["crews", "--server", server.url, "--token", "wrong"]),
    ):
        result = server.run(*flags)
        assert (result.returncode, words in result.stderr) == (1, True), result.stderr
