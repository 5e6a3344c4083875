"""One order from a certificate authority, through the `acme` library."""

import asyncio
import threading
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from datetime import datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from acme import challenges, client, crypto_util, errors, messages
from josepy import b64, jwa, jwk

from conductor import __version__
from conductor.edge import pem
from conductor.edge.causes import cause_of
from conductor.edge.proofs import Challenge
from conductor.errors import ConductorError, Unavailable
from conductor.paths import write_private
from conductor.protocol import plain
from conductor.settings import AcmeSettings, is_address

REQUEST_S = 30
STEP_S = 120  # for the authority to check the proofs, and again to issue
POLL_S = 1
MAX_DETAIL_CHARS = 500
FOR_ADDRESSES = "shortlived"  # the only profile under which Let's Encrypt certifies one

Solver = Callable[[list[Challenge]], AbstractAsyncContextManager[None]]
T = TypeVar("T")


async def order(settings: AcmeSettings, account: Path, names: list[str], solver: Solver) -> bytes:
    """A new key and its chain, as PEM."""
    authority = urlsplit(settings.ca_directory).hostname
    try:
        acme = await _aside(lambda: _sign_in(settings, account))
        return await _order(acme, settings, names, solver)
    except ConductorError:
        raise
    except messages.Error as refusal:
        words = f"{authority} refused the order: {_detail(refusal)}."
    except errors.IssuanceError as failure:
        words = f"{authority} did not issue the certificate: {_detail(failure.error)}."
    except errors.TimeoutError:
        words = f"{authority} did not finish the order within {STEP_S} s."
    except Exception as error:  # the library lets through whatever a strange answer causes
        words = f"Cannot order from {authority}: {cause_of(error)}."
    raise Unavailable("order_failed", words)


def profile_for(names: list[str], asked: str, offered: Collection[str]) -> str:
    short = any(map(is_address, names)) and FOR_ADDRESSES in offered
    return asked or (FOR_ADDRESSES if short else "")


def _sign_in(settings: AcmeSettings, account: Path) -> client.ClientV2:
    if not account.exists():
        write_private(account, pem.of_key(pem.new_key()))
    key = jwk.JWKEC(key=pem.private_key(pem.read(account), account))
    network = client.ClientNetwork(
        key, alg=jwa.ES256, user_agent=f"conductor/{__version__}", timeout=REQUEST_S
    )
    acme = client.ClientV2(client.ClientV2.get_directory(settings.ca_directory, network), network)
    wanted = messages.NewRegistration.from_data(
        email=settings.email or None, terms_of_service_agreed=True
    )
    try:
        acme.new_account(wanted)
    except errors.ConflictError as known:
        found = messages.RegistrationResource(body=messages.Registration(), uri=known.location)
        if acme.query_registration(found).body.contact != wanted.contact:
            acme.update_registration(found, messages.Registration(contact=wanted.contact))
    return acme


async def _order(
    acme: client.ClientV2, settings: AcmeSettings, names: list[str], solver: Solver
) -> bytes:
    key = pem.of_key(pem.new_key())
    request = crypto_util.make_csr(
        key,
        domains=[name for name in names if not is_address(name)],
        ipaddrs=[ip_address(name) for name in names if is_address(name)],
    )
    profile = profile_for(names, settings.profile, acme.directory.meta.profiles or ())
    opened = await _aside(lambda: acme.new_order(request, profile))
    if unproven := [a for a in opened.authorizations if a.body.status != messages.STATUS_VALID]:
        await _prove(acme, unproven, settings.challenge, solver)
    deadline = datetime.now() + timedelta(seconds=STEP_S)  # noqa: DTZ005 (as the library has it)
    issued = await _aside(lambda: acme.finalize_order(opened, deadline))
    return key + issued.fullchain_pem.encode()


async def _prove(
    acme: client.ClientV2, unproven: list[messages.AuthorizationResource], kind: str, solver: Solver
) -> None:
    assert acme.net.key
    thumbprint = b64.b64encode(acme.net.key.thumbprint()).decode()
    offers = [_offer(authorization, kind) for authorization in unproven]
    tokens = [offer.chall.to_partial_json()["token"] for offer in offers]
    asked = [
        Challenge(authorization.body.identifier.value, token, f"{token}.{thumbprint}")
        for authorization, token in zip(unproven, tokens, strict=True)
    ]
    async with solver(asked), asyncio.timeout(STEP_S):
        ready = challenges.HTTP01Response()  # `{}`, which is the answer to every kind
        await _aside(lambda: [acme.answer_challenge(offer, ready) for offer in offers])
        for authorization in unproven:
            await _await_verdict(acme, authorization, kind)


def _offer(authorization: messages.AuthorizationResource, kind: str) -> messages.ChallengeBody:
    """By its JSON, since the library has no class for tls-alpn-01."""
    offered: dict[str, messages.ChallengeBody] = {
        each.chall.to_partial_json()["type"]: each for each in authorization.body.challenges
    }
    if kind not in offered:
        raise Unavailable(
            "order_failed",
            f"For {authorization.body.identifier.value} the authority offers "
            f"{', '.join(offered)}, but not {kind}. Change tls.acme.challenge.",
        )
    return offered[kind]


async def _await_verdict(
    acme: client.ClientV2, authorization: messages.AuthorizationResource, kind: str
) -> None:
    while True:
        body = (await _aside(lambda: acme.poll(authorization)))[0].body
        if body.status == messages.STATUS_VALID:
            return
        if body.status != messages.STATUS_PENDING:
            causes = [_detail(each.error) for each in body.challenges if each.error is not None]
            cause = "; ".join(causes) or f"the authorization is {body.status.name}"
            raise Unavailable(
                "order_failed", f"{kind} failed for {body.identifier.value}: {cause}."
            )
        await asyncio.sleep(POLL_S)


def _detail(error: messages.Error) -> str:
    return plain(error.detail or error.description or error.typ, MAX_DETAIL_CHARS).rstrip(".")


async def _aside(call: Callable[[], T]) -> T:
    """Like asyncio.to_thread, but a server that stops does not wait for a silent authority."""
    outcome: Future[T] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(call())
            except Exception as error:
                outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(outcome)
