"""A host's offers to a server that has refused them."""

import asyncio
from unittest.mock import Mock

from conductor import protocol
from conductor.errors import Limited
from conductor.host.uplink import Endpoint, Uplink
from tests.support.waiting import finished

REFUSAL = {"t": "refused", "id": "a", **protocol.error_fields(Limited("full", "It is full."))}


def test_a_refused_offer_is_retried_once_and_ends_up_current(monkeypatch):
    monkeypatch.setattr("conductor.host.uplink.REFUSED_RETRY_S", 0)

    async def offers():
        uplink, retried = Uplink(Endpoint(""), Mock(), Mock()), asyncio.Event()
        uplink._trunk = trunk = Mock()
        uplink.publish("a", {"name": "first"})
        for _connection in range(3):
            await uplink._on_message(REFUSAL)
        trunk.tell.side_effect = lambda *_, **__: retried.set()
        await retried.wait()
        uplink.publish("a", {"name": "second"})
        await uplink._on_message({"t": "published", "id": "a"})
        return [told.kwargs["facts"]["name"] for told in trunk.tell.call_args_list]

    assert finished(offers()) == ["first", "first", "second"]
