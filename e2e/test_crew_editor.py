"""Building and keeping crews in the browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.crews import Repository, launch, member, save


def row(owner, number):
    return owner.page.locator(".member-row:not(.headings)").nth(number)


def unsaved(owner):
    return owner.page.get_by_role("region", name="Unsaved changes")


def saved_members(server, crew):
    members = server.api.get(f"/api/crews/{crew}").json()["members"]
    return [(each["name"], each["start"].get("member", each["start"]["when"])) for each in members]


def test_a_crew_is_built_refused_with_its_form_kept_and_launched(server, owner):
    repository, page = Repository(server), owner.go("/yard").page
    owner.keyboard.type("gc")
    page.get_by_role("link", name=re.compile("Build a crew")).click()
    page.get_by_label("Crew name").fill("Users API")
    page.get_by_label("Goal").fill("paging")
    expect(page.locator(".site")).to_contain_text("not in a git repository")
    page.get_by_label("Runs in").fill(f"~/{repository.path.name}"[:-1])
    page.get_by_role("option", name=repository.path.name).click()
    expect(page.locator(".site")).to_contain_text("A git repository, on main")

    row(owner, 0).get_by_label("Agent").select_option("known")
    row(owner, 0).get_by_label("First prompt").fill("plan\n$GOAL")
    owner.press("Add member")
    expect(row(owner, 1).get_by_label("Name")).to_be_focused()
    owner.keyboard.type("a b")
    row(owner, 1).get_by_label("Starts").select_option(label="After lead is done")
    expect(page.locator("#crew-members")).to_contain_text("lead → a b start in a chain")
    page.get_by_text("A launch opens the run page").click()
    page.get_by_label("Create a view link").check()

    owner.press("Save")
    expect(page.get_by_role("alert")).to_contain_text('Member "a b": "name"')
    expect(row(owner, 0).get_by_label("First prompt")).to_have_value("plan\n$GOAL")
    expect(page.locator(".crew-editor form :invalid")).to_have_value("a b")
    expect(row(owner, 1).get_by_label("Name")).to_be_focused()
    row(owner, 1).get_by_label("Name").fill("core")
    expect(page.locator(".crew-editor form :invalid")).to_have_count(0)
    owner.press("Save")
    page.wait_for_url("**/crews/users-api")
    assert saved_members(server, "users-api") == [("lead", "immediately"), ("core", "lead")]

    row(owner, 1).get_by_label("First prompt").fill("build it")
    expect(unsaved(owner)).to_contain_text("core's prompt")
    owner.press("Name the run")
    page.get_by_label("The run's name").fill("First try")
    owner.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("First try")
    expect(page.get_by_role("article", name="lead")).to_contain_text("took 'plan paging'")
    expect(page.get_by_role("article", name="core")).to_contain_text("took 'build it'")

    link = page.get_by_label("View link").input_value()
    assert "/join/" in link
    page.reload()
    owner.press("Share")
    expect(owner.dialog.get_by_role("list", name="Other links")).to_contain_text("launch")
    assert link.partition("#")[2] not in page.content()


@pytest.mark.full
def test_rules_are_drawn_refused_and_removed_in_the_graph(server, owner):
    crew = save(server, member("a"), member("b", after="a"), member("c"))
    page = owner.go(f"/crews/{crew}").page
    owner.press("Graph")
    sentence = page.locator("#crew-members > header")

    def drag(leader, follower):
        page.locator(f"#node-{leader} .out").drag_to(page.locator(f"#node-{follower} .in"))

    for leader, follower, refusal in [(2, 1, "only one"), (1, 0, "cycle"), (2, 2, "itself")]:
        drag(leader, follower)
        owner.says(refusal)
    drag(1, 2)
    expect(sentence).to_contain_text("a → b → c start in a chain")
    owner.press("Start b at launch, not after a")
    expect(sentence).to_contain_text("b → c start in a chain; a starts at once")
    page.locator("#node-0").dblclick()
    expect(row(owner, 0).get_by_label("Name")).to_be_focused()
    for start in ("manual", "immediately"):  # a select that has been used must follow the graph too
        row(owner, 0).get_by_label("Starts").select_option(start)
    owner.press("Graph")
    owner.press("Rules for a")
    owner.press("Start by hand")
    expect(page.locator("#node-0")).to_have_class(re.compile("by-hand"))

    owner.press("Table")
    expect(row(owner, 0).get_by_label("Starts")).to_have_value("manual")
    owner.press("More for c")
    owner.press("Move up")
    expect(row(owner, 1).get_by_label("Name")).to_have_value("c")

    page.once("dialog", lambda question: question.dismiss())
    page.get_by_role("link", name="All crews").click()
    row(owner, 1).get_by_label("First prompt").press("Control+s")
    owner.says("Saved")
    assert saved_members(server, crew) == [("a", "manual"), ("c", "b"), ("b", "immediately")]
    owner.keyboard.type("and on")
    expect(unsaved(owner).locator("p")).to_have_text("Unsaved changes c's prompt")
    expect(row(owner, 1).get_by_label("First prompt")).to_have_value("and on")


@pytest.mark.full
def test_a_draft_outlasts_a_restart_a_failed_launch_and_ways_of_leaving(new_server, sign_in):
    server = new_server().start()
    repository, owner = Repository(server), sign_in(server)
    repository.git("branch", "crew")  # no branch can be made below it
    crew = save(server, member("a"), member("b"), repository=repository)
    page, questions = owner.go("/crews").page, []
    page.on("dialog", lambda question: (questions.append(question.message), question.dismiss()))
    page.get_by_role("link", name="Edit team").click()
    page.get_by_label("Goal").fill("discarded")
    page.get_by_role("link", name="Discard").click()
    expect(page.get_by_label("Goal")).to_be_empty()
    page.go_back()
    page.get_by_role("link", name="Edit team").click()
    expect(page.locator(".site")).to_contain_text("A git repository")

    server.kill()
    with page.expect_event("requestfailed", lambda request: request.url.endswith("/draft")):
        page.get_by_label("Goal").fill("precious")
    server.start()
    expect(unsaved(owner)).to_contain_text("the goal")

    with page.expect_event("dialog"):
        page.evaluate("history.back()")
    page.wait_for_url(f"**/crews/{crew}")
    owner.press("Launch agent")
    with page.expect_event("dialog"):
        owner.press("Launch")

    owner.press("More for a")
    owner.press("Remove")
    expect(unsaved(owner)).to_contain_text("removed a")
    owner.press("Launch run")
    expect(page.get_by_role("alert")).to_contain_text('Member "b" could not start')
    expect(unsaved(owner)).to_be_hidden()
    assert server.api.get(f"/api/crews/{crew}").json()["goal"] == "precious"
    page.get_by_role("link", name="All crews").click()
    page.wait_for_url("**/crews")
    assert len(questions) == 2


@pytest.mark.full
def test_examples_export_import_duplicate_and_delete(server, owner, tmp_path):
    page = owner.go("/crews").page
    owner.press("Load the examples")
    page.get_by_role("link", name="Example: todo app", exact=True).click()
    owner.press("More for this crew")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as JSON").click()
    exported = download.value.path().read_text()
    owner.press("Duplicate")
    expect(page.get_by_label("Crew name")).to_have_value("Example: todo app copy")
    page.once("dialog", lambda question: question.accept())
    owner.press("More for this crew")
    owner.press("Delete crew")
    expect(page.get_by_role("heading", name="Saved crews · 4")).to_be_visible()

    file = tmp_path / "crew.json"
    file.write_text(exported[:-9])
    page.get_by_label("Import").set_input_files(file)
    owner.says("crew.json")
    file.write_text(exported, encoding="utf-8-sig", newline="\r\n")
    page.get_by_label("Import").set_input_files(file)
    page.wait_for_url("**/crews/example-todo-app-2")
    imported = server.api.get("/api/crews/example-todo-app-2").json()
    assert imported["members"] == json.loads(exported)["members"]


@pytest.mark.full
def test_the_runs_tab_charts_and_filters(server, owner):
    first = launch(server, member("only", "quit"), name="history")
    first.until("only", lambda found: found["ending"])
    page = owner.go("/crews/history?tab=runs").page
    rows = page.locator(".run-row:visible")
    expect(rows).to_have_count(1)
    expect(page.locator(".history")).to_have_count(0)

    server.api.put("/api/crews/history", json={"name": "history", "members": [member("only")]})
    server.api.post("/api/crews/history/launch").raise_for_status()
    expect(page.locator(".banner")).to_contain_text("1 running")
    owner.press("Stop")
    owner.press("Stop run")
    expect(page.locator(".history .bars a")).to_have_class(
        [re.compile("finished"), re.compile("stopped")]
    )
    owner.press("Finished 1")
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_have_text([re.compile(first.id[-8:])])


@pytest.mark.full
def test_crews_are_paged(server, owner):
    for number in range(51):
        save(server, member("a"), name=f"crew {number:02}")
    page = owner.go("/crews").page
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".crew-row:not(.headings)")).to_have_text([re.compile("crew 50")])
    server.api.delete("/api/crews/crew-50")
    expect(page.locator(".crew-row:not(.headings)")).to_have_count(50)


@pytest.mark.full
def test_a_save_replaces_another_tabs_only_when_it_is_asked_twice(server, owner):
    crew = save(server, member("a"))
    page, address = owner.go(f"/crews/{crew}").page, f"/api/crews/{crew}"

    def save_goal(text):
        page.get_by_label("Goal").fill(text)
        expect(unsaved(owner)).to_contain_text("the goal")
        owner.press("Save")

    for text in ("first", "second"):  # its own saves are no obstacle
        save_goal(text)
        expect(unsaved(owner)).to_have_count(0)
    server.api.put(address, json=server.api.get(address).json() | {"goal": "theirs"})
    save_goal("mine")
    expect(page.get_by_role("alert")).to_contain_text("changed elsewhere")
    assert server.api.get(address).json()["goal"] == "theirs"
    owner.press("Save")
    expect(unsaved(owner)).to_have_count(0)
    assert server.api.get(address).json()["goal"] == "mine"


@pytest.mark.full
def test_a_refused_launch_points_at_the_field(server, owner):
    page = owner.go(f"/crews/{save(server, member('a'), member('b', agent='shell'))}").page
    marked = page.locator(".crew-editor form :invalid")
    page.get_by_label("Runs in").fill("/nowhere")
    owner.press("Launch run")
    expect(marked).to_have_value("/nowhere")

    page.get_by_label("Runs in").fill("")
    owner.press("More for b")
    owner.press("Extra arguments")
    row(owner, 1).get_by_role("textbox", name="Extra arguments").fill("--login")
    owner.press("Graph")
    owner.press("Launch run")
    expect(marked).to_have_value("--login")
    expect(marked).to_be_focused()


@pytest.mark.full
def test_a_member_whose_agent_is_missing_or_doubtful_is_marked_before_a_launch(new_server, sign_in):
    agents = [
        {"id": "gone", "name": "Gone", "command": ["no-such-program"]},
        {"id": "odd", "command": ["/bin/echo"], "adapter": "claude"},
        {"id": "fine", "command": ["/bin/cat"]},
    ]
    server = new_server(config={"catalog": {"agents": agents}}).start()
    owner = sign_in(server)
    page = owner.go(f"/crews/{save(server, member('a', agent='gone'))}").page
    expect(row(owner, 0)).to_contain_text("Gone is not installed on the server")
    row(owner, 0).get_by_label("Agent").select_option("odd")
    expect(row(owner, 0).locator(".doubt")).to_contain_text("Not Claude Code")
    row(owner, 0).get_by_label("Agent").select_option("fine")
    expect(page.locator(".doubt")).to_have_count(0)
