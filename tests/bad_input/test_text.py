"""Markup, escape sequences and leading dashes stay text, wherever a name or a message goes."""

import re
import shutil
from contextlib import suppress
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from ptyprocess import PtyProcess

from tests.support.conclave import CONCLAVE
from tests.support.examples import shape
from tests.support.hostile import CONTROLS, REFUSED, SITTING, TAKEN, HostileWorld, pages_of
from tests.support.waiting import eventually
from tests.support.world import new_workbench

# What else a request's body has as text: ids, choices, paths, and what is meant to be run.
NO_WORDS = set(
    """
    id agentId questionId key to member members child address tip offer heading
    choices engine harness type kind event state op angles permissionMode defaultPermissionMode
    cwd projectDir path paths glob args flags setup
    """.split()  # noqa: SIM905
)
DOWNLOADS = [
    "/councils/{council}/transcript",
    "/plans/{plan}/markdown",
    "/reviews/{review}/markdown",
]
COMMANDS = """
    session list, session status {child_name}, session grep {child_name} x-y
    session team-list {child_name}, session inbox {child_name} --all
    session send {child_name} {hostile}, session status {child_name} --json
    conclave wait {child_name} --timeout 0, conclave list --all
    crews, crews export {crew}, keys list, usage --by turn, plan --list, review --list
    council list, council status {council}, council review {council} --diff
    council transcript {council}
    commons status --full, commons activity, commons facts --all
"""


def test_the_table_has_every_field(server):
    description = server.api.get("/openapi.json").json()
    tried = {
        (shape(route), field.removesuffix(".0").rpartition(".")[2])
        for table in (TAKEN, REFUSED, SITTING)
        for route, fields in table.items()
        for field in fields.split()
    }

    def texts_in(schema, name=""):
        if "$ref" in schema:
            schema = description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        if schema.get("type") == "string" and not schema.keys() & {"enum", "const"}:
            yield name
        for each in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
            yield from texts_in(each, name)
        for key, each in schema.get("properties", {}).items():
            yield from texts_in(each, key)

    described = {
        (shape(f"{method.upper()} {path}"), name)
        for path, operations in description["paths"].items()
        for method, operation in operations.items()
        for body in operation.get("requestBody", {}).get("content", {}).values()
        for name in texts_in(body["schema"])
        if name not in NO_WORDS
    }
    tried |= {("POST /v1/chat/completions", "text")}  # a part of `content`, taken the same way
    assert not described - tried, sorted(described - tried)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.names = set()  # of its elements and their attributes
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *(name for name, _ in attributes)}


def spy_on(program, folder):
    """Has it log its arguments, each ended by NUL, after a word that marks the call."""
    stub = folder / program
    real = stub.rename(folder / f"{program}.real") if stub.exists() else shutil.which(program)
    log = f'printf "%s\\0" CALLED "$@" >> {folder}/{program}.log'
    (folder / program).write_text(f'#!/bin/sh\n{log}\nexec {real} "$@"\n')
    (folder / program).chmod(0o755)


def on_a_terminal(world, words):
    """What the command writes to one."""
    server = world.server
    command = [CONCLAVE, *words[1:]] if words[0] == "conclave" else [server.command, *words]
    process, output = PtyProcess.spawn(command, cwd=world.cwd, env=server.env), b""
    with suppress(EOFError):
        while True:
            output += process.read()
    process.wait()
    process.close()
    assert output
    assert not re.match(rb"usage: |conductor: |conclave: ", output), (words, output)
    return output.decode().replace("\r\n", "\n")


def escapes(world, programs):
    """Each place where the text is more than text, with the words round it."""
    server = world.server

    def controls_in(place, text):
        return [(place, text[max(m.start() - 40, 0) : m.end()]) for m in CONTROLS.finditer(text)][
            :1
        ]

    for path in pages_of(world):
        answer = server.api.get(path)
        assert answer.is_success, (path, answer.text)
        if "text/html" in answer.headers["content-type"] and "x-y" in Page(answer.text).names:
            yield "a page", path
    for answer in world.answers:
        yield from controls_in("a header", " ".join(answer.headers.values()))

    for program in ("git", "claude", "codex"):
        for call in (programs / f"{program}.log").read_text().split("CALLED\0"):
            flags = call.partition("\0--\0")[0]
            # git takes whatever follows -m as the message.
            if re.search(r"(?<!\0-m)\0-\d+q" if program == "git" else r"\0-\d+q", flags):
                yield f"an argument of {program}", flags[-200:]

    for session in (world.session, world.launched):
        prompts = eventually(lambda s=session: server.did(s, "prompt"), "a prompt")
        assert all("x-y" in prompt for prompt in prompts[:1])
        yield from controls_in("a prompt", "\n".join(prompts))
        yield from (("half a prompt", each) for each in prompts if each.strip() == "!")
        yield from (("a key", key) for key in server.did(session, "key"))

    for line in re.split(r"\s*[,\n]\s*", COMMANDS.strip()):
        printed = on_a_terminal(world, world.fill(line.split()))
        ours = r"\x1b\[(0|1|2|3[1-6])m" if line.startswith("commons") else "$^"
        yield from controls_in(line, re.sub(ours, "", printed))

    for path in DOWNLOADS:
        text = server.api.get(world.fill(path)).text
        assert "x-y" in text
        yield from controls_in("Markdown", text)
        if "x-y" in Page(MarkdownIt().render(text)).names:
            yield "Markdown", text[:30]

    yield from controls_in("the log", server.log.read_text())


@pytest.mark.full
@pytest.mark.timeout(900)
def test_names_and_messages_stay_text(tmp_path, push_service):
    with new_workbench(tmp_path, push={"allowPrivate": True}, log={"requests": True}) as server:
        for program in ("git", "claude", "codex"):
            spy_on(program, tmp_path / "stubs")
        world = HostileWorld(server.start()).populate()
        found = list(escapes(world, tmp_path / "stubs"))
        assert not found, "\n".join(map(ascii, found))

        for route, fields in REFUSED.items():
            for field in fields.split():
                assert world.send(route, field).status_code in (400, 404), (route, field)

        mailbox = world.browser.subscribe(push_service.mailbox(), ["error"])
        told = {"state": "error", "message": world.text("an error")}
        world.make("/api/sessions/{session}/attention", **told)
        pushed = mailbox.take()
        assert pushed["message"].startswith(world.marks["an error"])
        assert not CONTROLS.search(pushed["name"] + pushed["message"])
