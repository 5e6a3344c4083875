"""The server that `conductor session` and `conductor council` talk to, and what it is told."""

import os
from argparse import Namespace
from typing import TYPE_CHECKING, TypeAlias

from conductor.cli.client import Client
from conductor.cli.conclave.caller import UMASK, directory
from conductor.errors import Invalid
from conductor.protocol import Message

if TYPE_CHECKING:
    from conductor.cli.remote import Remote

Destination: TypeAlias = "Client | Remote"


def chosen(options: Namespace) -> Destination:
    """CONDUCTOR_SERVER does not count: it may name the switchyard of `conductor host`."""
    if url := options.server or os.environ.get("CONDUCTOR_API_URL"):
        from conductor.cli.remote import Remote  # urllib is slow to import

        return Remote.at(url, options)
    return Client(options.data_dir, options.token or "")


def path_at(server: Destination, text: str) -> str:
    if isinstance(server, Client) or server.is_this_machine:
        return directory(text)
    if not text.startswith(("/", "~")):
        words = f'"{text}" is a path from here. Give one of the server\'s, from / or ~.'
        raise Invalid("bad_path", words)
    return text


def surroundings(server: Destination) -> Message:
    """The caller's environment holds its keys, so it goes over no network."""
    return {"env": dict(os.environ), "umask": UMASK} if isinstance(server, Client) else {}
