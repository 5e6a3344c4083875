"""The real agents under `conductor host`."""

import pytest

pytestmark = [pytest.mark.real, pytest.mark.timeout(240)]


@pytest.mark.parametrize(
    ("agent", "prompt"),
    [
        ("claude", "RUN touch made"),
        pytest.param("codex", "ESCALATE touch made", marks=pytest.mark.full),
    ],
)
def test_a_hosted_agent_asks_in_the_workbench_and_is_answered_there(
    agent_server, hosts, sign_in, agent, prompt
):
    server = agent_server()
    host, owner = hosts(server, server.url, agent, token=server.token), sign_in(server)
    owner.open(host.session)
    assert server.submit(host.session, prompt) in ("taken", "queued")
    assert "touch made" in server.question(host.session)["message"]
    owner.page.get_by_role("group", name="Choices").get_by_role("button").first.click()
    server.becomes(host.session, "done")
    assert (server.project / "made").exists()
    assert server.session(host.session)["conversationId"]
    owner.terminal.shows("OUTPUT")
    host.prints("OUTPUT")
