"""What is refused before anything starts, and in which words."""

import json
import random

import pytest

from conductor.crews.plan import Plan
from conductor.errors import Invalid
from tests.support.crews import Repository, Run, member, refusal, save


def plan(*members, **fields):
    return {"name": "team", "members": list(members or [member("a")])} | fields


FLAWS = {
    'Member "a": "start" goes round in a cycle, so it never starts: a after b after a.': plan(
        member("a", after="b"), member("b", after="a")
    ),
    "a after a.": plan(member("a", after="a")),
    'Member "b": "start.member" must be one of a, b.': plan(member("a"), member("b", after="c")),
    'Member "a": "start.member"': plan(member("a") | {"start": {"when": "after"}}),
    'Member "a": "start.when"': plan(member("a") | {"start": {"when": "later"}}),
    'Member "A": "name" is another member\'s too.': plan(member("a"), member("A")),
    'Member 1: "name" is required.': plan({"agentId": "known"}),
    "Member 2: The value must be a JSON object.": plan(member("a"), "b"),
    'Member "a": "promt" is not a known key. Did you mean "prompt"?': plan(
        member("a") | {"promt": ""}
    ),
    '"name" must not be empty.': plan(name=" \n"),
    '"members" should have at least 1 item': plan(members=[]),
    '"isolation" must be "worktree"': plan(setup="npm ci"),
    'Member "a": "prompt" must be': plan(member("a", "\0")),
}

# Each makes a plan that is just within its limit from 0, and just over it from 1.
LIMITS = {
    '"name" should have at most 60': lambda over: plan(name="é" * (60 + over)),
    '"goal" should have at most 2000': lambda over: plan(goal="é" * (2000 + over)),
    '"members" should have at most 12': lambda over: plan(
        *(member(f"m{n}") for n in range(12 + over))
    ),
    'aa": "name" should have at most 60': lambda over: plan(member("a" * (60 + over))),
    'Member "a": "prompt" should have at most 4000': lambda over: plan(
        member("a", "é" * (4000 + over))
    ),
    'Member "a": "prompt" is over 32756 bytes': lambda over: plan(
        member("a", "${GOAL}" * 8 + "x" * (756 + over)), goal="é" * 2000
    ),
    'Member "a": "args" should have at most 32': lambda over: plan(
        member("a", args=["x"] * (32 + over))
    ),
    'Member "a": "args" must be at most 8192 bytes': lambda over: plan(
        member("a", args=["é" * 2048, "x" * (4096 + over)])
    ),
}


def words_against(given):
    with pytest.raises(Invalid) as refused:
        Plan.model_validate(given)
    assert refused.value.code == "invalid_crew"
    return refused.value.message


@pytest.mark.parametrize("words", FLAWS)
def test_a_flaw_is_named(words):
    assert words in words_against(FLAWS[words])


@pytest.mark.parametrize("words", LIMITS)
def test_a_limit_is_exact(words):
    Plan.model_validate(LIMITS[words](0))
    assert words in words_against(LIMITS[words](1))


def test_a_start_that_names_only_a_member_waits_for_it():
    follower = member("b") | {"start": {"member": "a"}}
    assert Plan.model_validate(plan(member("a"), follower)).members[1].leader == "a"


def test_the_goal_is_put_into_a_prompt_as_one_line():
    role = Plan.model_validate(plan(member("a", "$GOAL,\r\n${GOAL}s\tand $GOALS\x1b"))).members[0]
    assert role.typed("x\n\\1 $GOAL") == "x \\1 $GOAL, x \\1 $GOALs and $GOALS"


def test_git_takes_every_name_that_is_accepted(server):
    repository, rng = Repository(server), random.Random(1)
    pieces = [*"ab1_-./ ~^:?*[\\@{é字\n", ".lock", "HEAD"]
    accepted = set()
    for _ in range(600):
        name = "".join(rng.choices(pieces, k=rng.randint(0, 4)))
        try:
            accepted.add(Plan.model_validate(plan(member(name))).members[0].name)
        except Invalid as error:
            assert '"name" becomes a branch\'s name' in error.message  # noqa: PT017
    assert len(accepted) > 20
    for name in accepted:
        repository.git("branch", f"crew/run/{name}")


def test_any_json_is_a_plan_that_can_be_stored_or_is_refused():
    rng = random.Random(2)
    junk = [None, True, 7, 1.5, "", "a", "after", "\ud800", "\0", [], [None], ["\ud800"], {}, [{}]]
    accepted = 0
    for _ in range(1500):
        given = plan(member("a", args=["x"]), member("b", after="a"), goal="", cwd="", setup="")
        part = rng.choice([given, *given["members"], given["members"][1]["start"]])
        part[rng.choice(list(part))] = rng.choice(junk)
        try:
            found = Plan.model_validate(given)
        except Invalid as error:
            error.message.encode()
        else:
            accepted += 1
            assert Plan.model_validate(json.loads(found.model_dump_json(by_alias=True))) == found
    assert 100 < accepted < 1400


def test_the_api_refuses_a_bad_crew_and_keeps_the_good_one(server):
    crew = save(server, member("a"))
    before = server.api.get(f"/api/crews/{crew}").json()
    bad = {
        "cycle": plan(member("a", after="a")),
        'Member "a": "agentId"': plan(member("a", agent="nobody")),
        'Member "a": "args"': plan(member("a", agent="script", args=["x"])),
    }
    for words, given in bad.items():
        for method, path in (("POST", ""), ("POST", "/import"), ("PUT", f"/{crew}")):
            status, code, message = refusal(
                server.api.request(method, f"/api/crews{path}", json=given)
            )
            assert (status, code) == (400, "invalid_crew")
            assert words in message
    assert refusal(server.api.post("/api/crews", json=plan(goal="x" * 2**21)))[0] == 413
    assert server.api.get("/api/crews").json()["crews"] == [before]
    assert server.api.put(f"/api/crews/{crew}", json=before).status_code == 200


def test_a_launch_that_cannot_work_starts_nothing(server):
    empty = Repository(server)
    empty.git("checkout", "-q", "--orphan", "unborn")
    nowhere = {"isolation": "worktree", "cwd": str(server.project)}
    cases = [
        ("invalid_crew", 'Member "b": "agentId"', [member("b", agent="amp", after="a")], {}),
        ("not_a_repo", "is not in a git repository", [], nowhere),
        ("not_a_repo", "has no commit", [], {"repository": empty}),
        ("cwd_not_allowed", "allowedRoots", [], {"cwd": "/usr"}),
    ]
    runs = server.api.get("/api/runs").json()
    for wanted, words, others, fields in cases:
        crew = save(server, member("a"), *others, **fields)
        _, code, message = refusal(server.api.post(f"/api/crews/{crew}/launch"))
        assert code == wanted
        assert words in message
    assert server.api.get("/api/runs").json() == runs
    assert server.api.get("/api/sessions").json()["sessions"] == []


def test_a_launch_that_fails_half_way_says_what_exists_and_leaves_no_process(server):
    repository = Repository(server)
    members = member("good", "work"), member("bad", agent="script"), member("late", after="good")
    crew = save(server, *members, repository=repository)
    _, code, message = refusal(server.api.post(f"/api/crews/{crew}/launch"))
    run = Run(server, server.api.get(f"/api/crews/{crew}/runs").json()["runs"][0]["id"])
    assert code == "launch_failed"
    assert message.startswith('Member "bad" could not start')
    made = {str(path) for path in repository.path.glob(".conductor/worktrees/*/*")}
    assert run.member("bad")["worktree"] in made
    assert all(words in message for words in (run.id, *made))
    assert (run.get()["status"], run.member("late")["ending"]) == ("failed", "not_started")
    assert all(s["status"] != "running" for s in server.api.get("/api/sessions").json()["sessions"])


def test_a_branch_that_is_in_the_way_is_named(server):
    repository = Repository(server)
    repository.git("branch", "crew")
    crew = save(server, member("a"), member("b"), repository=repository)
    _, code, message = refusal(server.api.post(f"/api/crews/{crew}/launch"))
    assert code == "launch_failed"
    assert "'refs/heads/crew' exists" in message
    assert list(repository.path.glob(".conductor/worktrees/*/*")) == []
