"""The server's end of a keeper's socket."""

import asyncio
import itertools
import logging
import struct
from typing import Any, Protocol, cast

from conductor.errors import Conflict, Unavailable
from conductor.protocol import MISREADINGS, Message, Size
from conductor.reports import Report
from conductor.terminal import vetting, wire
from conductor.terminal.folder import KeeperFolder

RETRY_S = 1.0
ANSWER_TIMEOUT_S = 10
MAX_UNTAKEN_BYTES = 4 * 1024 * 1024

log = logging.getLogger(__name__)


class Listener(Protocol):
    """Called in the keeper's own order, so a snapshot covers exactly the output before it."""

    def on_attached(self, pid: int) -> None: ...
    def on_output(self, data: bytes) -> None: ...
    def on_gap(self) -> None: ...
    def on_snapshot(self, snapshot: wire.Snapshot, *, last: bool) -> None: ...
    def on_size(self, size: Size, sizer: Message | None) -> None: ...
    def on_taken(self, typist: str, total: int) -> None: ...
    def on_journal(self, entries: list[Message]) -> None: ...


class KeeperGone(Exception):
    """The connection ended before the keeper answered."""


class KeeperClient(asyncio.Protocol):
    def __init__(self, folder: KeeperFolder, listener: Listener, journal_read: int) -> None:
        self._folder = folder
        self._listener = listener
        self._journal_read = journal_read
        self._transport: asyncio.Transport | None = None
        self._decoder = wire.Decoder()
        self._disconnected = asyncio.Event()
        self._ids = itertools.count()
        self._asked: dict[int, asyncio.Future[Any]] = {}
        self._version = wire.VERSION
        self._untaken = 0
        self._taken = asyncio.Event()
        self._garbled = False  # the log has been told so

    async def follow(self) -> None:
        """Stay attached for as long as the keeper lives, then read out the journal that it left."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                if not (sock := await asyncio.to_thread(self._folder.connect)):
                    self._read_journal((await asyncio.to_thread(self._folder.ending)).journal)
                    return
                self._disconnected.clear()
                transport, _ = await loop.create_unix_connection(lambda: self, sock=sock)
            except OSError as error:  # out of descriptors, say: that proves nothing about it
                log.warning("Cannot reach the keeper in %s yet: %s", self._folder.path, error)
                await asyncio.sleep(RETRY_S)
                continue
            try:
                await self._disconnected.wait()
            finally:
                transport.close()

    # To the keeper

    @property
    def congested(self) -> bool:
        """Whether the program is so far behind on its input that typists should wait."""
        return self._untaken > MAX_UNTAKEN_BYTES

    async def drain(self) -> None:
        while self.congested:
            self._taken.clear()
            await self._taken.wait()

    def type(self, typist: str, offset: int, data: bytes) -> None:
        if self._transport:
            head = wire.INPUT_HEAD.pack(bytes.fromhex(typist), offset)
            self._transport.write(wire.frame(wire.INPUT, head + data))
            self._untaken += len(data)

    def resize(self, size: Size, sizer: Message | None) -> None:
        self._send("resize", cols=size.cols, rows=size.rows, sizer=sizer)

    def request_snapshot(self, *, full: bool) -> None:
        self._send("snapshot", full=full)

    def forget(self, seq: int) -> None:
        self._send("forget", seq=seq)

    def begin(self, row: int) -> None:
        self._send("begin", row=row)

    def stop(self) -> None:
        self._send("stop")

    async def text(self) -> str:
        return str(await self._ask("text"))

    async def typed(self, typist: str) -> int:
        """How many bytes the program has been given from this typist."""
        return int(await self._ask("typed", typist=typist))

    async def look(self, *, styled: bool = False) -> wire.Look:
        if self._version < 2:
            return wire.Look(await self.text(), seq=self._journal_read)
        answer = await self._ask("look", styled=styled)
        return wire.Look(*(answer[name] for name in wire.Look._fields))

    async def report(self, report: Report) -> bool:
        """Put a report in the journal. False if there have been too many."""
        self.require_current()
        return bool(await self._ask("report", report=report))

    def operate(self, operation: wire.Operation) -> None:
        """The outcome comes in the journal."""
        self._send("operate", **operation.fields())

    def require_current(self) -> None:
        if self._version < 2:
            raise Conflict(
                "keeper_too_old",
                "An earlier Conductor started this session. Use its terminal, or relaunch it.",
            )

    def _send(self, kind: str, **fields: object) -> None:
        if self._transport:
            self._transport.write(wire.control(kind, **fields))

    async def _ask(self, kind: str, **fields: object) -> Any:
        if not self._transport:
            raise KeeperGone
        number = next(self._ids)
        answer = self._asked[number] = asyncio.get_running_loop().create_future()
        self._send(kind, id=number, **fields)
        try:
            value = await asyncio.wait_for(answer, ANSWER_TIMEOUT_S)
        except TimeoutError:
            raise not_answering() from None
        finally:
            del self._asked[number]
        if not vetting.is_answer(kind, value):
            self._pass_over("an answer")
            raise Unavailable("keeper_silent", "The session's keeper gave a garbled answer.")
        return value

    # From the keeper

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._decoder = wire.Decoder()
        self._send("attach", version=wire.VERSION, after=self._journal_read)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._untaken = 0
        self._taken.set()
        for answer in self._asked.values():
            if not answer.done():
                answer.set_exception(KeeperGone())
        self._disconnected.set()

    def data_received(self, data: bytes) -> None:
        for kind, payload in self._decoder.feed(data):
            if kind == wire.OUTPUT:
                self._listener.on_output(payload)
            elif kind == wire.CONTROL:
                self._on_control(payload)
            elif kind in (wire.SNAPSHOT, wire.LAST_SNAPSHOT):
                self._on_snapshot(payload, last=kind == wire.LAST_SNAPSHOT)

    def _on_snapshot(self, payload: bytes, *, last: bool) -> None:
        try:
            snapshot = wire.Snapshot.unpack(payload)
        except struct.error:
            self._pass_over("a snapshot")
        else:
            self._listener.on_snapshot(snapshot, last=last)

    def _on_control(self, payload: bytes) -> None:
        try:
            message = wire.parse_control(payload)
        except MISREADINGS:
            message = {}
        if vetting.is_message(message):
            self._on_message(message)
        else:
            self._pass_over("a message")

    def _on_message(self, message: Message) -> None:
        match message["t"]:
            case "taken":
                self._untaken -= message["bytes"]
                self._taken.set()
                for typist, total in message["totals"].items():
                    self._listener.on_taken(typist, total)
            case "journal":
                self._read_journal(message["entries"])
            case "reply":
                if (answer := self._asked.get(message["id"])) and not answer.done():
                    answer.set_result(message["value"])
            case "size":
                size = Size(message["cols"], message["rows"])
                self._listener.on_size(size, vetting.sizer_in(message))
            case "attached":
                self._version = message["version"]
                self._listener.on_attached(message["pid"])
            case "gap":
                self._listener.on_gap()

    def _read_journal(self, entries: list[Message]) -> None:
        if len(sound := [*filter(vetting.is_entry, entries)]) < len(entries):
            self._pass_over("an entry of its journal")
        if unread := [entry for entry in sound if entry["seq"] > self._journal_read]:
            self._journal_read = unread[-1]["seq"]
            self._listener.on_journal(unread)

    def _pass_over(self, what: str) -> None:
        if not self._garbled:
            log.warning("Of the keeper in %s, %s cannot be read", self._folder.path, what)
        self._garbled = True


def not_answering() -> Unavailable:
    return Unavailable(
        "keeper_silent",
        f"The session's keeper has not answered for {ANSWER_TIMEOUT_S} s. "
        "The machine may be overloaded, or the keeper suspended. Try again.",
    )
