"""Windows' address and the distribution's are two on loopback."""

import socket
from contextlib import ExitStack, closing

import pytest

from conductor.errors import Conflict
from conductor_desktop.windows import forwarder
from conductor_desktop.windows.forwarder import Forwarder
from tests.support.waiting import PATIENCE_S

OUTSIDE, INSIDE = "127.0.0.2", "127.0.0.3"


@pytest.fixture
def udp():
    with ExitStack() as opened:

        def udp(address="127.0.0.1", port=0):
            sock = opened.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            sock.settimeout(PATIENCE_S)
            sock.bind((address, port))
            return sock

        yield udp


def port_of(sock):
    return sock.getsockname()[1]


def knock(peer, server, data=b"?"):
    """Where the server thinks that it came from."""
    peer.sendto(data, (OUTSIDE, port_of(server)))
    received, sender = server.recvfrom(65535)
    assert received == data
    return sender


def test_each_peer_gets_its_own_answers_from_the_port_that_it_called(udp):
    servers, peers = [udp(INSIDE), udp(INSIDE)], [udp(), udp()]
    with closing(Forwarder(OUTSIDE, INSIDE, map(port_of, servers))):
        pairs = [(peer, server) for peer in peers for server in servers]
        senders = [knock(peer, server, bytes(60_000)) for peer, server in pairs]
        assert [knock(*pair) for pair in pairs] == senders
        for (peer, server), sender in zip(pairs, senders, strict=True):
            udp().sendto(b"from a stranger", sender)
            server.sendto(answer := b"%d" % port_of(peer), sender)
            assert peer.recvfrom(99) == (answer, (OUTSIDE, port_of(server)))
    udp(OUTSIDE, port_of(servers[0]))  # it is free again


def test_a_crowd_displaces_the_longest_silent(udp, monkeypatch):
    monkeypatch.setattr(forwarder, "MAX_FLOWS", 2)
    server, talker, silent = udp(INSIDE), udp(), udp()
    with closing(Forwarder(OUTSIDE, INSIDE, [port_of(server)])):
        kept, dropped = knock(talker, server), knock(silent, server)
        for _ in range(3):
            assert knock(talker, server) == kept
            knock(udp(), server)
        udp(*dropped)  # it is free again


def test_a_port_in_use_is_named_and_the_others_are_let_go(udp):
    free, taken = port_of(udp(INSIDE)), port_of(udp(OUTSIDE))
    with pytest.raises(Conflict, match=f"UDP port {taken} of {OUTSIDE}"):
        Forwarder(OUTSIDE, INSIDE, [free, taken])
    udp(OUTSIDE, free)
