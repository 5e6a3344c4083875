"""The limits on headless sessions, and on the OpenAI-compatible endpoint."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from conductor.agents import engines
from conductor.agents.definitions import Definitions
from conductor.agents.engines.reader import Entry
from conductor.gateway import status
from conductor.gateway.conversations import Conversations
from conductor.gateway.models import route
from conductor.hub.inbox import Inbox
from conductor.settings import Settings
from conductor.turns.wording import shown
from tests.support.gateway import COMPLETIONS, Chatter, messages, with_stubs
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    raised,
    refused,
    text_of,
    within,
)
from tests.support.waiting import eventually, finished

trial = Trials()


def start(shell, **fields):
    """Its id, or else the complaint."""
    body = {"cwd": str(shell.cwd), "env": shell.env} | fields
    return shell.server.over_socket("POST", "/api/headless", body)[1]


def words_in(answer):
    return answer["error"]["message"] if "error" in answer else ""


trial(
    refused,
    "A headless session's name",
    "protocol.MAX_NAME_CHARS",
    lambda shell, n: words_in(start(shell, name="é" * n)),
)
trial(
    refused,
    "An option's value",
    "agents.engines.options.MAX_VALUE_BYTES",
    lambda shell, n: words_in(start(shell, options={"systemPrompt": text_of(n)})),
)


@trial(refused, "A child's `--name`", "conclave.children.MAX_NAME_CHARS", full=True)
def childs_name(shell, n):
    return shell.run("spawn", "--harness", "claude", "--name", "x" * n, "hi")[2]


@pytest.fixture
def idle(shell):
    return start(shell, name="idle")["id"]


def send(server, session, message):
    return words_in(
        server.over_socket("POST", f"/api/headless/{session}/turns", {"message": message})[1]
    )


trial(
    refused,
    "A turn's message",
    "turns.queue.MAX_MESSAGE_BYTES",
    lambda server, idle, n: send(server, idle, text_of(n)),
    full=True,
)
trial(
    counted,
    "Turns of one session, running and waiting",
    "turns.queue.MAX_PENDING",
    lambda server, idle, n: send(server, idle, "hold go"),
    full=True,
)


@trial(refused, "A message for an inbox", "turns.queue.MAX_MESSAGE_BYTES", full=True)
def letter(server, session, idle, n):
    body = {"to": idle, "text": text_of(n)}
    return words_in(server.over_socket("POST", f"/api/sessions/{session}/messages", body)[1])


def last_turn(server, session):
    path = f"/api/headless/{session}"
    return eventually(lambda: not (s := server.api.get(path).json())["pending"] and s)["last"]


@trial(refused, "A turn's output", "turns.caps.MAX_STREAM_BYTES", full=True)
def output(shell, idle, n):
    """Its program prints as many bytes as the message says."""
    result = json.dumps({"type": "result", "result": "whole"})
    filler = f"yes $(printf '%60000s' | tr ' ' x) | head -c $((size - {len(result) + 1}))"
    script = f"#!/bin/sh\nsize=$(cat); echo '{result}'; {filler}"
    (shell.cwd.with_name("stubs") / "claude").write_text(script)
    assert send(shell.server, idle, str(n)) == ""
    return last_turn(shell.server, idle)["text"].removeprefix("whole")


def kept(text):
    """Of a text of nothing but "é" that may have been clipped."""
    left_out = re.search(r"… (\d+) characters left out …", text)
    assert left_out is None or left_out[1] == "1"
    return text.count("é")


@trial(capped, "A tool's call or output in a transcript", "agents.engines.reader.MAX_TOOL_CHARS")
def tool(n):
    reader = engines.load("claude").reader({})
    reader.call("Bash", {"command": "é" * n})
    reader.give("é" * n, failed=False)
    [length] = {kept(entry.text) for entry in reader.entries}
    return length


trial(capped, "A message as viewers see it", "", lambda n: kept(shown(Entry("text", "é" * n))))
trial(capped, "A prompt as viewers see it", "", lambda n: kept(shown(Entry("prompt", "é" * n))))
trial(
    capped,
    "Any other entry as viewers see it",
    "turns.wording.MAX_OTHER_SHOWN_CHARS",
    lambda n: kept(shown(Entry("notice", "é" * n))),
)


@trial(capped, "Entries that a viewer is sent", "turns.transcript.FULL_ENTRIES", full=True)
def entries(shell, n):
    """The prompt and the end are two of them."""
    server, session = shell.server, start(shell)["id"]
    send(server, session, "say a\n" * (n - 2))
    last_turn(server, session)
    sent = [
        e for m in server.view(session, transcript=True).all("transcript") for e in m["entries"]
    ]
    assert sent[-1]["kind"] == "end"
    return len(sent)


@trial(refused, "Days in a period of usage", "ledger.statement.MAX_DAYS")
def period(server, n):
    return complaint(server.api.get(f"/api/usage?days={n}"))


trial(
    refused,
    "Turns in one answer about usage",
    "ledger.statement.MAX_TURNS",
    lambda server, n: complaint(server.api.get(f"/api/usage/turns?limit={n}")),
)


@pytest.fixture
def gateway(tmp_path):
    with with_stubs(tmp_path, maxSessions=2, rateLimit=0) as server:
        yield server.start()


@pytest.fixture
def rationed(tmp_path):
    with with_stubs(tmp_path, rateLimit=2) as server:
        yield server.start()


def complete(server, text="say a", headers=None, **fields):
    body = {"messages": messages(text)} | fields
    return complaint(server.api.post(COMPLETIONS, json=body, headers=headers))


trial(
    counted,
    "Requests a minute, for an address and key",
    "",
    lambda rationed, n: complete(rationed),
    at=2,
    full=True,
)
trial(
    refused,
    "Stop sequences",
    "gateway.request.MAX_STOPS",
    lambda gateway, n: complete(gateway, stop=[*map(str, range(n))]),
    full=True,
)
trial(
    refused,
    "A stop sequence",
    "gateway.request.MAX_STOP_CHARS",
    lambda gateway, n: complete(gateway, stop="é" * n),
    full=True,
)
trial(
    refused,
    "A session key",
    "gateway.ask.MAX_SESSION_KEY_CHARS",
    lambda gateway, n: complete(gateway, headers={"X-Session-Id": "x" * n}),
    full=True,
)


@pytest.fixture
def callers(gateway):
    with ExitStack() as stack:
        yield SimpleNamespace(stack=stack, chatter=stack.enter_context(Chatter(gateway)))


@trial(counted, "Conversations that are open", at=2, full=True)
def conversations(gateway, callers, n):
    if n > 2:
        return complete(gateway)
    callers.stack.enter_context(callers.chatter.waiting("hold go", f"chat-{n}"))
    callers.chatter.at_work(n)
    return ""


@trial(newest, "Closed conversations", "gateway.conversations.MAX_CLOSED", at=3)
def closed(n):
    """The sweep alone, over conversations that stand in."""
    sessions = {number: Mock(state=Mock(running=False)) for number in range(n)}
    held = [
        Mock(
            session=each, __iter__=lambda _, each=each, number=number: iter((Mock(id=number), each))
        )
        for number, each in sessions.items()
    ]
    sweeper = Mock(held=held, _busy=(), _forget=sessions.pop, _sessions=AsyncMock())
    sweeper.session_of = lambda conversation: sessions[conversation.id]
    finished(Conversations._remove_the_oldest(sweeper))
    return sessions


def new_key(server, name):
    return complaint(server.api.post("/api/keys", json={"name": name}))


trial(counted, "API keys", "gateway.keys.MAX_KEYS", lambda own, n: new_key(own, str(n)), full=True)


@trial(refused, "A key's name", "gateway.keys.MAX_KEY_NAME_CHARS")
def keys_name(server, n):
    words = new_key(server, "é" * n)
    server.api.delete(f"/api/keys/{'é' * n}")
    return words


@trial(newest, "Posts that wait for `openai.statusUrl`", "gateway.status.MAX_QUEUED")
def posts(n):
    poster = status.Status(
        Settings.model_validate({"openai": {"statusUrl": "https://a.test"}}).openai
    )
    for number in range(n):
        poster.tell(str(number), "idle", "")
    return (int(json.loads(body)["session"]) for body in poster._queue)


@trial(refused, "The name of a subagent, skill or rule", "agents.definitions.MAX_NAME_CHARS")
def definition(tmp_path, n):
    return raised(Definitions(tmp_path, "rules").create, "x" * n, "body", {})


@trial(within, "A model's name", "gateway.models.MAX_MODEL_CHARS")
def model(n):
    return not raised(route, "claude/".ljust(n, "x"))


@trial(within, "Messages that are given to an agent together", "hub.inbox.MAX_BATCH_CHARS")
def batch(n):
    unread = [Mock(text="a"), Mock(text="é" * (n - 1))]
    inbox = AsyncMock(messages=AsyncMock(return_value=unread))
    return finished(Inbox._next_batch(inbox, "s")) == unread


test_at_the_limit_and_one_over = trial.as_test()
