"""The challenges that this server answers itself: tls-alpn-01 and http-01."""

import asyncio
import hashlib
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from ipaddress import ip_address

from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from conductor.edge import pem
from conductor.edge.proofs import ALPN_PROTOCOL, HTTP_PATH, Challenge, Proofs
from conductor.edge.reach import Reach
from conductor.session.state import now
from conductor.settings import is_address

ACME_IDENTIFIER = x509.ObjectIdentifier("1.3.6.1.5.5.7.1.31")  # RFC 8737
_DER_OF_32_BYTES = b"\x04\x20"


@asynccontextmanager
async def by_handshake(proofs: Proofs, challenges: list[Challenge]) -> AsyncIterator[None]:
    proofs.handshake = await asyncio.to_thread(handshake_for, challenges)
    try:
        yield
    finally:
        proofs.handshake = None


def handshake_for(challenges: list[Challenge]) -> ssl.SSLContext:
    by_name = {_server_name(each.name): _context(each) for each in challenges}

    def choose(connection: ssl.SSLObject, name: str | None, first: ssl.SSLContext) -> None:
        connection.context = by_name.get(name or "", first)

    first = next(iter(by_name.values()))
    first.sni_callback = choose
    return first


def _server_name(name: str) -> str:
    return ip_address(name).reverse_pointer if is_address(name) else name  # RFC 8738


def _context(challenge: Challenge) -> ssl.SSLContext:
    key, digest = pem.new_key(), hashlib.sha256(challenge.key_authorization.encode()).digest()
    itself = x509.Name.from_rfc4514_string("CN=ACME challenge")
    proof = (
        x509.CertificateBuilder(itself, itself, key.public_key(), x509.random_serial_number())
        .not_valid_before(now() - timedelta(days=1))
        .not_valid_after(now() + timedelta(days=1))
        .add_extension(pem.alternative_names(challenge.name), critical=False)
        .add_extension(
            x509.UnrecognizedExtension(ACME_IDENTIFIER, _DER_OF_32_BYTES + digest), critical=True
        )
    )
    return pem.context([proof.sign(key, SHA256())], key, ALPN_PROTOCOL)


@asynccontextmanager
async def by_http(proofs: Proofs, reach: Reach, challenges: list[Challenge]) -> AsyncIterator[None]:
    async with AsyncExitStack() as undo:
        proofs.by_token = {each.token: each.key_authorization for each in challenges}
        undo.callback(proofs.by_token.clear)
        if reach.maps_port_80:
            port = await undo.enter_async_context(_proofs_alone(proofs))
            await undo.enter_async_context(reach.lending(80, port))
        yield


@asynccontextmanager
async def _proofs_alone(proofs: Proofs) -> AsyncIterator[int]:
    """A port for the router's port 80 to lead to, since plain HTTP must not reach the workbench."""

    async def show(request: web.Request) -> web.Response:
        proof = proofs.by_token.get(request.match_info["token"])
        return web.Response(text=proof, status=200 if proof else 404)

    application = web.Application()
    application.router.add_get(HTTP_PATH, show)
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await runner.setup()
    with socket.create_server(("0.0.0.0", 0)) as listening:
        try:
            await web.SockSite(runner, listening).start()
            yield listening.getsockname()[1]
        finally:
            await runner.cleanup()
