"""A sample of each frame in docs/protocol.md and docs/file-protocol.md, for damaging."""

import json
from contextlib import suppress

from websockets.exceptions import ConnectionClosed

from tests.support.fuzz import control

HELLO = {"t": "hello", "protocol": 1, "name": "n", "cols": 80, "rows": 24, "scrollback": False}
HELLO |= {"resume": "00", "transcript": True, "chat": True, "path": "/ws/join"}
VIEWERS_MESSAGES = [
    {"t": "ack", "bytes": 1},
    {"t": "pieceAck", "bytes": 1},
    {"t": "pace", "ms": 0},
    {"t": "history"},
    {"t": "resize", "cols": 80, "rows": 24, "take": True},
    {"t": "answer", "id": 1, "questionId": "q", "choice": 0, "on": "a"},
    {"t": "submit", "id": 1, "text": "say a"},
    {"t": "prompt", "id": 1, "prompt": "1", "action": "discard"},
    {"t": "prompt", "id": 1, "prompt": "1", "action": "send"},
    {"t": "image", "id": 1},
    {"t": "chat", "id": 1, "text": "a\nb", "on": "a"},
    {"t": "chatSend", "id": 1, "line": 1, "to": "a"},
]
OTHER_FRAMES = [
    b"\x02keys\r",
    b"\x04\x89PNG\r\n\x1a\n",
    b'\x06\0\0\0\1\1{"op":"about"}\n',
    b"\x10a",
]


def file_requests(commit):
    """Of a repository with `a.txt`. No keys for Neovim are among them, since it would obey."""
    comment = {"path": "a.txt", "start": 1, "end": 2, "lines": ["a"], "text": "t"}
    steps = [["go", [1, 1]], ["select", [1, 1, 1, 2]], ["size", [80, 24]], ["scroll", 1]]
    return [
        {"op": "list", "path": "."},
        {"op": "find", "query": "a.t"},
        {"op": "locate", "paths": ["a.txt", "b/a.txt"]},
        {"op": "read", "path": "a.txt", "unless": "v"},
        {"op": "raw", "path": "a.txt", "offset": 1},
        {"op": "save", "path": "a.txt", "version": "v", "force": True},
        {"op": "status", "fresh": False},
        {"op": "commit", "id": commit},
        {"op": "show", "path": "a.txt", "revision": commit},
        {"op": "show", "path": "a.txt", "onDisk": True},
        {"op": "touched", "unless": "v"},
        {"op": "comment", "revision": commit, "ask": False} | comment,
        {"op": "review", "comments": [comment], "text": "t"},
        {"op": "neovim.open", "id": "n", "path": "a.txt"},
        {"op": "neovim.steps", "id": "n", "after": 0, "steps": steps},
        {"op": "neovim.resume", "id": "n"},
        {"op": "neovim.close", "id": "other"},
    ]


def damaged(mutator, messages, others=OTHER_FRAMES):
    if mutator.random() < 0.15:
        return mutator.data(mutator.choice(others))
    return b"\x03" + mutator.json(mutator.choice(messages))


def _no_constant(name):
    raise AssertionError(f"No browser can read {name} in a frame")


def survives(peer, *frames, probe=None, answer="pong"):
    """Whether the connection is open after these. If not, it was closed with a reason."""
    with suppress(ConnectionClosed):
        for frame in (*frames, *map(control, probe or [{"t": "pace", "ms": 0}, {"t": "ping"}])):
            peer.socket.send(frame)
    peer.on_piece = lambda frame: None
    try:
        peer.expect(answer)
    except ConnectionClosed:
        last = peer.messages[-1]
        assert last["t"] == "error"
        assert 4400 <= last["close"] < 4500 or last["close"] == 4503
        assert last["message"]
        return False
    finally:
        unechoed = [message | {"id": None, "call": None} for message in peer.messages]
        json.loads(json.dumps(unechoed), parse_constant=_no_constant)
        peer.messages.clear()
    return True


def padded(message, size):
    """A control frame of that size, without its type byte."""
    return b"\x03" + json.dumps(message).encode().ljust(size)


def closing_words(peer, answer):
    """Nothing if this answer comes, or else why the connection was closed."""
    try:
        peer.expect(answer)
    except ConnectionClosed:
        return peer.all("error")[-1]["message"]
    return ""
