"""From a viewer's request for a direct path to its connection over that path."""

import asyncio
from importlib import import_module
from typing import TYPE_CHECKING

from conductor import protocol
from conductor.errors import Limited, Unavailable
from conductor.protocol import Message
from conductor.settings import IceSettings
from conductor.transport.channel import Channel, Serve, expect, explaining, greeting, until_one_ends

if TYPE_CHECKING:
    from conductor.transport.rtc import Peer

MAX_PEERS = 128
OFFER_TIMEOUT_S = 20
CONNECT_TIMEOUT_S = 30
PASTE_TIMEOUT_S = 600  # its answer travels by hand


class Dialer:
    def __init__(self, settings: IceSettings, *, enabled: bool = True) -> None:
        self.enabled = enabled
        self._settings = settings
        self._peers = 0

    async def answer(
        self, line: Channel, servers: list[Message], timeout_ms: int, serve: Serve, *, hold: bool
    ) -> None:
        """`line` is an admitted viewer's. With `hold`, the direct path ends when that does."""
        if not self.enabled:
            raise Unavailable("no_direct_path", "This host uses the relay alone.")
        if self._peers >= MAX_PEERS:
            raise Limited("too_many_peers", f"A host has at most {MAX_PEERS} direct connections.")
        self._peers += 1
        try:
            await line.send(protocol.control("ice", servers=servers, timeoutMs=timeout_ms))
            await asyncio.to_thread(import_module, "conductor.transport.rtc")
            offer = await expect(line, "offer", OFFER_TIMEOUT_S)
            await self._connect(line, offer, servers, serve, hold)
        finally:
            self._peers -= 1

    async def _connect(
        self,
        line: Channel,
        offer: Message,
        servers: list[Message],
        serve: Serve,
        hold: bool,
    ) -> None:
        from conductor.transport.rtc import Peer

        peer = Peer(servers, self._settings)
        try:
            sdp = await peer.answer(protocol.text(offer, "sdp"))
            await line.send(protocol.control("sdp", sdp=sdp, hold=hold))
            patience = PASTE_TIMEOUT_S if offer.get("pasted") else CONNECT_TIMEOUT_S
            loops = [_serve_over(peer, serve, patience), *([_ending_of(line)] if hold else [])]
            async with explaining(peer):
                await until_one_ends(None, *loops)
        finally:
            await asyncio.shield(peer.close())


async def _serve_over(peer: "Peer", serve: Serve, patience_s: float) -> None:
    try:
        await asyncio.wait_for(peer.opened(), patience_s)
    except TimeoutError:
        raise Unavailable("no_direct_path", "No direct path formed.") from None
    await serve(peer, await greeting(peer))


async def _ending_of(line: Channel) -> None:
    while True:
        await line.receive()
