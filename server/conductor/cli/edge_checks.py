"""What `conductor doctor` finds of TLS and reach. It orders nothing, and asks no router."""

from typing import Any

from conductor import server
from conductor.cli.client import Client
from conductor.edge import own
from conductor.errors import ConductorError, Unavailable
from conductor.settings import Settings


def tls(settings: Settings) -> str:
    if (told := _of_server(settings)) and (state := told["tls"]):
        if state["lastError"]:
            kept = " The last certificate stays in use." * state["ready"]
            raise Unavailable("tls", state["lastError"] + kept)
        if not state["ready"]:
            return f"on {state['listen']}, waiting for a certificate"
        names = ", ".join(state["identifiers"])
        return f"on {state['listen']}, for {names}, until {state['notAfter'][:10]}"

    chosen = settings.tls
    assert chosen.address
    server.bind(chosen.address, "tls.listen").close()
    if chosen.cert_file and chosen.key_file:
        return f"{chosen.address} is free; {own.read(chosen.cert_file, chosen.key_file)}"
    if chosen.acme.dns_provider:
        from conductor.edge.dns.providers import provider_of

        provider_of(chosen.acme)
    names = ", ".join(chosen.acme.domains) or "the public address"
    return f"{chosen.address} is free; `conductor serve` proves {names} by {chosen.acme.challenge}"


def reach(settings: Settings) -> str:
    if not (told := _of_server(settings)) or not told["checkedAt"]:
        return f"{settings.reach.mode}, and checked while `conductor serve` runs"
    if told["lastError"]:
        raise Unavailable("reach", told["lastError"])
    mapped = told["mapping"] and "; the router leads port {publicPort} to {to}".format(
        **told["mapping"]
    )
    return f"the public address is {told['address'] or 'not needed'}{mapped or ''}"


def _of_server(settings: Settings) -> Any:
    client = Client(settings.data_dir)
    try:
        return client.describe() and client.request("GET", "/api/reach")
    except ConductorError:  # it is older than this route
        return None
