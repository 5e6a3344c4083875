"""What agents say in JSON: hooks' payloads, transcripts, and the streams of headless turns."""

import json
from contextlib import suppress

import pytest

from conductor.agents import adapters, engines
from conductor.agents.survey import Survey
from conductor.errors import Invalid
from conductor.protocol import MISREADINGS
from conductor.reports import checked
from tests.agents.test_adapters import MEANINGS
from tests.agents.test_engines import FAILURES, STREAMS
from tests.agents.test_tool_calls import CALLS
from tests.support import crews
from tests.support.fuzz import Mutator, encoded, is_storable, rounds, trying
from tests.support.waiting import eventually

REPORT = {"state": "needs_input", "message": "Which?", "choices": ["a", "b"], "event": "artifact"}
REPORT |= {"url": "https://a.test", "to": "b", "tool": "Edit", "conversation": "c", "modal": True}
REPORT |= {"usage": {"inputTokens": 1, "costUsd": 0.5}, "files": [{"op": "edit", "path": "a"}]}

CLAUDE_USAGE = {"input_tokens": 50, "cache_read_input_tokens": 5, "output_tokens": 2}
CLAUDE_MODEL = {"inputTokens": 50, "outputTokens": 2, "contextWindow": 100}
CODEX_USAGE = {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7}
CODEX_INFO = {"total_token_usage": CODEX_USAGE, "last_token_usage": CODEX_USAGE}
TRANSCRIPTS = {
    "claude": {"message": {"id": "m", "usage": CLAUDE_USAGE}},
    "codex": {
        "payload": {"type": "token_count", "info": CODEX_INFO | {"model_context_window": 70}}
    },
}
# The events that the engines' own tests have no need of.
RARER = {
    "claude": [
        {"type": "system", "subtype": "init", "session_id": "s1", "model": "usual"},
        {"type": "system", "subtype": "api_retry", "error_status": 529},
        {"type": "system", "subtype": "hook_response", "hook_name": "a", "outcome": "success"},
        {"type": "assistant", "message": {"content": [], "usage": CLAUDE_USAGE}},
        {"type": "result", "total_cost_usd": 0.5, "modelUsage": {"m": CLAUDE_MODEL}},
    ],
    "codex": [
        {"type": "item.completed", "item": {"type": kind, **fields}}
        for kind, fields in {
            "file_change": {"changes": [{"path": "a", "kind": "add"}]},
            "mcp_tool_call": {"tool": "t", "arguments": {}, "result": {"content": [{"text": "a"}]}},
            "web_search": {"query": "a"},
        }.items()
    ],
}


def is_sound(report):
    """A keeper carries it and a page shows it. Only a file's name may be other than UTF-8."""
    shown = {key: value for key, value in report.items() if key != "files"}
    figures = report.get("usage", {}).values()
    return is_storable(shown) and all(type(figure) in (int, float) for figure in figures)


@pytest.mark.parametrize("name", adapters.NAMES)
@rounds(150, 5000)
def test_any_payload_is_a_sound_report_or_a_fault_that_hooks_ignore(name, rounds):
    samples = [(hook.partition(":"), payload) for hook, payload, _ in (*MEANINGS, *CALLS)]
    samples = [(event, payload) for (whose, _, event), payload in samples if whose == name]
    mutator, adapter, reports = Mutator(name), adapters.load(name), 0
    for _ in range(rounds):
        event, sample = mutator.choice(samples)
        with trying(payload := mutator.json(sample)), suppress(Invalid, OSError, *MISREADINGS):
            assert is_sound(checked(adapter.read(event, json.loads(payload))))
            reports += 1
    assert reports > rounds / 10


@rounds(500, 5000)
def test_any_report_is_made_sound_once_and_for_all_or_is_refused(rounds):
    mutator = Mutator("reports")
    for _ in range(rounds):
        report = {}
        with trying(raw := mutator.value(REPORT)):
            with suppress(Invalid):
                report = checked(raw)
            assert is_sound(report)
            assert checked(report).keys() == report.keys()


@pytest.mark.parametrize("name", TRANSCRIPTS)
@rounds(200, 5000)
def test_a_bad_line_in_a_transcript_hides_no_later_one(name, rounds, tmp_path):
    mutator, adapter, path = Mutator(name), adapters.load(name), tmp_path / "transcript"
    good = encoded(TRANSCRIPTS[name]).replace(b'"m"', b'"later"') + b"\n"
    for _ in range(rounds):
        survey = Survey(-1, "c", str(path))
        with trying(line := mutator.json(TRANSCRIPTS[name])):
            path.write_bytes(line + b"\n" + good)
            report = survey.run(adapter)
            assert is_sound(report)
            assert report["usage"]["outputTokens"] >= 2


def damaged_stream(mutator, name):
    events = [*STREAMS[name], *RARER.get(name, []), *[FAILURES[name]] * (mutator.random() < 0.2)]
    lines = (mutator.json(each) if mutator.random() < 0.4 else encoded(each) for each in events)
    return b"\n".join([*lines, b""])


def read(name, pieces):
    reader = engines.load(name).reader({})
    for piece in pieces:
        reader.feed(piece)
    entries = [(entry.kind, entry.title, entry.text) for entry in reader.entries]
    return entries, reader.conversation, reader.model, reader.verdict(0, ""), reader.usage


@pytest.mark.parametrize("name", engines.NAMES)
@rounds(100, 5000)
def test_any_stream_can_be_stored_and_reads_the_same_however_it_is_cut(name, rounds):
    mutator = Mutator(name)
    for _ in range(rounds):
        with trying(stream := damaged_stream(mutator, name)):
            *_, usage = whole = read(name, [stream])
            assert is_storable(whole)
            assert all(0 <= figure < 1e16 for figure in usage.values())
            assert read(name, mutator.pieces(stream)) == whole


def test_a_fraction_of_a_token_leaves_the_usage_readable(server):
    session = server.sh("cat")
    crews.report(server, session, event="progress", usage={"inputTokens": 2.25})

    def charged():
        turns = server.api.get("/api/usage/turns").raise_for_status().json()["turns"]
        return [turn["inputTokens"] for turn in turns if turn["sessionId"] == session]

    assert eventually(charged) == [2]
    assert server.api.get("/api/usage").is_success


def test_a_long_command_is_read_in_linear_time():
    item = {"type": "command_execution", "command": f"/bin/bash -lc '{'x' * 3_000_000}'"}
    with trying(line := encoded({"type": "item.started", "item": item}) + b"\n"):
        [(kind, _, text)], *_ = read("codex", [line])
    assert (kind, text[-2:-1]) == ("tool", "x")


@pytest.mark.parametrize(
    ("name", "rounds"),
    [("claude", 2), *(pytest.param(name, 40, marks=pytest.mark.full) for name in engines.NAMES)],
)
def test_a_session_goes_on_after_any_stream(name, rounds, server, folder):
    """Its program prints the file that the message names."""
    for program in ("claude", "codex", "opencode", "gemini", "cursor-agent"):
        (folder / program).write_text('#!/bin/sh\n[ "$1" = --version ] && echo 1.0 || cat "$(cat)"')
        (folder / program).chmod(0o755)
    env = server.env | {"PATH": f"{folder}:{server.env['PATH']}"}
    made = server.api.post("/api/headless", json={"engine": name, "cwd": str(folder), "env": env})
    session, mutator = made.raise_for_status().json()["id"], Mutator(f"live {name}")

    def result(stream):
        (folder / "stream").write_bytes(stream)
        server.api.post(f"/api/headless/{session}/turns", json={"message": "stream"})
        status = f"/api/headless/{session}"
        return eventually(lambda: not (s := server.api.get(status).json())["pending"] and s)["last"]

    for _ in range(rounds):
        with trying(stream := damaged_stream(mutator, name)):
            assert result(stream)["status"] in ("done", "failed")
            assert server.view(session, transcript=True).all("transcript")
            assert server.api.get("/api/usage").is_success
            server.close_viewers()
    assert result(b"\n".join(map(encoded, STREAMS[name])))["text"] == "é中"
