"""What would grow for as long as it is used."""

import pytest

from conductor.commons.pads.shelf import ALWAYS_KEPT
from conductor.turns.folder import RAW_TURNS_KEPT
from tests.support import crews
from tests.support.browsers import Browser
from tests.support.commons import new_repository
from tests.support.pads import Member
from tests.support.waiting import eventually


@pytest.mark.full
def test_old_turns_go_but_not_an_unread_result(new_shell):
    shell = new_shell(config={"headless": {"keptTurns": 3}})
    server = shell.server.start()
    name = shell.spawn("say unread")
    session, last = shell.child(name)["sessionId"], RAW_TURNS_KEPT + 2
    for number in range(2, last + 1):
        server.api.post("/api/conclave/send", json={"to": name, "message": f"say text-{number}"})
        eventually(lambda: not server.api.get(f"/api/headless/{session}").json()["pending"])
        server.api.post("/api/conclave/acknowledge", json={"id": name, "turn": number})

    folder = server.data / "sessions" / session
    eventually(lambda: f"text-{last - 3}" not in (folder / "transcript.jsonl").read_text())
    assert all(f"text-{n}" in server.screen(session) for n in range(last - 2, last + 1))
    assert {int(path.name) for path in (folder / "turns").iterdir()} == {*range(3, last + 1)}
    assert "text-2" not in server.api.get(f"/api/headless/{session}?turn=2").text
    assert shell.answer(name) == "unread"


@pytest.mark.parametrize(
    ("retention", "oldest"), [("0s", 4), pytest.param("400d", 1, marks=pytest.mark.full)]
)
def test_a_pad_keeps_its_newest_revisions_and_their_text(new_server, retention, oldest):
    server = new_server(config={"scratchpadRetention": retention}).start()
    me = Member(server, new_repository(server).path, "me")
    me.post("pads", title="Plan", text="first\n")
    me.post("pads/1/replace", text="second\n", revision=1)
    for revision in range(2, ALWAYS_KEPT + 3):
        me.post("pads/1/rename", title=f"Plan {revision}", revision=revision)

    last = me.get("pads/1/history", limit=500, full=True)["revisions"][-1]
    assert (last["number"], me.text()) == (oldest, "second\n")
    assert me.get("pads/1", revision=4)["text"] == "second\n"
    first = me.request("GET", "pads/1", revision=1)
    assert ("scratchpadRetention" in first.text) == (oldest > 1)
    page = Browser(server).sign_in().ask("GET", f"{me.page}/pads/1?tab=history&revision=4").text
    assert "Revision 4" in page
    assert ("dropped for their age" in page, ">Older<" in page) == (oldest > 1, False)


@pytest.mark.full
def test_only_the_newest_runs_are_kept(new_server):
    server = new_server(config={"keptRuns": 1}).start()
    runs = []
    for _ in range(3):
        runs.append(crews.launch(server, crews.member("lead")))
        runs[-1].post("stop").raise_for_status()
    assert [run["id"] for run in server.api.get("/api/runs").json()["runs"]] == [
        run.id for run in runs[:0:-1]
    ]
