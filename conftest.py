"""Fixtures shared by tests/ and e2e/."""

import pytest

from tests.support import chromium


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    launch = {"executable_path": chromium.on_path(), "args": chromium.FLAGS}
    return browser_type_launch_args | launch
