"""Take docs/yard.png, of the real agents at work against the mock model: `make screenshot`."""

import shutil
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

from playwright.sync_api import expect, sync_playwright

from e2e.workbench import Workbench
from tests.support import chromium, real_agents
from tests.support.conclave import CONCLAVE
from tests.support.crews import Repository, launch, member
from tests.support.model_mock import Conversation, ModelMock, Reply, decide
from tests.support.offline import interfaces_up
from tests.support.server import Server
from tests.support.waiting import PATIENCE_S

PICTURE = Path(__file__).resolve().parent.parent / "docs" / "yard.png"
FOLDER = Path(tempfile.gettempdir(), "demo")  # the agents show it, so its name is no random one
WINDOW = {"width": 1440, "height": 860}
SIZE = {"cols": 80, "rows": 30}

API, TESTS = "Add paging to /v1/users", "Test the paging of /v1/users"
DOCS, REVIEW = "Document the paging, and get a review", "Check docs/ against api/"
SCRIPTS = {
    API: "RUN cat api/users.py;; WRITE api/paging.py PAGE_SIZE = 50;; SLEEP 900",
    TESTS: "WRITE api/paging.py PAGE_SIZE = 20;; RUN pytest -x",
    DOCS: (
        "WRITE docs/paging.md A page has 50 users.;; "
        f'RUN conclave spawn --harness claude --name review "{REVIEW}" | cut -d" " -f1,2;; '
        "SAY The page is written, and Claude Code is checking it."
    ),
    REVIEW: "RUN cat docs/paging.md;; RUN cat api/users.py;; SLEEP 900",
}
USERS = '@app.get("/v1/users")\ndef users(db):\n    return db.users.all()\n'


def scripted(talk: Conversation) -> Reply:
    """The mock takes its script from the prompt, but these prompts must read as a person's."""
    talk.prompts = [SCRIPTS.get(prompt, prompt) for prompt in talk.prompts]
    return decide(talk)


def set_to_work(server: Server) -> None:
    repository = Repository(server, {"api/users.py": USERS}, path=server.project)
    run = launch(
        server,
        member("api", API, agent="codex"),
        member("tests", TESTS, agent="claude", args=["--permission-mode", "acceptEdits"]),
        repository=repository,
        name="paging",
    )
    for name in ("api", "tests"):
        viewer = server.view(run.session(name))
        viewer.control("resize", **SIZE, take=True)
        viewer.sync()
        server.close_viewers()
    server.question(run.session("tests"), "pytest")
    server.shows(run.session("api"), "PAGE_SIZE")
    server.becomes(server.launch("opencode", name="docs", prompt=DOCS, **SIZE), "done")


def take_picture(server: Server) -> None:
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium.on_path(), args=chromium.FLAGS
        )
        page = browser.new_page(viewport=WINDOW)
        page.add_init_script("localStorage.setItem('conductor.name', 'you')")
        Workbench(page, server).sign_in()
        for words in ("Conflicts with", "pytest -x", "PAGE_SIZE = 50", "checking it", "db.users"):
            expect(page.locator("#yard-tiles")).to_contain_text(words)
        page.mouse.move(0, 0)
        page.wait_for_selector("tile-grid:not([data-moved]) [data-part=choices] button:enabled")
        page.screenshot(path=PICTURE)


def main() -> None:
    assert interfaces_up() == {"lo"}, __doc__
    FOLDER.mkdir()
    try:
        with ModelMock() as model, patch("tests.support.model_mock.decide", scripted):
            threading.Thread(target=model.serve_forever, daemon=True).start()
            env = real_agents.configure(FOLDER / "home", model.url, [str(FOLDER / "home/project")])
            env["PATH"] = f"{Path(CONCLAVE).parent}:{real_agents.search_path()}"
            with Server(FOLDER, env=env) as server:
                set_to_work(server.start())
                take_picture(server)
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
