"""The home router, over UPnP: finding it, asking its address, and mapping its ports."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from async_upnp_client.aiohttp import AiohttpRequester
from async_upnp_client.client import UpnpService
from async_upnp_client.client_factory import UpnpFactory
from async_upnp_client.exceptions import UpnpActionError
from async_upnp_client.search import SsdpSearchListener
from async_upnp_client.utils import CaseInsensitiveDict, get_local_ip

from conductor.edge.causes import cause_of
from conductor.errors import Unavailable
from conductor.protocol import plain
from conductor.settings import Address, is_address

SEARCH_S = 3
LEASE = timedelta(hours=1)

_GATEWAY = "urn:schemas-upnp-org:device:InternetGatewayDevice:1"  # version 2 answers to it too
_CONNECTIONS = (":WANIPConnection:", ":WANPPPConnection:")
_TAKEN, _ONLY_PERMANENT = 718, 725


class Router:
    def __init__(self, service: UpnpService) -> None:
        self._service = service
        self.host = urlsplit(service.control_url).hostname or ""
        self.local_host = ""  # ours, as it saw us when it last told its own

    @classmethod
    async def find(cls) -> "Router":
        with _as_problem("Cannot use the router"):
            factory = UpnpFactory(AiohttpRequester(), non_strict=True)
            device = await factory.async_create_device(await _search())
            for service in device.all_services:  # it may list a connection that it does not use
                if any(kind in service.service_type for kind in _CONNECTIONS):
                    with suppress(Unavailable):
                        await (router := cls(service)).address()
                        return router
        raise Unavailable("no_router", "The router has no connection to the internet.")

    async def address(self) -> str:
        with _as_problem("The router does not tell its address"):
            told = str((await self._call("GetExternalIPAddress"))["NewExternalIPAddress"])
            self.local_host = get_local_ip(self._service.control_url)
        if not is_address(told) or told == "0.0.0.0":
            raise Unavailable("no_router", "The router has no connection to the internet.")
        return told

    async def map(self, port: int, to: Address) -> None:
        async def add(lease: timedelta) -> None:
            await self._call(
                "AddPortMapping",
                **_entry(port),
                NewInternalClient=to.host,
                NewInternalPort=to.port,
                NewEnabled=True,
                NewPortMappingDescription="Conductor",
                NewLeaseDuration=int(lease.total_seconds()),
            )

        with _as_problem(f"The router did not map port {port}"):
            try:
                await add(LEASE)
            except UpnpActionError as refusal:
                if refusal.error_code != _ONLY_PERMANENT:
                    raise
                await add(timedelta(0))

    async def unmap(self, port: int) -> None:
        with _as_problem(f"The router did not give up port {port}"):
            await self._call("DeletePortMapping", **_entry(port))

    async def _call(self, action: str, **arguments: Any) -> Mapping[str, Any]:
        return await self._service.action(action).async_call(**arguments)


def _entry(port: int) -> dict[str, object]:
    """The library's own profile sends 0.0.0.0 for any host, where the standard has nothing."""
    return {"NewRemoteHost": "", "NewExternalPort": port, "NewProtocol": "TCP"}


async def _search() -> str:
    """Where the first gateway to answer describes itself."""
    locations: asyncio.Queue[str] = asyncio.Queue()

    def on_answer(headers: CaseInsensitiveDict) -> None:
        location = headers.get("location", "")
        with suppress(ValueError):  # one that points at another machine is not followed
            if headers.get("st") == _GATEWAY and urlsplit(location).hostname == headers["_host"]:
                locations.put_nowait(location)

    search = SsdpSearchListener(callback=on_answer, search_target=_GATEWAY, timeout=1)
    await search.async_start()
    try:
        for _ in range(SEARCH_S):
            search.async_search()
            with suppress(TimeoutError):
                return await asyncio.wait_for(locations.get(), 1)
    finally:
        search.async_stop()
    raise Unavailable(
        "no_router",
        "No router answered UPnP. Turn that on there; or, if the port is forwarded or there is "
        "no router, set reach.mode to manual.",
    )


@contextmanager
def _as_problem(what: str) -> Iterator[None]:
    try:
        yield
    except UpnpActionError as refusal:
        cause = f"{plain(refusal.error_desc or 'it refused')} ({refusal.error_code})"
        if refusal.error_code == _TAKEN:
            cause = "it leads elsewhere already. Free it, or set reach.publicPort"
        raise Unavailable("router_failed", f"{what}: {cause}.") from None
    except Unavailable:
        raise
    except Exception as error:  # the library lets through whatever a strange answer causes
        raise Unavailable("router_failed", f"{what}: {cause_of(error)}.") from None
