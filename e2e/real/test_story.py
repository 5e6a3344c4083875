"""Launch an agent, work with it, share it, and kill the server under both pages."""

import pytest

from e2e.workbench import join
from tests.support.real_agents import READY
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(240)]


@pytest.mark.parametrize("agent", READY)
def test_the_agent_and_both_pages_outlive_the_server(agent_server, sign_in, new_browser, agent):
    server = agent_server()
    owner = sign_in(server)
    session = owner.launch(agent)

    def ask(text):
        owner.fill_clipboard(text)
        owner.keyboard.press("Control+V")
        owner.terminal.shows(text)
        owner.keyboard.press("Enter")

    owner.terminal.shows(READY[agent])
    ask("the code is 4417")
    owner.terminal.shows("ECHO: the code is 4417")
    guest = join(new_browser(), owner.share()).shows("ECHO: the code is 4417")
    pid = server.session(session)["pid"]

    server.kill()
    owner.terminal.state("away"), guest.state("away")
    server.start()
    owner.terminal.state("live"), guest.state("live")
    assert server.session(session)["pid"] == pid
    eventually(
        lambda: owner.terminal.text() == guest.text() == server.screen(session), "one screen"
    )
    guest.shows("ECHO: the code is 4417")

    ask("and again")
    guest.shows("ECHO: and again")
