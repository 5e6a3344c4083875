"""Every frame of access.toml, sent by every caller. One that is refused must have no effect."""

import ast
import re
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed

import conductor
from conductor import protocol
from conductor.session import chat, replies
from conductor.session.files.clerk import OPERATIONS
from conductor.transport.trunk import ENVELOPE
from tests.support.callers import Caller, callers_of, split
from tests.support.examples import ACCESS, HOSTED
from tests.support.files import Files
from tests.support.hosting import HOST_TOKEN, new_switchyard, published, register
from tests.support.sealed import Guest
from tests.support.waiting import eventually
from tests.support.world import World, new_workbench

FRAMES = ACCESS["frames"]
# A Neovim is its own viewer's, so for any other it is not there.
REFUSALS = {"view_only", "read_only", "own_window", "neovim_gone"}
# These hear a server, a keeper or a replica, and no caller.
NOT_OF_CALLERS = (
    *("cli/", "terminal/", "switchyard/replicas", "serving/rendezvous", "transport/channel"),
    *("host/local", "host/pasting", "host/uplink"),
)
ACTING = {"2", "resize", "submit", "image", "chatSend", "prompt", "answer"}
ACTING |= {"comment, asking", "review", "save"}

REQUESTS = (*replies.REQUESTS, *chat.REQUESTS)  # each is answered with a `result`

BYTES = {"2": b"key", "4": b"\x89PNG\r\n\x1a\n", "16": b"\0\0\0\1\2key"}
BYTES["6"] = b'\0\1\0\0\1{"op": "about"}\n'
WATCH = {"view": {"page": "list"}}
PUBLISH = {"id": "00000001", "facts": HOSTED}


def kinds_in(source):
    """The strings that this code compares a message's "t" with, or tells `expect` to wait for."""

    def strings(node):
        return {each.value for each in ast.walk(node) if isinstance(each, ast.Constant)}

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare(left=left, comparators=[right]) if "t" in strings(left):
                yield from strings(right)
            case ast.Match(subject=ast.Tuple([first, *_]), cases=cases) if "t" in strings(first):
                sequences = (c.pattern for c in cases if isinstance(c.pattern, ast.MatchSequence))
                yield from (kind for each in sequences for kind in strings(each.patterns[0]))
            case ast.Match(subject=subject, cases=cases) if "t" in strings(subject):
                yield from (kind for each in cases for kind in strings(each.pattern))
            case ast.Call(func=ast.Name("expect"), args=[_, kind, *_]):
                yield from strings(kind)


def test_the_table_has_every_frame():
    package = Path(conductor.__file__).parent
    files = [
        f
        for f in package.rglob("*.py")
        if not f"{f.relative_to(package)}".startswith(NOT_OF_CALLERS)
    ]
    kinds = {kind for file in files for kind in kinds_in(file.read_text())}
    types = [each for each in vars(protocol).values() if isinstance(each, bytes) and len(each) == 1]
    kinds |= {*REQUESTS, *(str(each[0]) for each in (*types, ENVELOPE))}
    kinds -= {"1", "3", "challenge", "registered"}  # output, any of the rest, and a server's two
    assert {kind for name, rows in FRAMES.items() if name != "files" for kind in rows} == kinds
    assert {row.partition(",")[0] for row in FRAMES["files"]} == OPERATIONS.keys()


class Stage:
    """The world's session, as its owner sees it and sets it up."""

    def __init__(self, world):
        self.world, self.server, self.session = world, world.server, world.session
        self.owner = self.server.view(self.session, name="Owner")
        self.file = Path(world.cwd, "notes.txt")
        self.earlier_commit, self.own_commit = world.repository.git("rev-parse", "HEAD"), world.tip
        self.question = self.waiting = ""
        self.numbers = count(1)

    def facts(self):
        """All that a frame could change, but the chat."""
        server, session = self.server, self.session
        told = server.session(session)
        return {
            "size": (told["cols"], told["rows"]),
            "waiting": [prompt["id"] for prompt in told["prompts"]],
            "taken": [server.did(session, kind) for kind in ("prompt", "answer")],
            "box": self.box(),
            "file": self.file.read_text(),
            "images": sorted(server.data.glob(f"sessions/{session}/images/*")),
        }

    def box(self):
        rows = self.server.screen(self.session).splitlines()
        return [row.strip() for row in rows if row.startswith(">")]

    def settled_facts(self):
        """Keys keep their order, so one that goes round shows that no other is on its way."""
        if self.box() == [">"]:
            self.owner.type("#")
            eventually(lambda: self.box() != [">"], "a key")
            self.owner.type("\x7f")
            eventually(lambda: "#" not in self.box()[0], "a backspace")
        return self.facts()

    def clear(self):
        """An agent at rest, with an empty box."""
        if self.server.attention(self.session)["dialog"]:
            self.owner.type("\x1b")
            eventually(self.box, "the dialog to close")
        for prompt in self.facts()["waiting"]:
            self.owner.control("prompt", id="clear", prompt=prompt, action="discard")
            self.owner.expect("result", id="clear")
        if self.box() != [">"]:
            self.owner.type("\x15")
            eventually(lambda: self.box() == [">"], "an empty box")

    def prepare(self, kind):
        """Make what such a frame acts on."""
        self.clear()
        if kind == "answer":
            self.server.submit(self.session, f"run job {next(self.numbers)}")
            self.question = self.server.question(self.session)["questionId"]
        elif kind == "prompt":
            self.owner.type("half")
            self.server.shows(self.session, "> half")
            assert self.server.submit(self.session, "Next") == "queued"
            [self.waiting] = self.facts()["waiting"]

    def fields(self, kind):
        """Those of a sound frame."""
        number = next(self.numbers)
        comment = {"path": "notes.txt", "start": 1, "end": 1, "lines": ["Hello"], "text": "Why?"}
        return {
            "answer": {"questionId": self.question, "choice": 0, "on": "lead"},
            "prompt": {"prompt": self.waiting, "action": "discard"},
            "resize": {"cols": 90 + number % 99, "rows": 30, "take": True},
            "chatSend": {"to": "lead", "line": 1},
            "save": {"path": "notes.txt", "force": True, "body": b"Saved %d\n" % number},
            "list": {"path": ""},
            "locate": {"paths": ["notes.txt"]},
            "commit": {"id": self.own_commit},
            "commit, from before": {"id": self.earlier_commit},
            "show": {"path": "notes.txt", "revision": self.own_commit},
            "comment": comment,
            "comment, asking": comment | {"ask": True},
            "review": {"comments": [comment]},
            "neovim.steps": {"id": "one", "after": 0, "steps": [["keys", "ichanged<Esc>"]]},
        }.get(kind, {"id": "one", "path": "notes.txt", "text": "Hello", "query": "notes"})


def transmit(viewer, kind, fields):
    if kind.isdigit():
        viewer.socket.send(bytes([int(kind)]) + BYTES[kind])
    elif kind in FRAMES["files"]:
        return viewer.files.send(kind.partition(",")[0], **fields)
    else:
        viewer.control(kind, **fields)
    return None


def error_for(viewer, kind, fields):
    """Send it. Returns the code of the error that it brings, if any."""
    if kind == "image":
        error_for(viewer, "4", {})
    if kind == "chatSend":
        viewer.control("chat", id="line", text="Hello")
        fields = fields | {"line": int(viewer.expect("result", id="line")["outcome"])}
    viewer.messages.clear()
    if parcel := transmit(viewer, kind, fields):
        return viewer.files.answer(parcel).get("error", {}).get("code")
    while kind in REQUESTS and not viewer.all("result") + viewer.all("error"):
        viewer.read()
    viewer.sync()
    errors = viewer.all("error") + [each.get("error") for each in viewer.all("result")]
    return next((error["code"] for error in errors if error), None)


def shut_out(who, viewer, frames):
    """It sends them all on the heels of its greeting, and must be told nothing but a refusal."""
    viewer.files = Files(viewer)
    viewer.messages.clear()
    with suppress(ConnectionClosed):
        for kind, fields in frames.items():
            transmit(viewer, kind, fields)
    viewer.closed()
    viewer.drop()
    told = {(each["t"], each.get("close")) for each in viewer.messages}
    assert told <= {("error", 4401), ("error", 4403)}, who  # TCP's reset may overtake even that
    assert not viewer.output, who


def try_frames(stage, rows, callers, enter):
    """`enter` connects a caller and says hello. The row `ping` says who is let in."""
    let_in, strangers = split(callers, rows["ping"])
    for kind in rows.keys() & {"answer", "prompt", "chatSend"}:  # asking, held up, and at rest
        stage.prepare(kind)
        frames, before = {each: stage.fields(each) for each in rows}, stage.facts()
        for who in strangers:
            shut_out(who, enter(who), frames)
        assert stage.settled_facts() == before

    seated = {who: enter(who) for who in let_in}
    for viewer in seated.values():
        viewer.files = Files(viewer)
        viewer.expect("welcome")
    for kind, cell in rows.items():
        for viewer in (stage.owner, *seated.values()):
            viewer.sync()  # one that reads nothing would miss its pings
        allowed = split(callers, cell)[0]
        if refused := [who for who in seated if who not in allowed]:
            stage.prepare(kind)
            before = stage.facts()
            for who in refused:
                assert error_for(seated[who], kind, stage.fields(kind)) in REFUSALS, (kind, who)
            assert stage.settled_facts() == before, kind
        # Two Neovims would quarrel over the file.
        for who in allowed[:1] if kind.startswith("neovim.") else allowed:
            if kind in ACTING:
                stage.prepare(kind)
                before = stage.facts()
            assert error_for(seated[who], kind, stage.fields(kind)) is None, (kind, who)
            if kind in ACTING:  # and so the facts do show what it does
                eventually(lambda was=before: stage.facts() != was, f"the effect of {kind}")


def test_each_caller_may_send_only_its_own_frames(tmp_path):
    with new_workbench(tmp_path) as server:
        world = World(server.start())
        stage, callers = Stage(world), callers_of(world)

        def entering(path):
            return lambda who: callers[who].greet(callers[who].connect(server, path), name=who)

        to_session = entering(f"/ws/sessions/{world.session}")
        try_frames(stage, FRAMES["session"] | FRAMES["files"], callers, to_session)
        try_frames(stage, FRAMES["run"], callers, entering(f"/ws/runs/{world.run}"))

        for kind, cell in FRAMES["page"].items():
            allowed, refused = split(callers, cell)
            for who in refused:
                shut_out(who, entering("/ws/page")(who), {kind: WATCH})
            for who in allowed:
                (tab := entering("/ws/page")(who)).control(kind, **WATCH)
                tab.control("watch", **WATCH)
                assert tab.expect("regions")["html"]

        try_hosts_frames(server, callers, "workbench-token")


def try_hosts_frames(server, callers, owner):
    def sessions():
        return len(server.api.get("/api/sessions").json()["sessions"])

    [cell] = set(FRAMES["host"].values())  # a host that is let in may send any
    allowed, refused = split(callers, cell.replace("workbench-token", owner))
    before = sessions()
    for who in refused:
        shut_out(who, register(server, callers[who].token), dict.fromkeys(FRAMES["host"], PUBLISH))
    assert sessions() == before
    for who in allowed:
        (host := register(server, callers[who].token)).control("publish", **PUBLISH)
        host.expect("published")
    assert sessions() == before + len(allowed)


@pytest.mark.full
def test_through_a_switchyard_only_links_count_and_each_keeps_its_role(tmp_path):
    with new_switchyard(tmp_path) as yard:
        rendezvous = {"server": yard.start().url, "token": HOST_TOKEN, "relayOnly": True}
        with new_workbench(tmp_path / "workbench", rendezvous=rendezvous) as workbench:
            world = World(workbench.start())
            stage, callers = Stage(world), callers_of(world) | {"operator": Caller(yard.token)}
            published(yard, 3)

            def enter(who, **hello):
                """A link comes by its own address, and any other token by the session's."""
                address = callers[who].url if "link" in who else world.view_link["url"]
                yard.viewers.append(guest := Guest(address))
                path = f"/ws/sessions/{world.session}"
                return guest.enter(path, token=callers[who].token, name=who, **hello)

            rows = FRAMES["session"] | FRAMES["files"]
            of_links = {kind: re.sub(r"\bowner|agent", "", cell) for kind, cell in rows.items()}
            try_frames(stage, of_links, callers, enter)

            allowed, refused = split(callers, FRAMES["dial"]["offer"])
            for who in refused:
                shut_out(who, enter(who, dial=True), {"offer": {"sdp": ""}})
            for who in allowed:  # this host has only the relay, and tells that to no other
                assert enter(who, dial=True).closed()[1] == "no_direct_path"

            try_hosts_frames(yard, callers, "operator")
