"""Viewers, written from docs/protocol.md. Each draws what it is sent, and some type."""

import asyncio
import json
import random
from contextlib import suppress
from typing import Any

import aiohttp

from bench.soak.site import TOKEN
from bench.soak.stub import line
from bench.soak.world import World
from conductor.terminal.screen import Screen

ROWS = 24
ACK_BYTES = 32 * 1024


class Viewer:
    """One window. It resumes after a drop, and sends again what was not acknowledged."""

    def __init__(self, world: World, name: str, *, is_tile: bool = False) -> None:
        self.name = name
        self.screen: Screen | None = None  # None until a snapshot has been drawn whole
        self.has_drawn = asyncio.Event()
        self.is_killed = False
        self.checks = 0
        self.wrong: list[str] = []  # each screen that the agent never showed
        self._world = world
        self._hello = {"protocol": 1, "token": TOKEN, "cols": 0, "rows": 0}
        self._hello["scrollback"] = not is_tile
        self._drawing: Screen | None = None
        self._socket: aiohttp.ClientWebSocketResponse | None = None
        self._welcomed = False
        self._typed = b""
        self._untaken: dict[int, str] = {}  # tags, by where they end in `_typed`

    async def watch(self) -> None:
        path = f"/ws/sessions/{self._world.promises.agents[self.name]}"
        while True:
            with suppress(aiohttp.ClientError, ConnectionError):
                self._socket = await self._world.api.http.ws_connect(path, max_msg_size=0)
                try:
                    await self._read()
                finally:
                    self._welcomed = False
                    self._break_off()
            await self._world.api.pause()

    def _break_off(self) -> None:
        """As a window that is killed does, without a closing handshake."""
        self._socket._response.close()
        if self.screen and not self._is_excerpt(rows := self._rows()[:-1]):
            self.wrong.append("\n".join(rows))
        self.checks += bool(self.screen)
        self.screen = None

    async def type(self, tag: str) -> None:
        self._typed += (keys := f"{tag} print 2\r".encode())
        self._untaken[len(self._typed)] = tag
        if self._welcomed:
            with suppress(ConnectionError):
                await self._socket.send_bytes(b"\x02" + keys)

    @property
    def is_current(self) -> bool:
        """Whether it shows the last lines that its agent has printed, and then the input box."""
        last = self._world.records.printed[self.name]
        lines = [line(self.name, n) for n in range(max(1, last - ROWS + 2), last + 1)]
        return bool(self.screen) and not self._untaken and self._rows() == [*lines, ">"]

    def _rows(self) -> list[str]:
        return [row.rstrip() for row in self.screen.text().rstrip().split("\n")]

    def _is_excerpt(self, rows: list[str]) -> bool:
        first = int(rows[0][:7]) if rows and rows[0][:7].isdigit() else 0
        return rows == [line(self.name, first + n) for n in range(len(rows))]

    async def _read(self) -> None:
        await self._tell("hello", **self._hello)
        drawn = acknowledged = 0
        async for message in self._socket:
            if message.type is not aiohttp.WSMsgType.BINARY:
                return
            kind, payload = message.data[0], message.data[1:]
            if kind == 3:
                await self._on_control(json.loads(payload))
            elif kind == 1:
                self._drawing.feed(payload)
                if (drawn := drawn + len(payload)) >= acknowledged + ACK_BYTES:
                    await self._tell("ack", bytes=(acknowledged := drawn))

    async def _on_control(self, message: dict[str, Any]) -> None:
        match message["t"]:
            case "welcome":
                self._hello["resume"], self._welcomed = message["resume"], True
                if unsent := self._typed[message["inputBytes"] :]:
                    await self._socket.send_bytes(b"\x02" + unsent)
            case "snapshot":
                size, self.screen = (message["cols"], message["rows"]), None
                self._drawing = Screen(*size, scrollback_bytes=0, on_reply=len, on_event=_ignore)
            case "ready":
                self.screen = self._drawing
                self.has_drawn.set()
                self._world.snapshots += 1
            case "inputAck":
                for end in [end for end in self._untaken if end <= message["bytes"]]:
                    self._world.promises.prompts.add((self.name, self._untaken.pop(end)))

    async def _tell(self, kind: str, **fields: object) -> None:
        await self._socket.send_bytes(b"\x03" + json.dumps({"t": kind, **fields}).encode())


def _ignore(*_: object) -> None:
    pass


async def keep_viewing(
    world: World, dice: random.Random, names: list[str], life_s: float, seen: list[Viewer]
) -> None:
    """One viewer after another, each killed at some moment. The last watches on, and is `seen`."""
    is_typist = dice.random() < 0.25
    await world.turnstile.acquire()
    while True:
        viewer = Viewer(world, dice.choice(names), is_tile=dice.random() < 0.5)
        seen.append(viewer)
        watching = asyncio.create_task(viewer.watch())
        try:
            await viewer.has_drawn.wait()
            for _ in range(dice.randint(1, 5)):
                world.turnstile.release()
                await world.rest(dice.uniform(0, life_s / 1.5))
                await world.turnstile.acquire()
                if world.closing.is_set():
                    world.turnstile.release()
                    await watching
                if is_typist:
                    await viewer.type(world.new("#k"))
        finally:
            watching.cancel()
        await asyncio.wait([watching])
        viewer.is_killed = True
