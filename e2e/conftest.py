"""Browser tests. Each page's uncaught errors and blocked resources fail its test."""

import pytest
from playwright.sync_api import expect

from e2e.workbench import DESKTOP, Workbench
from tests.support.waiting import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def new_browser(browser):
    """Makes browser profiles that share nothing, as different people's do."""
    contexts, faults = [], []

    def on_console(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def new_browser(**options):
        options = {
            "viewport": DESKTOP,
            "permissions": ["clipboard-read", "clipboard-write"],
        } | options
        context = browser.new_context(**options)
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
    return lambda server, **options: Workbench(new_browser(**options).new_page(), server).sign_in()


@pytest.fixture
def owner(server, sign_in):
    return sign_in(server)
