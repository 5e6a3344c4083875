"""A host that cannot give a direct path. e2e/real/test_paths.py has the paths that form."""

import socket

import pytest

from conductor.transport import blobs

OFFER = f"""v=0
o=- 1 2 IN IP4 127.0.0.1
s=-
t=0 0
a=group:BUNDLE 0
m=application 9 UDP/DTLS/SCTP webrtc-datachannel
c=IN IP4 0.0.0.0
a=ice-ufrag:abcd
a=ice-pwd:{"p" * 24}
a=fingerprint:sha-256 {":".join(["AB"] * 32)}
a=setup:actpass
a=mid:0
a=sctp-port:5000
"""


@pytest.fixture
def taken_port():
    """On every address, so that the server has none from which it could send."""
    both = socket.has_dualstack_ipv6()
    with socket.socket(socket.AF_INET6 if both else socket.AF_INET, socket.SOCK_DGRAM) as taken:
        if both:
            taken.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 0)
        taken.bind(("", 0))
        yield taken.getsockname()[1]


def test_with_no_free_port_an_offer_is_refused_and_the_server_goes_on(new_server, taken_port):
    server = new_server(config={"iceServers": [], "ice": {"udpPort": str(taken_port)}}).start()
    session, invite = server.shell(), {"offer": blobs.pack("offer", sdp=OFFER), "role": "view"}
    for _ in range(2):
        refusal = server.api.post(f"/api/sessions/{session}/paste", json=invite).json()["error"]
        assert refusal["message"] == "The host has no address or UDP port free for WebRTC."
    assert server.session(session)["status"] == "running"
