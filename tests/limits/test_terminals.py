"""The limits on terminals, their viewers, chat, prompts and the catalog."""

import asyncio
import json
import os
from contextlib import suppress
from functools import reduce
from unittest.mock import Mock

import pytest

from conductor.session.attention.statuses import with_status
from conductor.session.chat import Chat, Chatter
from conductor.session.outbox import Outbox, Phase
from conductor.session.replies import Requests
from conductor.terminal.client import KeeperClient
from conductor.terminal.intake import Intake
from conductor.terminal.journal import Journal
from conductor.terminal.keyboard import Keyboard
from conductor.workspace import roots
from tests.limits.test_access import for_ever
from tests.support import crews
from tests.support.frames import closing_words, padded
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    raised,
    refused,
    text_of,
    waited,
    within,
)
from tests.support.waiting import eventually, finished
from tests.support.xterm import Witness

PNG = b"\x89PNG\r\n\x1a\n"

trial = Trials()


def launch(server, **fields):
    return complaint(
        server.api.post("/api/sessions", json={"agentId": "sh", "args": ["cat"]} | fields)
    )


@pytest.fixture
def small(new_server):
    return new_server(config={"maxSessions": 2, "maxViewersPerSession": 2}).start()


trial(counted, "Terminals that run at once", "", lambda small, n: launch(small), at=2, full=True)
trial(
    refused,
    "A session's name",
    "protocol.MAX_NAME_CHARS",
    lambda server, n: launch(server, name="é" * n),
)
trial(
    refused,
    "Arguments of a launch",
    "agents.agent.MAX_ARGUMENTS",
    lambda server, n: launch(server, args=["cat"] * n),
)
trial(
    refused,
    "An argument",
    "agents.recipes.MAX_ARGUMENT_BYTES",
    lambda server, n: launch(server, args=["cat", text_of(n)]),
)
trial(
    refused,
    "Columns, and rows",
    "protocol.MAX_CELLS",
    lambda server, n: launch(server, cols=n) and launch(server, rows=n),
)


@trial(capped, "Directory completions", "workspace.roots.MAX_COMPLETIONS")
def completions(server, folder, n):
    for number in range(n):
        (folder / str(number)).mkdir(exist_ok=True)
    return len(*server.api.get(f"/api/paths?path={folder}/").json().values())


@trial(
    capped,
    "Entries of a directory that are read for them",
    "workspace.roots.MAX_ENTRIES_READ",
    at=5,
)
def entries_read(tmp_path, n):
    for number in range(n):
        (tmp_path / str(number)).mkdir(exist_ok=True)
    return len(roots._subdirectories(tmp_path, ""))


@trial(capped, "A window title", "terminal.signals.MAX_TITLE_CHARACTERS")
def title(n):
    (screen := Witness()).feed(f"\x1b]2;{'é' * n}\a".encode())
    return len(screen.events[0][1]["text"])


@trial(
    within,
    "Input that the server holds for a program that does not read",
    "terminal.client.MAX_UNTAKEN_BYTES",
)
def untaken(n):
    (client := KeeperClient(Mock(), Mock(), 0)).connection_made(Mock())
    client.type("00", 0, bytes(n))
    return not client.congested


@trial(within, "Input that its keeper holds before that", "terminal.keyboard.MAX_BACKLOG_BYTES")
def backlog(n):
    """The program's pipe is full already."""
    out, into = os.pipe()
    with os.fdopen(out), os.fdopen(into, "w"):
        os.set_blocking(into, False)
        with suppress(BlockingIOError):
            while os.write(into, bytes(4096)):
                pass
        (keyboard := Keyboard(into)).take(b"a", 0, bytes(n))
        return keyboard.owes_receipt


@trial(newest, "Journal entries kept while no server runs", "terminal.journal.MAX_ENTRIES")
def journal(n):
    kept = Journal()
    for number in range(n):
        kept.add("report", {"message": number})
    return (entry["fields"]["message"] for entry in kept.after(0))


@trial(
    capped,
    "Statuses, or notifications, that a program prints in a burst",
    "terminal.intake.SIGNAL_BURST",
)
def signals(n):
    intake = Intake(kept := Journal(), lambda: 0.0)
    for _ in range(n + 1):
        intake.signal("notification", {})
    return len(kept.after(0)) - 1  # the newest is there in any case


@pytest.fixture
def invited(small):
    session = small.sh("cat")
    token = small.link(session)["token"]
    return lambda: small.connect(session).hello(token)


trial(
    counted,
    "Connections to one session",
    "",
    lambda small, invited, n: closing_words(invited(), "ready"),
    at=2,
    full=True,
)


@trial(waited, "Time to send `hello`", "protocol.HELLO_TIMEOUT_S", full=True)
def silence(server, session, n):
    assert f"within {n} s" in closing_words(server.connect(session), "welcome")


@trial(refused, "A control frame", "protocol.MAX_CONTROL_BYTES")
def control_frame(server, session, n):
    (viewer := server.view(session)).socket.send(padded({"t": "ping"}, n))
    return closing_words(viewer, "pong")


@trial(refused, "An input frame", "protocol.MAX_INPUT_BYTES")
def input_frame(server, session, n):
    (viewer := server.view(session)).socket.send(b"\x02" + b"x" * n)
    return closing_words(viewer, "inputAck")


@trial(capped, "A viewer's name", "protocol.MAX_NAME_CHARS")
def viewers_name(server, session, n):
    viewer = server.view(session, name="é" * n)
    viewer.sync()
    return max(len(person["name"]) for person in viewer.all("people")[-1]["people"])


@trial(refused, "Open requests of one viewer", "session.replies.MAX_OPEN_REQUESTS")
def open_requests(n):
    async def ask():
        requests = Requests(viewer := Mock())
        complaints = [raised(requests.start, {"id": number}, for_ever) for number in range(n)]
        await asyncio.sleep(0)
        results = [json.loads(told.args[1][1:]) for told in viewer.tell.call_args_list]
        answered = [(result["id"], result["error"]["message"]) for result in results]
        assert answered == [(number, words) for number, words in enumerate(complaints) if words]
        return "".join(complaints)

    return finished(ask())


def keeps_up(size, seconds):
    clock = Mock(return_value=0)
    (outbox := Outbox(scrollback=False, clock=clock)).put_snapshot([])
    outbox.put(bytes(size))
    clock.return_value = seconds
    outbox.take()
    return outbox.phase is Phase.LIVE


trial(
    within,
    "Output queued for one viewer",
    "session.outbox.MAX_QUEUE_BYTES",
    lambda n: keeps_up(n, 0),
)
trial(
    within, "Output that may wait for long", "session.outbox.SKIP_BYTES", lambda n: keeps_up(n, 60)
)
# One over is a second over.
trial(
    within,
    "How long more than that may wait",
    "session.outbox.SKIP_AGE_S",
    lambda n: keeps_up(2**20, n),
)


def request(viewer, kind, **fields):
    viewer.control(kind, id=1, **fields)
    return viewer.expect("result").get("error", {}).get("message", "")


trial(
    refused,
    "A chat message",
    "session.chat.MAX_LINE_BYTES",
    lambda server, viewer, n: request(viewer, "chat", text=text_of(n)),
)


@pytest.fixture
def chatter(clock):
    return Chatter(Chat(1), Mock(), lambda: False, Mock())


trial(
    counted,
    "One viewer's chat messages in a burst",
    "session.chat.BURST",
    lambda chatter, n: raised(chatter.take_turn),
)


@trial(counted, "One viewer's chat messages a second", "session.chat.LINES_A_SECOND")
def chat_rate(chatter, clock, n):
    if n == 1:
        while not raised(chatter.take_turn):
            pass
        clock.now += 1
    return raised(chatter.take_turn)


def kept_lines(connect, n):
    for number in range(n):
        if number % 20 == 0:
            viewer = connect()
        assert request(viewer, "chat", text=str(number)) == ""
    (late := connect()).sync()
    late.sync()
    return (int(line["text"]) for line in sorted(late.all("chat"), key=lambda line: line["id"]))


@trial(newest, "Lines of a session's chat", "session.chat.SESSION_LINES", full=True)
def session_chat(server, session, n):
    return kept_lines(lambda: server.view(session, chat=True), n)


@trial(newest, "Lines of a run's chat", "session.chat.RUN_LINES", full=True)
def run_chat(server, n):
    run = crews.launch(server, crews.member("a", manual=True))
    return kept_lines(lambda: server.connect(run.id, "/ws/runs/").hello(server.token, chat=True), n)


@pytest.fixture
def busy(server):
    session = server.agent(prompt="work")
    server.becomes(session, "working")
    return session


def submit(server, session, text):
    return complaint(server.api.post(f"/api/sessions/{session}/submit", json={"text": text}))


trial(
    refused,
    "A prompt",
    "session.typist.prompts.MAX_PROMPT_BYTES",
    lambda server, busy, n: submit(server, busy, text_of(n)),
    full=True,
)
trial(
    counted,
    "Prompts that wait for a session",
    "session.typist.prompts.MAX_WAITING",
    lambda server, busy, n: submit(server, busy, str(n)),
    full=True,
)


@trial(
    within,
    "One for a program that reads whole lines",
    "session.typist.prompts.MAX_LINE_BYTES",
    full=True,
)
def line(server, n):
    session = server.sh('echo up; read -r line; echo "got ${#line}"; cat')
    server.shows(session, "up")
    server.submit(session, "x" * n)

    def outcome():
        obstacles = [prompt["obstacle"] for prompt in server.session(session)["prompts"]]
        return "typed" * (f"got {n}" in server.screen(session)) or "line" in "".join(obstacles)

    return eventually(outcome) == "typed"


def paste(viewer, image):
    for start in range(0, len(image), 32768):
        viewer.socket.send(b"\x04" + image[start : start + 32768])
    return request(viewer, "image")


trial(
    refused,
    "A pasted image",
    "session.typist.images.MAX_IMAGE_BYTES",
    lambda server, viewer, n: paste(viewer, PNG.ljust(n)),
    full=True,
)
trial(
    counted,
    "A session's images",
    "session.typist.images.MAX_IMAGES",
    lambda server, viewer, n: paste(viewer, PNG),
    full=True,
)


def variables(n):
    return {f"V{number}": "v" for number in range(n)}


AGENT_FIELDS = {
    "Its `questions`": ("", lambda n: {"questions": [{"prompt": "a"}] * n}),
    "An agent's name": ("", lambda n: {"name": "é" * n}),
    "Its description": ("", lambda n: {"description": "é" * n}),
    "Its `site`": (
        "agents.agent.MAX_SITE_BYTES",
        lambda n: {"site": "https://a.test/".ljust(n, "a")},
    ),
    "A pattern": ("agents.recipes.MAX_PATTERN_BYTES", lambda n: {"screen": {"busy": text_of(n)}}),
    "Entries of `env`": ("", lambda n: {"env": variables(n)}),
    "A value in `env`": ("agents.agent.MAX_ENV_VALUE_BYTES", lambda n: {"env": {"V": text_of(n)}}),
    "Entries of `envPassthrough`": ("", lambda n: {"envPassthrough": [*variables(n)]}),
    "A recipe's arguments": (
        "agents.recipes.MAX_RECIPE_ITEMS",
        lambda n: {"yolo": {"args": ["-y"] * n}},
    ),
    "A recipe's variables": (
        "agents.recipes.MAX_RECIPE_ITEMS",
        lambda n: {"yolo": {"env": variables(n)}},
    ),
}


def saving(fields):
    def save(server, n):
        words = complaint(
            server.api.post("/api/catalog", json={"id": "big", "command": ["sh"]} | fields(n))
        )
        assert server.api.delete("/api/catalog/big").is_success == (not words)
        return words

    return save


for what, (constant, fields) in AGENT_FIELDS.items():
    trial(refused, what, constant, saving(fields))


@trial(capped, "A notification's or a status's text", "terminal.signals.MAX_MESSAGE_CHARACTERS")
def notification(n):
    (screen := Witness()).feed(f"\x1b]9;{'é' * n}\a".encode())
    return len(screen.events[0][1]["body"])


@trial(newest, "Status records of a session", "session.attention.statuses.MAX_RECORDS")
def records(n):
    statuses = ({"id": str(number), "state": "done"} for number in range(n))
    return map(int, reduce(with_status, statuses, {}))


test_at_the_limit_and_one_over = trial.as_test()
