"""Requests to addresses that a setting names, kept away from this machine and its network."""

import asyncio
import logging
import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from conductor.errors import Invalid

LOOKUP_AT_START_S = 2

log = logging.getLogger(__name__)

_PRIVATE = [
    ip_network(network)
    for network in (
        *("0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16"),
        *("172.16.0.0/12", "192.168.0.0/16", "224.0.0.0/24"),
        *("::/96", "fc00::/7", "fe80::/10", "fec0::/10", "ff02::/16"),  # ::/96 has :: and ::1
    )
]
_LOCAL_NAT64 = ip_network("64:ff9b:1::/48")
_ENDING_IN_IPV4 = [
    *map(ip_network, ("::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96")),  # mapped, SIIT, NAT64
    _LOCAL_NAT64,
]


def is_private(text: str) -> bool:
    """An IPv6 address that carries an IPv4 one counts as that."""
    address = ip_address(text.partition("%")[0])
    reached: list[IPv4Address | IPv6Address] = [address]
    if isinstance(address, IPv6Address):
        packed = address.packed
        if address in _LOCAL_NAT64 and (packed[8] or not any(packed[13:])):
            return True  # a shorter prefix, so there is no telling where the IPv4 address is
        if any(address in network for network in _ENDING_IN_IPV4):
            reached.append(IPv4Address(packed[12:]))
        reached += filter(None, (address.sixtofour, *(address.teredo or ())))
    return any(each in network for each in reached for network in _PRIVATE)


async def addresses_of(host: str) -> list[str]:
    """Raises OSError if it has none. Any way of writing an address comes back in the usual one."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except UnicodeError as error:
        raise OSError(str(error)) from None
    return list(dict.fromkeys(str(info[4][0]) for info in found))


async def require_public(host: str, setting: str, remedy: str) -> None:
    """At the start, so that a setting which could never work is refused rather than logged."""
    try:
        addresses = await asyncio.wait_for(addresses_of(host), LOOKUP_AT_START_S)
    except OSError:
        log.warning("%s does not resolve for now", setting)
        return
    if private := next(filter(is_private, addresses), None):
        words = f"{setting} points at {private}, a private address. If that is meant, {remedy}."
        raise Invalid("bad_setting", words)
