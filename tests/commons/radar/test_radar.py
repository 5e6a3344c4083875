"""The radar in a real server: what it shows, and whom it tells."""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from conductor.commons.radar.telling import BASE_PATIENCE
from conductor.workspace import copies
from conductor.workspace.repository.checkout import Checkout
from tests.support import crews
from tests.support.commons import Prompt, Visitor
from tests.support.radar import Scene, clone, edit, worktree
from tests.support.waiting import eventually, finished


@pytest.fixture
def scene(server):
    return Scene(server)


def notices(visitor):
    return visitor.post("check", paths=[])["notices"]


def noticed(visitor):
    return eventually(lambda: notices(visitor), "a notice")


def test_a_conflict_is_raised_told_and_cleared_and_a_clean_merge_is_no_alarm(server, scene):
    ada, bob = scene.agents()
    edit(scene.a, "line 1", "one")
    edit(scene.b, "line 20", "twenty")
    eventually(lambda: len(scene.look()["watched"]) == 2)
    assert scene.look()["conflicts"] == []

    scene.collide()
    (raised,) = scene.events(ada, 1)
    assert (raised["type"], raised["with"], raised["files"]) == ("conflict", "bob", ["list.txt"])
    assert scene.events(bob, 1)[0]["message"] == "With ada in list.txt"
    assert "would conflict with bob (on b) in list.txt." in scene.warned(ada)[0]
    assert "would conflict with ada (on a) in list.txt." in scene.warned(bob)[0]
    (conflict,) = scene.look()["conflicts"]
    assert (conflict["id"], conflict["yours"]) == (raised["conflictId"], True)
    assert conflict["theirs"]["participants"] == [{"key": bob, "name": "bob", "sessionId": bob}]
    assert conflict["files"][0]["hunks"] == [
        {"line": 5, "ours": ["line 5 by a"], "theirs": ["line 5 by b"], "cut": False}
    ]

    scene.collide("line 12")
    assert len(scene.look(scene.b)["conflicts"][0]["files"][0]["hunks"]) == 2
    scene.resolve()
    assert scene.look(scene.b)["conflicts"] == []  # at once, for who has just saved
    assert [event["type"] for event in scene.events(ada, 2)] == ["conflict", "conflict_cleared"]
    assert len(scene.warnings(ada)) == 1


def test_nothing_is_typed_into_a_dialog_and_a_hook_that_comes_first_does_the_telling(server, scene):
    ada, bob = scene.agents()
    server.submit(ada, "run make")
    server.submit(bob, "work")
    question = server.question(ada)
    scene.collide()
    hook = Visitor(server, scene.b.path, token=server.variables(bob)["CONDUCTOR_NOTIFY_TOKEN"])
    (notice,) = eventually(lambda: hook.warnings("other.txt"))
    assert "with ada (on a) in list.txt" in notice

    server.release()
    assert scene.warnings(bob) == []
    assert server.did(ada, "prompt") == ["run make"]
    assert server.did(ada, "answer") == []
    server.answer(ada, question, "No")
    scene.warned(ada)


def test_outsiders_get_a_notice_once_unless_it_has_cleared_by_then(server, scene):
    ada, bob = Visitor(server, scene.a.path, "ada"), Visitor(server, scene.b.path, "bob")
    ada.post("task", intent="one")
    bob.post("task", intent="two")
    scene.collide()
    assert "with bob (on b) in list.txt" in noticed(ada)[0]

    scene.b.git("stash")
    assert scene.look(scene.b)["conflicts"] == []
    scene.look()
    assert notices(bob) == []
    scene.b.git("stash", "pop")
    assert len(noticed(bob)) == 1
    assert notices(ada) == []  # it is the same conflict

    bob.post("done")
    assert scene.look()["conflicts"] == []


@pytest.mark.full
def test_the_command_shows_the_hunks_and_exits_1_for_its_own_checkout(server, scene):
    ada = Prompt(server, scene.a.path, CONDUCTOR_COMMONS_SESSION="ada")
    Visitor(server, scene.b.path, "bob").post("task", intent="two")
    scene.collide()
    assert ada.says("conflicts").startswith("This checkout is not watched.")
    Visitor(server, scene.a.path, "ada").post("task", intent="one")
    result = ada.run("conflicts")
    assert result.returncode == 1
    assert result.stdout.splitlines() == [
        f"ada (a, in {scene.a.path}) conflicts with bob (b, in {scene.b.path})",
        "  list.txt (content)",
        "    <<<<<<< ada, line 5",
        "    line 5 by a",
        "    =======",
        "    line 5 by b",
        "    >>>>>>> bob",
    ]
    scene.resolve()
    result = ada.run("conflicts")
    assert (result.returncode, result.stdout) == (0, "No conflict was found in this checkout.\n")


@pytest.mark.full
def test_the_tool_names_others_conflicts_and_gives_their_hunks_if_asked(server, scene):
    for tree, name in ((scene.a, "ada"), (scene.b, "bob")):
        Visitor(server, tree.path, name).post("task", intent=name)
    scene.collide()

    async def answers():
        where = {"env": server.env, "cwd": scene.repository.path}
        async with Client(
            StdioServerParameters(command=server.command, args=["mcp"], **where)
        ) as c:
            return [await c.call_tool("commons_conflicts", {"full": f}) for f in (False, True)]

    brief, whole = (answer.content[0].text for answer in finished(answers()))
    assert brief.endswith("  list.txt (content)")
    assert "line 5 by b" in whole


@pytest.mark.full
def test_a_reviews_copy_is_left_out(server, scene):
    edit(scene.a, "line 5", "as it was reviewed")
    copies.make(Checkout.around(scene.a.path), copy := server.data / "copies/study/project")
    edit(scene.a, "as it was reviewed", "as it is now")
    Visitor(server, copy, "reviewer").post("task", intent="read")
    (ada := Visitor(server, scene.a.path, "ada")).post("task", intent="write")
    assert ada.others() == ["reviewer"]
    assert (scene.look()["watched"], scene.look()["conflicts"]) == ([str(scene.a.path)], [])


def test_a_main_checkout_that_is_alone_is_not_watched_but_two_clones_are(server, scene):
    one, two = clone(scene.repository, "one"), clone(scene.repository, "two")
    edit(one, "line 5", "one")
    edit(two, "line 5", "two")
    (first := Visitor(server, one.path, "first")).post("task", intent="one")
    assert first.get("conflicts")["watched"] == []

    Visitor(server, two.path, "second").post("task", intent="two")
    assert "with second (on main) in list.txt" in noticed(first)[0]


@pytest.mark.full
def test_a_conflict_with_the_base_and_several_at_once_are_one_prompt(server, scene):
    ada = server.agent(cwd=str(scene.a.path), name="ada")
    server.submit(ada, "work")
    Visitor(server, scene.b.path, "bob").post("task", intent="two")
    scene.collide()
    edit(scene.a, "line 15", "mine")
    edit(scene.repository, "line 15", "landed")
    scene.repository.git("commit", "-qam", "Land")
    assert {event["with"] for event in scene.events(ada, 2)} == {"bob", "main"}

    server.release()
    (warning,) = scene.warned(ada)
    assert "with bob (on b) in list.txt" in warning
    assert "with the base branch main in list.txt" in warning
    assert scene.warnings(ada) == [warning]


@pytest.mark.full
def test_a_shell_is_never_typed_into_and_a_side_that_ends_takes_the_conflict_along(server, scene):
    ada = server.agent(cwd=str(scene.a.path), name="ada")
    shell = server.launch("shell", cwd=str(scene.b.path), name="bob")
    scene.collide()
    scene.events(shell, 1)
    assert len(scene.warnings(ada)) == 1
    assert "radar" not in server.screen(shell)

    server.api.delete(f"/api/sessions/{shell}")
    assert scene.events(ada, 2)[1]["message"] == "The conflict with bob is no longer watched"


@pytest.mark.full
def test_a_new_conflict_is_told_again_but_not_to_a_resumed_conversation(server, scene):
    ada, bob = scene.agents()
    scene.collide()
    scene.warned(ada)
    scene.resolve()
    scene.events(ada, 2)
    scene.collide("line 12")
    scene.warned(ada, 2)

    server.becomes(ada, "done")
    server.api.delete(f"/api/sessions/{ada}")
    server.ended(ada)
    scene.events(bob, 4)
    heir = server.api.post(f"/api/sessions/{ada}/resume").json()["id"]
    scene.events(heir, 1)
    assert scene.warnings(heir) == []


@pytest.mark.full
def test_a_disabled_commons_has_no_radar(server, scene):
    ada, _ = scene.agents()
    scene.collide()
    scene.events(ada, 1)
    owner = Visitor(server, scene.a.path)
    objects = server.data / "trials" / owner.get("status")["repository"]["id"]
    assert objects.is_dir()
    owner.request("PATCH", "repository", {"disabled": True})
    scene.events(ada, 2)
    assert scene.look()["watched"] == []
    assert not objects.exists()


@pytest.mark.full
def test_a_crews_base_is_the_branch_that_it_will_land_in(server, scene):
    feature = worktree(scene.repository, "feature")
    run = crews.launch(
        server, crews.member("ada", "sh sed -i s/^line.5$/mine/ list.txt"), repository=feature
    )
    run.done("ada")
    edit(feature, "line 5", "landed")
    feature.git("commit", "-qam", "Land")
    assert "with the base branch feature in list.txt" in scene.warned(run.session("ada"))[0]


@pytest.mark.full
def test_a_squash_counts_as_it_does_for_land(server, scene):
    cwd = str(scene.repository.path)
    ada = server.launch("known", cwd=cwd, worktree=True, prompt=crews.commits("notes", "one"))
    server.becomes(ada, "done")
    tree = Path(server.session(ada)["cwd"])
    made = server.api.get("/api/worktrees").json()["worktrees"]
    (own,) = (each for each in made if each["path"] == str(tree))
    (tree / "notes").write_text("two\n")
    landing = server.api.post(f"/api/worktrees/{own['id']}/land", json={"method": "squash"})
    landing.raise_for_status()
    assert scene.look()["conflicts"] == []

    scene.repository.commit({"notes": "three\n"})
    (conflict,) = scene.look()["conflicts"]
    assert [(file["path"], file["kind"]) for file in conflict["files"]] == [("notes", "content")]


@pytest.mark.full
def test_handing_back_is_the_telling(server, scene):
    cwd = str(scene.repository.path)
    ada = server.launch("known", cwd=cwd, worktree=True, prompt=crews.commits("list.txt", "mine"))
    server.becomes(ada, "done")
    edit(scene.repository, "line 5", "landed")
    scene.repository.git("commit", "-qam", "Land")
    made = server.api.get("/api/worktrees").json()["worktrees"]
    (own,) = (each for each in made if each["path"] == server.session(ada)["cwd"])
    server.api.post(f"/api/worktrees/{own['id']}/hand-back").raise_for_status()
    scene.events(ada, 1)
    time.sleep(BASE_PATIENCE.total_seconds())
    assert scene.warnings(ada) == []


def test_a_restart_repeats_no_event_and_no_telling_and_drops_none(new_server):
    server = new_server().start()
    scene = Scene(server)
    ada, bob = scene.agents()
    server.submit(bob, "work")
    scene.collide()
    scene.warned(ada)
    (before,) = scene.look()["conflicts"]

    server.restart()
    assert scene.look()["conflicts"] == [before]
    server.release()
    scene.warned(bob)
    assert len(scene.warnings(ada)) == 1

    server.kill()
    scene.resolve()
    server.start()
    assert [event["type"] for event in scene.events(ada, 2)] == ["conflict", "conflict_cleared"]


GIT_THAT_STALLS = """#!/bin/sh
case "$*" in */late\\ reset*)
  touch "$0.stalls"; while [ -e "$0.stalls" ]; do sleep 0.05; done; exit 1;;
esac
exec /usr/bin/git "$@"
"""


@pytest.mark.full
def test_a_crew_is_watched_when_its_last_worktree_is_made_or_has_failed(new_server, tmp_path):
    (git := tmp_path / "git").write_text(GIT_THAT_STALLS)
    git.chmod(0o755)
    server = new_server(env={"PATH": f"{tmp_path}:/usr/bin:/bin"}).start()
    members = [crews.member(name, manual=True) for name in ("a", "b", "late")]
    for member in members[:2]:
        member["prompt"] = f"sh echo {member['name']} > README.md"
    run = crews.launch(server, *members, repository=crews.Repository(server))
    with ThreadPoolExecutor() as pool:
        pool.submit(run.post, "members/late/start")
        eventually((stalled := git.with_suffix(".stalls")).exists)
        for name in "ab":
            run.post(f"members/{name}/start")
            run.done(name)
        assert server.entries(run.session("a"), "conflict") == []
        stalled.unlink()
    assert eventually(lambda: server.entries(run.session("a"), "conflict"))[0]["with"].endswith("b")
