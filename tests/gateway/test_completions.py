"""One request and its answer, through the official client and the stub harnesses."""

import json

import openai
import pytest

from tests.support.gateway import COMPLETIONS, messages
from tests.support.server import alive
from tests.support.waiting import eventually

HI = {"model": "claude", "messages": messages("hi")}


def test_an_answer_is_a_turn_of_a_visible_session_and_in_the_ledger(server, chatter):
    answer = chatter.create("fill 40\nsay héllo 🚂", model="opus", chat="a/b", temperature=0.2)
    [choice], usage = answer.choices, answer.usage
    assert (answer.object, answer.model) == ("chat.completion", "opus")
    assert (choice.message.content, choice.finish_reason) == ("héllo 🚂", "stop")
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (40, 7, 47)
    assert (usage.prompt_tokens_details.cached_tokens, usage.cost_usd) == (5, 0.25)
    assert chatter.headers["X-Conductor-Ignored"] == "temperature"

    session = server.session(chatter.session)
    assert (session["name"], session["kind"]) == ("openai-a-b", "headless")
    assert "héllo 🚂" in server.screen(chatter.session)
    assert "No engine takes temperature: left out" in server.activity(chatter.session)
    [listed] = chatter.conversations()
    assert listed | {"created": 0} == {
        "id": chatter.session,
        "object": "session",
        "key": "a/b",
        "name": "openai-a-b",
        "model": "opus",
        "engine": "claude",
        "cwd": str(server.project),
        "status": "idle",
        "created": 0,
        "turns": 1,
        "tokens_in": 40,
        "tokens_out": 7,
        "cached_tokens": 5,
        "context_percent": 40,
        "cost_usd": 0.25,
    }
    charges = server.api.get("/api/usage/turns").json()["turns"]
    [charge] = (each for each in charges if each["sessionId"] == chatter.session)
    assert (charge["inputTokens"], charge["outputTokens"], charge["costUsd"]) == (40, 7, 0.25)


def test_a_stream_comes_while_the_agent_works_and_ends_with_the_usage(server, chatter):
    options = {"stream": True, "stream_options": {"include_usage": True}}
    stream = chatter.create("say one\nhold go\nsay two", model="gpt-5.4", **options)
    role, first = next(stream), next(stream)
    assert (role.choices[0].delta.role, first.choices[0].delta.content) == ("assistant", "one")
    server.release()
    *rest, finish, figures = stream
    assert "".join(chunk.choices[0].delta.content for chunk in rest) == "\n\ntwo"
    assert finish.choices[0].finish_reason == "stop"
    assert (figures.choices, figures.usage.total_tokens) == ([], 1100)
    assert len({chunk.id for chunk in (role, first, *rest, finish, figures)}) == 1

    raw = chatter.post(HI | {"stream": True})
    assert raw.headers["Content-Type"].startswith("text/event-stream")
    assert raw.text.endswith('"finish_reason": "stop"}]}\n\ndata: [DONE]\n\n')


def test_a_models_name_picks_the_engine_and_reaches_it(chatter):
    for model, engine, words in (
        ("claude-sonnet-4-6", "claude", ["--model=claude-sonnet-4-6", "--effort=high"]),
        ("codex/o9", "codex", ["--model=o9", 'model_reasoning_effort="high"']),
        ("composer-2", "cursor", ["--model=composer-2"]),
    ):
        arguments = json.loads(chatter.ask("argv", model=model, reasoning_effort="high"))
        assert chatter.status()["engine"] == engine
        assert set(words) <= set(arguments)
    assert chatter.headers["X-Conductor-Ignored"] == "reasoning_effort"

    listed = [model.id for model in chatter.client.models.list()]
    assert listed == ["claude", "codex", "cursor", "opus", "sonnet", "haiku"]
    assert chatter.client.models.retrieve("codex/o9").owned_by == "codex"
    with pytest.raises(openai.NotFoundError, match="is not installed"):
        chatter.client.models.retrieve("gemini")


@pytest.mark.parametrize("stream", [False, True])
def test_a_client_that_hangs_up_cancels_its_turn(server, chatter, stream):
    script = "say begun\nsh echo $$ > pid; exec sleep 600"
    pid_file = server.project / "pid"
    pid_file.write_text("")
    with chatter.waiting(script, "a", stream=stream):
        pid = int(eventually(pid_file.read_text))
        [conversation] = chatter.at_work()
    eventually(lambda: not alive(pid), "its tool to end")
    assert chatter.ask("say again", chat="a") == "again"
    assert chatter.session == conversation["id"]
    first = server.api.get(f"/api/headless/{chatter.session}?turn=1").json()["last"]
    assert first["status"] == "cancelled"


def test_a_turn_that_fails_is_an_error_that_the_client_does_not_repeat(chatter):
    with pytest.raises(openai.InternalServerError, match="the model refused") as caught:
        chatter.client.with_options(max_retries=2).chat.completions.create(
            model="claude", messages=messages("fail"), stream=True
        )
    assert (caught.value.code, caught.value.type) == ("turn_failed", "server_error")
    assert len(chatter.conversations()) == 1

    pieces = chatter.pieces("say half\ncrash", model="codex")
    assert next(pieces) == "half"
    with pytest.raises(openai.APIError, match="out of cheese"):
        next(pieces)


@pytest.mark.full
def test_a_stop_sequence_ends_the_answer_and_the_turn(chatter):
    assert chatter.ask("say one END two\nhold never", stop=["END", "zzz"]) == "one "
    assert chatter.status()["last"]["status"] == "cancelled"
    assert "".join(chatter.pieces("say ends with EN", stop="END")) == "ends with EN"


@pytest.mark.full
def test_json_is_the_last_message_alone_or_an_error(chatter):
    json_object = {"response_format": {"type": "json_object"}}
    assert chatter.ask('say Let me look.\nsay {"a": 1}', **json_object) == '{"a": 1}'
    assert chatter.heard()[0].endswith("Answer with one JSON object and nothing else.")
    with pytest.raises(openai.InternalServerError, match=r"asked for JSON.*certainly"):
        chatter.ask("say certainly", **json_object)
    schema = {"type": "json_schema", "json_schema": {"name": "x", "schema": {"type": "array"}}}
    arguments = json.loads(chatter.ask("argv", response_format=schema))
    assert '--json-schema={"type": "array"}' in arguments


def test_what_cannot_be_done_is_refused_in_openais_envelope(server, chatter):
    tool = {"type": "function", "function": {"name": "f"}}
    for extra, kind, code, param in (
        ({"model": "llama-3"}, openai.NotFoundError, "model_not_found", "model"),
        ({"n": 2}, openai.BadRequestError, "unsupported_parameter", "n"),
        ({"tools": [tool]}, openai.BadRequestError, "unsupported_parameter", "tools"),
        ({"reset": "yes"}, openai.BadRequestError, "invalid_value", "X-Session-Reset"),
        ({"model": "gemini-3"}, openai.InternalServerError, "session_not_started", None),
    ):
        with pytest.raises(kind) as caught:
            chatter.ask("hi", **extra)
        assert (caught.value.code, caught.value.param) == (code, param)

    as_json = {"Content-Type": "application/json"}
    for response, status, code in (
        (chatter.post(content=b"{", headers=as_json), 400, "invalid_json"),
        (chatter.post(data={"model": "claude"}), 415, "unsupported_media_type"),
        (chatter.post({"messages": messages("x" * 2**21)}), 413, "body_too_large"),
        (chatter.post(HI | {"model": "gemini"}), 503, "session_not_started"),
        (server.api.post("/v1/embeddings"), 404, "not_found"),
        (server.api.get(COMPLETIONS), 405, "method_not_allowed"),
        (server.request(None, "POST", COMPLETIONS, json=HI), 401, "missing_api_key"),
        (server.request("wrong", "GET", "/v1/models"), 401, "invalid_api_key"),
    ):
        error = response.json()["error"]
        assert (response.status_code, error["code"]) == (status, code)
        assert error.keys() == {"message", "type", "param", "code"}
    assert server.over_socket("GET", "/v1/models")[0] == 401
    assert server.api.get("/api/sessions").json()["sessions"] == []


def test_a_page_of_any_origin_may_call_v1_and_nothing_else(server):
    page = {"Origin": "https://chat.example"}
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "x-a, x-b"}
    preflight = server.request(None, "OPTIONS", COMPLETIONS, headers=page | asking)
    assert preflight.status_code == 204
    assert preflight.headers["Access-Control-Allow-Headers"] == "x-a, x-b"
    for response, status in (
        (server.api.post(COMPLETIONS, json=HI | {"stream": True}, headers=page), 200),
        (server.request(None, "GET", "/v1/models", headers=page), 401),
    ):
        assert response.status_code == status
        assert response.headers["Access-Control-Allow-Origin"] == page["Origin"]
        assert "Access-Control-Allow-Credentials" not in response.headers
    elsewhere = server.api.post("/api/keys", json={"name": "a"}, headers=page)
    assert elsewhere.status_code == 403
    assert "Access-Control-Allow-Origin" not in elsewhere.headers


@pytest.mark.full
def test_a_silent_stream_is_kept_alive(server):
    body = {"messages": messages("hold go\nsay done"), "stream": True}
    with server.api.stream("POST", COMPLETIONS, json=body) as response:
        lines = filter(None, response.iter_lines())
        assert ('"role": "assistant"' in next(lines), next(lines)) == (True, ": working")
        server.release()
        assert list(lines)[-1] == "data: [DONE]"
