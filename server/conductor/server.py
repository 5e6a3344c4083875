"""The server process: its sockets, and uvicorn."""

import asyncio
import errno
import os
import resource
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import NamedTuple

import uvicorn

from conductor import data_dir
from conductor.app import Running, running
from conductor.auth.tokens import workbench_token
from conductor.edge.edge import Edge, without_edge
from conductor.errors import Conflict
from conductor.paths import DESKTOP_MARK, DataDir, listen_unix
from conductor.serving.addresses import Addresses
from conductor.serving.express import ExpressWebSocket
from conductor.serving.guard import OVER_TLS
from conductor.settings import Address, Settings

MAX_MESSAGE_BYTES = 4 * 1024 * 1024  # well over any frame's limit, so that we word the refusal
OPEN_FILES = 8192
SHUTDOWN_S = 5
# Longer than clients and proxies keep an idle connection, so that none sends on one as we close it.
KEEP_ALIVE_S = 125


class Started(NamedTuple):
    addresses: Addresses
    token: str
    running: Running
    shut_down: Callable[[], None]


def bind(address: Address, setting: str = "--listen HOST:PORT") -> socket.socket:
    try:
        family, *_, where = socket.getaddrinfo(*address, type=socket.SOCK_STREAM)[0]
        return socket.create_server(where, family=family)
    except (OSError, UnicodeError) as error:
        cause = {
            errno.EADDRINUSE: f"Port {address.port} is already in use. Stop what uses it, or pick",
            errno.EACCES: f"This user may not use port {address.port}. Pick",
        }.get(
            getattr(error, "errno", 0), f'"{address.host}" is not an address of this machine. Pick'
        )
        raise Conflict(
            "cannot_listen", f"Cannot listen on {address}. {cause} another with {setting}."
        ) from None


def _bind_loopback(data: DataDir) -> socket.socket:
    """The last server's port if it is free, so that open pages and links go on working."""
    with suppress(OSError, ValueError, OverflowError, Conflict):
        return bind(Address("127.0.0.1", int(data.port.read_text())))
    return bind(Address("127.0.0.1", 0))


class _Uvicorn(uvicorn.Server):
    def __init__(self, application: Running, edge: Edge, on_started: Callable[[], None]) -> None:
        super().__init__(
            uvicorn.Config(
                application.app,
                lifespan="off",
                log_config=None,
                log_level="warning",
                access_log=False,
                proxy_headers=False,
                server_header=False,
                ws=ExpressWebSocket,
                ws_max_size=MAX_MESSAGE_BYTES,
                ws_per_message_deflate=False,  # each viewer would pay for it separately
                timeout_keep_alive=KEEP_ALIVE_S,
                timeout_graceful_shutdown=SHUTDOWN_S,
            )
        )
        self._wind_down = application.wind_down
        self._edge = edge
        self._on_started = on_started

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        await self._edge.start(self._over_tls)
        self._on_started()

    def _over_tls(self) -> asyncio.Protocol:
        """uvicorn's HTTP, on a connection that the edge has accepted."""
        protocol: Callable[..., asyncio.Protocol] = self.config.http_protocol_class
        return protocol(self.config, self.server_state, app_state={OVER_TLS: True})

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await self._wind_down()  # first, or every viewer would seem to have left
        await self._edge.close()
        await super().shutdown(sockets)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Unlike uvicorn's own, this does not die of the signal afterwards."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self.handle_exit)
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup has the last word
            signal.signal(signal.SIGHUP, self.handle_exit)
        yield


async def serve(
    settings: Settings, *, on_demand: bool, on_started: Callable[[Started], None]
) -> int:
    """Serve until told to stop, holding the lock. Returns how many sessions run on."""
    data = DataDir(settings.data_dir)
    _allow_open_files()
    if on_demand and DESKTOP_MARK not in os.environ:  # opening the app is asking for a server
        settings = without_edge(settings)

    def shut_down() -> None:
        server.should_exit = True

    with (
        _bind_loopback(data) if on_demand else bind(settings.listen) as tcp,
        bind(settings.tls.address, "tls.listen") if settings.tls.address else nullcontext() as tls,
    ):
        edge = Edge(settings, tls)
        addresses = Addresses(Address(*tcp.getsockname()[:2]), settings.public_url, edge)
        with data_dir.as_problem(data):
            token = workbench_token(settings, data)
            data_dir.jot(data.port, f"{addresses.listening.port}\n".encode())
            local = listen_unix(data.socket)
        try:
            async with running(
                settings, token, addresses, on_demand=on_demand, shut_down=shut_down
            ) as application:
                started = Started(addresses, token, application, shut_down)
                server = _Uvicorn(application, edge, lambda: on_started(started))
                await server.serve([tcp, local])
                return len(application.sessions.at_work)
        finally:
            local.close()
            data.socket.unlink(missing_ok=True)


def _allow_open_files() -> None:
    """macOS starts at 256, and every session and viewer takes one."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
