"""One POST to a webhook. Imported on first use, since aiohttp is slow to load."""

import socket

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from conductor.hub.outbound import addresses_of, is_private


class _Checked(AbstractResolver):
    """Hands out the addresses that were checked, so that a second lookup cannot differ."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self._addresses
        ]

    async def close(self) -> None:
        pass


async def allowed_addresses(host: str, *, allow_private: bool) -> list[str]:
    addresses = [a for a in await addresses_of(host) if allow_private or not is_private(a)]
    if not addresses:
        raise OSError("it has only private addresses")
    return addresses


async def post(url: str, body: bytes, headers: dict[str, str], *, allow_private: bool) -> int:
    """Returns the status, or raises OSError. It follows no redirect and uses no proxy."""
    try:
        addresses = await allowed_addresses(URL(url).raw_host or "", allow_private=allow_private)
        connector = aiohttp.TCPConnector(resolver=_Checked(addresses))
        async with (
            aiohttp.ClientSession(connector=connector) as client,
            client.post(url, data=body, headers=headers, allow_redirects=False) as response,
        ):
            return response.status
    except aiohttp.ClientConnectorError as error:
        raise error.os_error from None
    except (aiohttp.ClientError, ValueError) as error:
        raise OSError(type(error).__name__) from None  # its text may hold the URL, and so a secret
