"""Links to a run."""

from tests.support.crews import Run, launch, member, prompted, refusal, save


def watch(server, run, token):
    return server.connect(run.id, "/ws/runs/").hello(token)


def test_a_link_gives_its_role_on_every_member_and_on_nothing_else(server):
    run, other = launch(server, member("lead")), launch(server, member("x", manual=True))
    outsider = server.shell()
    view, control = (run.post("links", role=role).json() for role in ("view", "control"))
    roster = watch(server, run, view["token"])
    assert [each["name"] for each in roster.expect("members")["members"]] == ["lead"]

    run.post("members", **member("late"))
    late = run.session("late")
    while roster.expect("members")["members"][-1]["sessionId"] != late:
        pass
    guest, driver = server.view(late, view["token"]), server.view(late, control["token"])
    assert (guest.welcome["role"], driver.welcome["role"]) == ("view", "control")
    for link, status in ((view, 403), (control, 200)):
        typing = "POST", f"/api/sessions/{late}/submit"
        assert server.request(link["token"], *typing, json={"text": "hi"}).status_code == status
    assert prompted(run, "late", 1) == ["hi"]

    token = control["token"]
    invitation = server.request(token, "GET", f"/api/join/{control['id']}").json()
    assert (invitation["runId"], invitation["agentName"]) == (run.id, "lead, late")
    for method, path in (
        ("GET", f"/api/sessions/{outsider}"),
        ("DELETE", f"/api/sessions/{late}"),
        ("GET", f"/api/runs/{run.id}"),
        ("GET", f"/api/runs/{run.id}/links"),
        ("POST", f"/api/runs/{run.id}/stop"),
        ("GET", f"/api/sessions/{late}/run"),
        ("GET", "/api/crews"),
        ("GET", "/api/worktrees"),
    ):
        assert server.request(token, method, path).status_code == 403, path
    assert server.connect(outsider).hello(token).closed()[0] == 4403
    assert watch(server, other, token).closed()[0] == 4403
    assert watch(server, run, server.link(late)["token"]).closed()[0] == 4403

    assert server.api.delete(f"/api/runs/{run.id}/links/{view['id']}").status_code == 204
    assert guest.closed() == roster.closed() == (4403, "link_revoked")
    driver.sync()


def test_links_end_with_their_run_and_a_resume_does_not_bring_them_back(server):
    run = launch(server, member("lead"))
    token = run.post("links", role="control").json()["token"]
    roster = watch(server, run, token)
    roster.expect("members")
    run.post("stop")
    assert roster.closed() == (4403, "session_ended")
    assert refusal(run.post("links", role="view"))[0] == 409
    run.post("members/lead/resume")
    assert server.request(token, "GET", f"/api/sessions/{run.session('lead')}").status_code == 403
    assert server.api.get(f"/api/runs/{run.id}/links").json() == {"links": []}


def test_the_link_of_a_launch_is_told_once_and_a_run_has_at_most_100(server):
    crew = save(server, member("lead", manual=True), viewLink=True)
    launched = server.api.post(f"/api/crews/{crew}/launch").json()
    run, token = Run(server, launched["id"]), launched["viewLink"].partition("#")[2]
    watch(server, run, token).expect("members")
    (link,) = server.api.get(f"/api/runs/{run.id}/links").json()["links"]
    assert (link["label"], link["role"], link["url"], link["token"]) == (
        "launch",
        "view",
        None,
        None,
    )
    assert token not in str(run.get())
    assert [run.post("links", role="view").status_code for _ in range(100)] == [201] * 99 + [429]
