"""Asking a STUN server which address our packets come from."""

import asyncio
import socket
from contextlib import suppress

from aioice import stun

from conductor.edge.causes import cause_of
from conductor.errors import Unavailable

WAITS_S = (0.5, 1, 2)  # for an answer, after each time that the question is sent


async def public_address(server: str) -> str:
    """`server` is such as stun:HOST:3478. IPv4, since that is what routers map."""
    try:
        return await asyncio.to_thread(_ask, server)
    except (OSError, UnicodeError, OverflowError) as error:
        words = f"Cannot learn the public address from {server}: {cause_of(error)}."
        raise Unavailable("stun_failed", words) from None


def _ask(server: str) -> str:
    host, _, port = server.removeprefix("stun:").partition("?")[0].partition(":")
    question = stun.Message(stun.Method.BINDING, stun.Class.REQUEST)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sock:
        sock.connect((host, int(port or 3478)))
        for wait_s in WAITS_S:
            sock.settimeout(wait_s)
            sock.send(bytes(question))
            with suppress(TimeoutError, ValueError, KeyError):
                answer = stun.parse_message(sock.recv(2048))
                if answer.transaction_id == question.transaction_id:
                    return str(answer.attributes["XOR-MAPPED-ADDRESS"][0])
    raise TimeoutError
