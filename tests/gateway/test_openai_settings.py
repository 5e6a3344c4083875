"""Each of the `openai` settings, on a server of its own."""

import json

import openai
import pytest

from tests.hub.test_webhooks import listener  # noqa: F401
from tests.support.gateway import messages, new_key, with_stubs
from tests.support.waiting import eventually

pytestmark = pytest.mark.full


def test_with_the_heuristic_a_single_message_begins_anew(configured):
    chatter = configured(newConvoHeuristic=True)
    chatter.ask("one", chat="a", system="Rules.")
    first = chatter.session
    assert chatter.ask("one", "one", "history", chat="a", system="Rules.") == "one | history"
    assert chatter.ask("history", chat="a", system="Rules.") == "history"
    assert chatter.server.session(first)["status"] == "stopped"


def test_an_idle_conversation_is_closed_and_resumed_by_its_next_request(configured):
    chatter = configured(idleTimeout="1s")
    chatter.ask("sh sleep 2.5", chat="a")
    assert chatter.server.ended(closed := chatter.session)["status"] == "stopped"
    assert chatter.conversations() == []
    chatter.server.restart()
    assert chatter.ask("history", chat="a") == "sh sleep 2.5 | history"
    session = chatter.server.session(chatter.session)
    assert (session["name"], session["resumedFrom"]) == ("openai-a", closed)


def test_the_longest_unused_conversation_makes_room_unless_all_are_at_work(configured, meanwhile):
    chatter = configured(maxSessions=2)
    for chat in "abac":
        chatter.ask(f"I am {chat}", chat=chat)
    eventually(lambda: [each["key"] for each in chatter.conversations()] == ["a", "c"])
    held = [meanwhile(chatter.ask, "hold go\nhistory", chat=chat) for chat in "ab"]
    chatter.at_work(2)
    refusal = chatter.post({"messages": messages("hi")})
    chatter.server.release()
    assert refusal.status_code == 503
    assert "openai.maxSessions" in refusal.json()["error"]["message"]
    assert held[1].result() == "I am b | hold go"


def test_each_key_has_its_own_rate_limit(configured, chatters):
    chatter = configured(rateLimit=3)
    other = chatters(chatter.server, new_key(chatter.server, "other", chatter.server.project))
    for _ in range(3):
        chatter.client.models.list()
    with pytest.raises(openai.RateLimitError, match=r"openai\.rateLimit") as caught:
        chatter.ask("hi")
    assert 0 < int(caught.value.response.headers["Retry-After"]) <= 60
    assert other.ask("hi") == "hi"


def test_the_workbench_tokens_agents_origins_models_and_strictness(configured, tmp_path):
    chatter = configured(
        cwd=str(tmp_path),
        permissionMode="plan",
        defaultModel="gpt-5.4",
        models=["claude-opus-4-6"],
        corsOrigins=["*.example"],
        strict=True,
    )
    answer = chatter.post({"messages": messages("sh pwd\nargv")}).json()
    cwd, arguments = answer["choices"][0]["message"]["content"].split("\n\n")
    assert (answer["model"], cwd) == ("gpt-5.4", str(tmp_path))
    assert "read-only" in json.loads(arguments)
    assert [each.id for each in chatter.client.models.list()][:2] == ["gpt-5.4", "claude-opus-4-6"]
    with pytest.raises(openai.BadRequestError, match=r"temperature.*openai\.strict"):
        chatter.ask("hi", temperature=1)
    for origin, status in (("https://chat.example", 200), ("https://chat.test", 403)):
        response = chatter.server.api.get("/v1/models", headers={"Origin": origin})
        assert response.status_code == status
        assert ("Access-Control-Allow-Origin" in response.headers) == (status == 200)


def test_the_status_url_follows_a_turn(configured, listener):  # noqa: F811
    chatter = configured(statusUrl=f"http://{listener.host}/status", statusAllowPrivate=True)
    chatter.ask("sh sleep 0.2", chat="a")
    told = [json.loads(listener.take()[2]) for _ in range(3)]
    assert [each["state"] for each in told] == ["thinking", "working", "idle"]
    assert told[1] == {
        "state": "working",
        "activity": "sleep 0.2",
        "tool": "Bash",
        "session": "openai-a",
    }


def test_a_status_url_that_stalls_delays_no_answer(configured, listener):  # noqa: F811
    chatter = configured(statusUrl=f"http://{listener.host}/stalled", statusAllowPrivate=True)
    assert chatter.ask("hi") == "hi"
    eventually(lambda: "openai.statusUrl: no answer in time" in chatter.server.log.read_text())


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"models": ["llama-3"]}, 'openai.models: The model "llama-3" does not exist'),
        ({"statusUrl": "http://127.0.0.1:9/"}, "set openai.statusAllowPrivate"),
    ],
)
def test_a_setting_that_could_not_work_stops_the_start(tmp_path, settings, words):
    with with_stubs(tmp_path, **settings) as server:
        result = server.run("serve", "--listen", "127.0.0.1:0")
    assert (result.returncode, words in result.stderr) == (1, True), result.stderr
