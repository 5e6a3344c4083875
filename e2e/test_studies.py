"""The pages of plans and reviews."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.conclave import stub_harnesses
from tests.support.crews import Repository


def test_a_plan_is_followed_and_then_read(server, shell, owner):
    task = "Move it\nhold go\nsay ## First <b>step</b>"
    plan = shell.says("plan", "--detach", task, command=server.command)
    page = owner.go("/councils").page
    block = page.locator(f"#row-{plan}")
    expect(block.get_by_role("link")).to_contain_text(["Plan · running", "planner"])
    page.get_by_role("link", name="Plan: Move it").click()
    expect(page.get_by_role("article", name="planner")).to_contain_text("hold go")

    shell.release("go")
    expect(page.get_by_role("heading", name="First <b>step</b>", level=2)).to_be_visible()
    expect(page.locator("#group-exited").locator(block)).to_contain_text("Plan · done")
    owner.press("Copy")
    owner.says("Copied")
    assert owner.clipboard() == "## First <b>step</b>"
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert Path(download.value.path()).read_text() == "## First &lt;b>step&lt;/b>\n"


@pytest.mark.full
def test_starting_a_review_and_aborting_a_plan(new_server, sign_in, tmp_path):
    server = new_server(env={"PATH": f"{stub_harnesses(tmp_path / 'stubs')}:/usr/bin:/bin"}).start()
    repository, owner = Repository(server), sign_in(server).go("/councils")
    page, form = owner.page, owner.dialog
    fault = {"file": "app.py", "line": 1, "severity": "high", "title": "It divides by zero"}
    owner.press("New review")
    form.get_by_label("Focus").fill(f"Sums\nsay {json.dumps({'findings': [fault]})}")
    form.get_by_label("Project").fill(str(repository.path))
    form.get_by_label("Focus").click()
    for angle in ("security", "logic", "performance", "api", "tests"):
        form.get_by_label(angle, exact=True).uncheck()
    owner.press("Start review")
    expect(form.get_by_role("alert")).to_contain_text("Choose at least one angle")
    form.get_by_label("memory").check()
    owner.press("Start review")
    expect(page.get_by_role("heading", name="1. It divides by zero")).to_be_visible()
    address = page.url
    owner.go("/events").page.get_by_role("link", name="Open", exact=True).click()
    page.wait_for_url(address)
    owner.go("/usage").page.locator("main a[href*=reviews]").click()
    page.wait_for_url(address)

    owner.go("/councils").press("New plan")
    form.get_by_label("Task").fill("Think\nhold never")
    owner.press("Start plan")
    owner.press("Abort")
    owner.press("Abort plan")
    expect(page.get_by_role("heading", name="It was aborted")).to_be_visible()
