"""Carries UDP ports from Windows' own address into WSL, whose NAT lets nothing in."""

import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from conductor.errors import Conflict

MAX_FLOWS = 256  # select() on Windows takes 512 sockets
FLOW_IDLE_S = 120  # a live WebRTC connection is checked every 5 s
MAX_DATAGRAM_BYTES = 65535
TICK_S = 0.2

Address = tuple[str, int]


class Flow(NamedTuple):
    door: socket.socket
    peer: Address


class Forwarder:
    """Each peer gets a socket of its own on the inside, by which its answers are known."""

    def __init__(self, outside: str, inside: str, ports: Iterable[int]) -> None:
        self._inside = inside
        self._selector = selectors.DefaultSelector()
        self._flows: dict[Flow, tuple[socket.socket, float]] = {}  # the longest silent first
        self._closing = threading.Event()
        for port in ports:
            try:
                self._watch(self._from_outside).bind((outside, port))
            except OSError as error:
                self._close_sockets()
                message = f"Cannot use UDP port {port} of {outside}: {error.strerror}."
                raise Conflict("cannot_listen", message) from None
        self._thread = threading.Thread(target=self._run, name="forwarder", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _watch(self, on_readable: Callable[[socket.socket], None]) -> socket.socket:
        sock = socket.socket(type=socket.SOCK_DGRAM)
        sock.setblocking(False)
        self._selector.register(sock, selectors.EVENT_READ, partial(on_readable, sock))
        return sock

    def _run(self) -> None:
        while not self._closing.is_set():
            for key, _ in self._selector.select(TICK_S):
                with suppress(OSError):  # the datagram is lost, as any may be
                    key.data()
            self._forget_flows()
        self._close_sockets()

    def _from_outside(self, door: socket.socket) -> None:
        datagram, peer = door.recvfrom(MAX_DATAGRAM_BYTES)
        flow = Flow(door, peer)
        known = self._flows.pop(flow, None)
        inner = known[0] if known else self._watch(partial(self._from_inside, flow))
        self._flows[flow] = inner, time.monotonic()
        if not known:
            inner.connect((self._inside, door.getsockname()[1]))
        inner.send(datagram)

    def _from_inside(self, flow: Flow, inner: socket.socket) -> None:
        flow.door.sendto(inner.recv(MAX_DATAGRAM_BYTES), flow.peer)

    def _forget_flows(self) -> None:
        while self._flows:
            flow, (inner, heard_at) = next(iter(self._flows.items()))
            if len(self._flows) <= MAX_FLOWS and time.monotonic() - heard_at < FLOW_IDLE_S:
                return
            del self._flows[flow]
            self._selector.unregister(inner)
            inner.close()

    def _close_sockets(self) -> None:
        for key in self._selector.get_map().values():
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._selector.close()
