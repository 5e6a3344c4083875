"""A viewer's WebRTC offer, given to the real aiortc. Nothing is sent to any address in it."""

import asyncio
import gc

import psutil
import pytest
from aioice import ice

from conductor.errors import Invalid
from conductor.settings import IceSettings
from conductor.transport.rtc import Peer
from tests.support.fuzz import Mutator, rounds, trying
from tests.support.waiting import PATIENCE_S, finished

LINES = f"""v=0
o=- 4611731400430051336 2 IN IP4 127.0.0.1
s=-
t=0 0
a=group:BUNDLE 0
a=extmap-allow-mixed
a=msid-semantic: WMS
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 0.0.0.0
a=candidate:1 1 udp 2113937151 127.0.0.1 50001 typ host generation 0 network-cost 999
a=candidate:2 1 udp 2113937151 4f1c9d0e-7b1a.local 50002 typ host generation 0
a=candidate:3 1 udp 1677729535 127.0.0.3 50003 typ srflx raddr 0.0.0.0 rport 0
a=candidate:4 1 tcp 1518280447 ::1 9 typ host tcptype active
a=end-of-candidates
a=ice-ufrag:abcd
a=ice-pwd:{"p" * 24}
a=ice-options:trickle
a=fingerprint:sha-256 {":".join(["AB"] * 32)}
a=setup:actpass
a=mid:0
a=sctp-port:5000
a=max-message-size:262144""".split("\n")
OFFER = "\r\n".join([*LINES, ""])


@pytest.fixture
def lookups(monkeypatch):
    """Each time that a multicast would have gone out. The checks are dropped before the socket."""
    lookups = []

    async def look_up(connection):
        lookups.append(connection)
        raise OSError("no multicast in a test")

    monkeypatch.setattr(ice, "get_host_addresses", lambda **_: ["127.0.0.1"])
    monkeypatch.setattr(ice, "get_or_create_mdns_protocol", look_up)
    monkeypatch.setattr(ice.StunProtocol, "send_stun", lambda *_: None)
    return lookups


def damaged(mutator):
    lines = LINES.copy()
    for _ in range(mutator.choice((1, 1, 2))):
        at = mutator.randrange(len(lines))
        words = lines[at].split(" ")
        words[mutator.randrange(len(words))] = str(mutator.value(1))
        lines[at : at + 1] = mutator.choice(
            [
                [],
                [mutator.choice(LINES), lines[at]],
                [mutator.text(lines[at])],
                [" ".join(words)],
                [lines[at].replace(" ", mutator.choice("\t\xa0"))],
            ]
        )
    return "\r\n".join([*lines, ""])


def is_answered(offer):
    """Or else refused. Either way it leaves no fault, task or socket behind."""

    async def attempt():
        asyncio.get_running_loop().set_exception_handler(lambda _, fault: faults.append(fault))
        peer = Peer([], IceSettings())
        try:
            answer = await peer.answer(offer)
            await asyncio.sleep(0.03)  # a round of checks
        except Invalid as refusal:
            answer = refusal.message
        await peer.close()
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            assert not (await asyncio.wait(others, timeout=PATIENCE_S))[1]
        return answer

    faults, descriptors = [], psutil.Process().num_fds()
    answer = finished(attempt())
    gc.collect(1)
    assert (faults, psutil.Process().num_fds() <= descriptors) == ([], True)
    assert answer.encode().startswith((b"v=0", b"That WebRTC offer cannot be used: "))
    return answer.startswith("v=0")


@rounds(12, 600)
def test_an_offer_is_answered_or_refused(rounds, lookups):
    mutator, answered = Mutator("offers"), 0
    assert is_answered(OFFER)
    for _ in range(rounds):
        with trying(offer := damaged(mutator)):
            answered += is_answered(offer)
            assert not lookups
    assert 0 < answered < rounds


def test_a_local_name_is_not_looked_up_whatever_space_follows_it(lookups):
    assert is_answered(OFFER.replace(".local ", ".local\t"))
    assert not lookups
