"""One WebRTC data channel, as the side that answers. aiortc is slow to import: see dialing.py."""

import asyncio
import errno
import re
from contextlib import suppress
from contextvars import ContextVar
from typing import Any

from aioice.ice import CandidatePair, Connection, ConnectionClosed, ConnectionEvent
from aiortc import (
    RTCConfiguration,
    RTCDataChannel,
    RTCIceServer,
    RTCPeerConnection,
    RTCSessionDescription,
    rtcsctptransport,
)
from aiortc.exceptions import InvalidStateError

from conductor.background import set_within
from conductor.errors import Invalid, Unavailable
from conductor.protocol import Message, plain
from conductor.settings import IceSettings
from conductor.transport.channel import Disconnected, Mailbox

MAX_UNSENT_BYTES = 256 * 1024
MAX_UNREAD_BYTES = 16 * 1024 * 1024
MAX_CANDIDATES = 32
KNOCK_EVERY_S = 5
FLUSH_S = 2

rtcsctptransport.SCTP_RTO_MIN = 0.25  # type: ignore[assignment]  # a lost key would wait 1 s

_ports: ContextVar[range | None] = ContextVar("ports", default=None)
_next_event = Connection.get_event


async def _event_or_end(connection: Connection) -> ConnectionEvent:
    """A closed connection answers None at once, and aiortc asks again, without ever yielding.

    That stops the whole event loop, whenever a peer is closed right after it has answered.
    """
    return await _next_event(connection) or ConnectionClosed()


Connection.get_event = _event_or_end  # type: ignore[method-assign, assignment]


class Peer:
    def __init__(self, servers: list[Message], settings: IceSettings) -> None:
        self._settings = settings
        self._connection = RTCPeerConnection(RTCConfiguration([RTCIceServer(**s) for s in servers]))
        self._channel: RTCDataChannel | None = None
        self._mailbox = Mailbox()
        self._settled = asyncio.Event()  # it is open, or never will be
        self._drained = asyncio.Event()
        self._connection.on("datachannel", self._on_channel)
        self._connection.on("connectionstatechange", self._on_state)
        self.receive = self._mailbox.get

    async def answer(self, offer: str) -> str:
        """With every candidate in it."""
        _honour_port_ranges(asyncio.get_running_loop())
        _ports.set(self._settings.udp_port)
        connection = self._connection
        try:
            await connection.setRemoteDescription(RTCSessionDescription(_usable(offer), "offer"))
            await connection.setLocalDescription(await connection.createAnswer())
        except Exception as error:  # its parser raises anything
            words = plain(str(error), 200) or "it is not SDP"
            raise Invalid("bad_offer", f"That WebRTC offer cannot be used: {words}.") from None
        finally:
            _ports.set(None)
        if "a=candidate:" not in (sdp := connection.localDescription.sdp):
            raise Unavailable(
                "no_direct_path", "The host has no address or UDP port free for WebRTC."
            )
        return _advertising(sdp, self._settings.public_ip)

    async def opened(self) -> None:
        while not self._settled.is_set():
            await set_within(self._settled, KNOCK_EVERY_S)
            self._knock_again()

    async def send(self, frame: bytes) -> None:
        channel = self._channel
        while channel and channel.bufferedAmount > MAX_UNSENT_BYTES and not self._mailbox.ending:
            self._drained.clear()
            await self._drained.wait()
        if not channel or self._mailbox.ending:
            raise Disconnected
        try:
            channel.send(frame)
        except (InvalidStateError, ValueError):
            raise Disconnected from None

    async def close(self) -> None:
        """The viewer closes first if it has had our last frame."""
        with suppress(Disconnected, TimeoutError):
            async with asyncio.timeout(FLUSH_S):
                while self._channel:
                    await self.receive()
        await self._connection.close()

    def _knock_again(self) -> None:
        """A router lets the viewer in only while we call out, and its answer may take minutes."""
        sctp: Any = self._connection.sctp
        for pair in sctp.transport.transport._connection._check_list:
            if pair.state is CandidatePair.State.FAILED:
                pair.state = CandidatePair.State.WAITING

    def _on_channel(self, channel: RTCDataChannel) -> None:
        if not self._channel:
            self._channel = channel
            channel.bufferedAmountLowThreshold = MAX_UNSENT_BYTES // 2
            channel.on("message", self._on_message)
            channel.on("bufferedamountlow", self._drained.set)
            channel.on("close", self._end)
            self._settled.set()

    def _on_message(self, message: bytes | str) -> None:
        if isinstance(message, bytes) and self._mailbox.held_bytes < MAX_UNREAD_BYTES:
            self._mailbox.put(message)
        else:
            self._end()

    def _on_state(self) -> None:
        if self._connection.connectionState in ("failed", "closed"):
            self._end()

    def _end(self) -> None:
        self._mailbox.end(Disconnected())
        self._settled.set()
        self._drained.set()


def _usable(offer: str) -> str:
    """Without the end of its candidates, so that we wait for the viewer's own checks.

    Those also reveal the address behind a .local name, which would take a multicast to look up.
    """
    lines = offer.splitlines()
    if [line.split()[0] for line in lines if line.startswith("m=")] != ["m=application"]:
        raise ValueError("it must have a data channel and nothing else")
    found = [line for line in lines if line.startswith("a=candidate:") and ".local" not in line]
    rest = [line for line in lines if not line.startswith(("a=candidate:", "a=end-of-candidates"))]
    return "\r\n".join([*filter(None, rest), *found[:MAX_CANDIDATES], ""])


def _advertising(sdp: str, public_ip: str | None) -> str:
    """Each of our own candidates a second time, at the address that is forwarded to it."""
    if not public_ip:
        return sdp
    address = r"[0-9a-f]*:\S+" if ":" in public_ip else r"[0-9.]+"
    own = rf"(?m)^a=candidate:(\S+) (\d+ udp \d+) {address} (\d+ typ host)\r\n"
    return re.sub(own, rf"\g<0>a=candidate:\1p \2 {public_ip} \3\r\n", sdp)


def _honour_port_ranges(loop: asyncio.AbstractEventLoop) -> None:
    """aioice asks for any port, and has no setting for that."""
    if "create_datagram_endpoint" in vars(loop):
        return
    create = loop.create_datagram_endpoint

    async def within_range(factory: Any, local_addr: Any = None, **options: Any) -> Any:
        if not (local_addr and (ports := _ports.get())):
            return await create(factory, local_addr, **options)
        for port in ports:
            with suppress(OSError):
                return await create(factory, (local_addr[0], port), **options)
        raise OSError(errno.EADDRINUSE, "every port of ice.udpPort is in use")

    vars(loop)["create_datagram_endpoint"] = within_range
