"""The councils' pages."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.workbench import PHONE
from tests.support.conclave import stub_harnesses
from tests.support.councils import NO, YES, Council
from tests.support.crews import Repository


def test_following_steering_and_judging_one(server, owner):
    repository, page = Repository(server), owner.page
    council = Council(
        server,
        repository,
        a=[f"wait_for go; {YES}", f"echo '<b>hello</b>' > a.txt; {YES}", YES],
        b=["echo Unsure", YES],
    ).start()
    owner.go("/councils")
    page.get_by_role("link", name="Do the work").first.click()
    expect(page.get_by_role("article", name="b")).to_contain_text("Unsure")
    rounds = page.get_by_role("region", name="Rounds and votes")
    expect(rounds).to_contain_text("b counts as NO. It gave no vote.")

    block = page.locator(f"#group-running #row-{council.id}")
    expect(block.get_by_role("link")).to_contain_text(["round 1", "a-", "b-"])

    message = page.get_by_label("Message", exact=True)
    message.fill("Mind the gap")
    owner.press("Inject")
    expect(rounds).to_contain_text("Waits for the next round")
    expect(message).to_have_value("")
    message.fill("Half typed")
    council.release("go")
    expect(page.locator("#council-header")).to_contain_text("consensus")
    expect(message).to_have_value("Half typed")
    expect(rounds.get_by_role("row").last).to_have_text("The council 1 of 2 2 of 2 – $1.00")

    owner.press("Review")
    expect(owner.dialog.locator(".patch")).to_contain_text("+<b>hello</b>")
    owner.dialog.get_by_label("Feedback").fill("Say more")
    owner.press("Reject and resume")
    owner.press("a in round 3: YES")
    expect(owner.dialog).to_contain_text("[CONSENSUS: YES]")
    owner.press("Close")
    council.ended()

    (council.worktree("b") / "mine.txt").touch()
    owner.press("Review")
    expect(owner.dialog).to_contain_text("Uncommitted: mine.txt")
    repository.write({"README.md": "Mine\n"})
    owner.press("Accept")
    expect(owner.dialog.get_by_role("alert")).to_contain_text("has changes of yours: README.md")
    repository.git("stash")
    owner.press("Accept")
    expect(page.locator("#council-notices")).to_contain_text("not committed: mine.txt")
    with page.expect_download() as download:
        page.get_by_role("link", name="Transcript").click()
    assert "> Say more" in Path(download.value.path()).read_text()


@pytest.mark.full
def test_starting_aborting_resuming_and_removing_one(new_server, sign_in, tmp_path):
    server = new_server(env={"PATH": f"{stub_harnesses(tmp_path / 'stubs')}:/usr/bin:/bin"}).start()
    repository, owner = Repository(server), sign_in(server).go("/councils")
    page, form = owner.page, owner.dialog
    script = Council(server, repository, a=[NO, "wait_for ever", YES])
    expect(page.get_by_role("heading", name="No council yet")).to_be_visible()
    owner.press("New council")
    form.get_by_label("Task").fill("Build it")
    for _ in range(2):
        owner.press("Remove this councillor")
    form.get_by_label("Persona").fill(script.body["agents"][0]["persona"])
    owner.press("Add a councillor")
    form.get_by_label("Name").nth(1).fill("../up")
    form.get_by_label("Engine").nth(1).select_option("codex")
    form.get_by_label("Persona").nth(1).fill("Agree.\nsay [CONSENSUS: YES]")
    form.get_by_label("Rounds").fill("4")
    owner.press("Start council")
    expect(form.get_by_role("alert")).to_contain_text('Councillor 2: "name" must be at most')
    form.get_by_label("Name").nth(1).fill("Critic")
    owner.press("Start council")
    expect(form.get_by_role("alert")).to_contain_text("is not in a git repository")
    form.get_by_label("Project").fill(str(repository.path))
    form.get_by_label("Task").click()
    owner.press("Start council")

    expect(page.get_by_role("article", name="Critic")).to_contain_text("Codex")
    expect(owner.button("Critic in round 2: YES")).to_be_visible()
    script.begins("a", 2)
    owner.press("Abort")
    owner.press("Abort council")
    owner.press("Resume")
    form.get_by_label("More rounds").fill("2")
    owner.press("Resume")
    expect(page.locator("#council-header")).to_contain_text("consensus")
    address = page.url

    page.get_by_role("link", name="Open Critic").click()
    page.locator("#session-header").get_by_role("link", name="Build it").click()
    page.wait_for_url(address)
    owner.go("/usage").page.get_by_role("link", name="Build it", exact=True).click()
    page.wait_for_url(address)
    owner.go("/yard").keyboard.press("Control+k")
    owner.keyboard.type("build it")
    page.get_by_role("option", name="Build it").first.click()
    page.wait_for_url(address)

    owner.press("Remove")
    owner.press("Remove council")
    expect(page.get_by_role("heading", name="No council yet")).to_be_visible()
    assert repository.git("branch", "--format=%(refname:short)") == "main"


@pytest.mark.full
def test_three_rounds_of_votes_fit_a_phone(server, sign_in):
    council = Council(server, Repository(server), Generator=[NO, NO, YES]).start()
    council.ended()
    page = sign_in(server, **PHONE).go(f"/councils/{council.id}").page
    votes = page.get_by_role("group", name="Votes")
    expect(votes.get_by_role("button")).to_have_count(3)
    page.evaluate("document.fonts.ready")
    assert votes.evaluate("votes => votes.scrollWidth - votes.clientWidth") == 0
