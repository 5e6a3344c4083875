"""The TLS listener. It picks a certificate for each connection, so a new one disturbs nobody."""

import asyncio
import logging
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress

from conductor.edge.proofs import ALPN_PROTOCOL, Proofs
from conductor.edge.supply import Supply

HANDSHAKE_S = 10
MAX_HANDSHAKES = 512
MAX_HELLO_BYTES = 32 * 1024
PEEK_EVERY_S = 0.02
ACCEPT_AGAIN_S = 1

Application = Callable[[], asyncio.Protocol]  # speaks HTTP on one connection

log = logging.getLogger(__name__)


class Listener:
    def __init__(self, supply: Supply, proofs: Proofs, application: Application) -> None:
        self._supply = supply
        self._proofs = proofs
        self._application = application
        self._handshakes: dict[asyncio.Task[None], socket.socket] = {}  # oldest first

    async def run(self, listening: socket.socket) -> None:
        listening.setblocking(False)
        listening.listen(MAX_HANDSHAKES)
        try:
            while True:
                try:
                    client, _ = await asyncio.get_running_loop().sock_accept(listening)
                except ConnectionError:
                    continue
                except OSError as error:
                    log.error("The TLS listener cannot accept: %s", error.strerror)
                    await asyncio.sleep(ACCEPT_AGAIN_S)
                else:
                    self._admit(client)
        finally:
            for handshake in self._handshakes:
                handshake.cancel()

    def _admit(self, client: socket.socket) -> None:
        if len(self._handshakes) >= MAX_HANDSHAKES:  # so that silent clients keep nobody out
            next(iter(self._handshakes)).cancel()
        handshake = asyncio.create_task(self._shake_hands(client))
        self._handshakes[handshake] = client
        handshake.add_done_callback(self._forget)

    def _forget(self, handshake: asyncio.Task[None]) -> None:
        client = self._handshakes.pop(handshake)
        if handshake.cancelled() or handshake.exception():
            client.close()

    async def _shake_hands(self, client: socket.socket) -> None:
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        async with asyncio.timeout(HANDSHAKE_S):
            protocol: Application
            if (proof := self._proofs.handshake) and await _asks_for(proof, client):
                protocol, context = _HangUp, proof
            elif certificate := self._supply.certificate:
                protocol, context = self._application, certificate.context
            else:
                raise ConnectionRefusedError("There is no certificate yet.")
            await asyncio.get_running_loop().connect_accepted_socket(protocol, client, ssl=context)


class _HangUp(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


async def _asks_for(proof: ssl.SSLContext, client: socket.socket) -> bool:
    """Python cannot choose a certificate by ALPN, so rehearse on a copy of the client's hello."""
    while True:
        with suppress(BlockingIOError):
            if not (hello := client.recv(MAX_HELLO_BYTES, socket.MSG_PEEK | socket.MSG_DONTWAIT)):
                return False
            if (verdict := is_challenge(proof, hello)) is not None:
                return verdict
        await asyncio.sleep(PEEK_EVERY_S)


def is_challenge(proof: ssl.SSLContext, hello: bytes) -> bool | None:
    """None while the hello is incomplete."""
    incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
    incoming.write(hello)
    rehearsal = proof.wrap_bio(incoming, outgoing, server_side=True)
    try:
        with suppress(ssl.SSLWantReadError):
            rehearsal.do_handshake()
    except ssl.SSLError:
        return False
    return rehearsal.selected_alpn_protocol() == ALPN_PROTOCOL if outgoing.pending else None
