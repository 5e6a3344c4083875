"""Browser tests. Each page's errors, thrown or logged, and blocked resources fail its test."""

import re

import pytest
from playwright.sync_api import expect

from e2e.files import FilesPage, Project
from e2e.workbench import DESKTOP, Workbench
from tests.support.waiting import PATIENCE_S

# What Chromium and htmx log when a test has a request refused, or takes the server away.
REFUSED = re.compile(
    "Failed to load resource|WebSocket connection to .* failed|htmx: htmx:error: Failed to fetch"
)

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def new_browser(browser):
    """Makes browser profiles that share nothing, as different people's do."""
    contexts, faults = [], []

    def on_console(message):
        ours = re.search("/(static|vendor)/", message.location["url"])
        refused = REFUSED.match(message.text) and not (ours and "status of" in message.text)
        if "Content Security Policy" in message.text or (message.type == "error" and not refused):
            faults.append(f"{message.text} ({message.location['url']})")

    def new_browser(**options):
        options = {
            "viewport": DESKTOP,
            "permissions": ["clipboard-read", "clipboard-write"],
            "service_workers": "block",  # but in the tests of it, since each costs a start
        } | options
        context = browser.new_context(**options)
        context.set_default_timeout(PATIENCE_S * 1000)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("console", on_console)
        contexts.append(context)
        return context

    yield new_browser
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def sign_in(new_browser):
    """Makes a browser that is signed in already, and shows no page yet."""

    def sign_in(server, **options):
        answer = server.request(None, "POST", "/sign-in", data={"token": server.token})
        key = {"name": "conductor.key", "value": answer.json()["key"]}
        context = new_browser(
            storage_state={"origins": [{"origin": server.url, "localStorage": [key]}]}, **options
        )
        context.add_cookies(
            [{"name": n, "value": v, "url": server.url} for n, v in answer.cookies.items()]
        )
        return Workbench(context.new_page(), server)

    return sign_in


@pytest.fixture
def owner(server, sign_in):
    return sign_in(server)


@pytest.fixture(params=["server", pytest.param("hosted", marks=pytest.mark.full)])
def project(request, server, hosts):
    return Project(server, hosts if request.param == "hosted" else None)


@pytest.fixture
def files(project, owner):
    """The owner, on the project's session, with its Files tab in front."""
    owner.open(project.session)
    return FilesPage(owner.page).show()
