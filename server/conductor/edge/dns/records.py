"""Publishing an order's records, for as long as the authority needs them."""

import asyncio
import base64
import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import dns.asyncresolver
from dns.exception import DNSException

from conductor.edge.dns.providers import Provider, Record, provider_of
from conductor.edge.proofs import Challenge
from conductor.errors import ConductorError
from conductor.settings import AcmeSettings

POLL_S = 2
MAX_ALIASES = 8

log = logging.getLogger(__name__)


@asynccontextmanager
async def by_dns(settings: AcmeSettings, challenges: list[Challenge]) -> AsyncIterator[None]:
    provider = await asyncio.to_thread(provider_of, settings)
    resolver = await asyncio.to_thread(_resolver, settings.dns_resolvers)
    async with AsyncExitStack() as undo:
        records = [await _record(challenge, resolver) for challenge in challenges]
        for record in records:
            await provider.present(record)
            undo.push_async_callback(_clean_up, provider, record)
        try:
            async with asyncio.timeout(provider.propagation_s):
                for record in records:
                    while not await _shows(record, resolver):
                        await asyncio.sleep(POLL_S)
        except TimeoutError:  # the authority may see what this network hides
            log.warning("%s does not show from here. Going on with the order", record.fqdn)
        yield


def _resolver(addresses: list[str]) -> dns.asyncresolver.Resolver:
    if not addresses:
        with suppress(DNSException):
            return dns.asyncresolver.Resolver()
    resolver = dns.asyncresolver.Resolver(configure=False)
    resolver.nameservers = addresses
    return resolver


async def _record(challenge: Challenge, resolver: dns.asyncresolver.Resolver) -> Record:
    """An alias leads to another zone, which is then the only one that a provider must edit."""
    fqdn = f"_acme-challenge.{challenge.name}."
    with suppress(DNSException):
        for _ in range(MAX_ALIASES):
            fqdn = str((await resolver.resolve(fqdn, "CNAME"))[0].target)
    digest = hashlib.sha256(challenge.key_authorization.encode()).digest()
    return Record(fqdn, base64.urlsafe_b64encode(digest).decode().rstrip("="), challenge)


async def _shows(record: Record, resolver: dns.asyncresolver.Resolver) -> bool:
    """Asks each of the zone's own servers, since a cache would go on saying no."""
    try:
        zone = await dns.asyncresolver.zone_for_name(record.fqdn, resolver=resolver)
        for server in await resolver.resolve(zone, "NS"):
            addresses = [str(each) for each in await resolver.resolve(server.target, "A")]
            held = await _resolver(addresses).resolve(record.fqdn, "TXT")
            if not any(record.value.encode() in each.strings for each in held):
                return False
    except DNSException:
        return False
    return True


async def _clean_up(provider: Provider, record: Record) -> None:
    try:
        await provider.clean_up(record)
    except ConductorError as problem:
        log.warning("The TXT record %s is left behind. %s", record.fqdn, problem.message)
