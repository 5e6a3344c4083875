"""Certificate files as people save them, and a client's hello as networks deliver it."""

import random
import ssl
from contextlib import suppress

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from conductor.edge import own, pem
from conductor.edge.listener import is_challenge
from conductor.edge.proofs import ALPN_PROTOCOL
from conductor.errors import Invalid
from tests.support.edge.certificates import Authority

AUTHORITY = Authority()
CHAIN, KEY = AUTHORITY.issue("Home.example.net", "192.0.2.1")
LOCKED = pem.new_key().private_bytes(
    pem.PEM, serialization.PrivateFormat.PKCS8, serialization.BestAvailableEncryption(b"secret")
)


@pytest.fixture
def read(tmp_path):
    def read(chain, key):
        (tmp_path / "chain").write_bytes(chain)
        (tmp_path / "key").write_bytes(key)
        return own.read(tmp_path / "chain", tmp_path / "key")

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_one_file_for_both_as_windows_saves_it(read, encoding):
    text = (KEY + b"Bag Attributes\n" + CHAIN + AUTHORITY.root).decode().replace("\n", "\r\n")
    both = text.encode(encoding)
    assert read(both, both).names == ("home.example.net", "192.0.2.1")


@pytest.mark.parametrize(
    ("chain", "key", "words"),
    [
        (KEY, CHAIN, "chain holds no certificate"),
        (CHAIN[:-60], KEY, "chain holds no certificate"),
        (CHAIN, b"", "key holds no private key"),
        (CHAIN, LOCKED, "has a passphrase"),
        (AUTHORITY.root + CHAIN, KEY, "does not match the first certificate"),
        (*AUTHORITY.issue(), "no subjectAltName"),
        (*AUTHORITY.issue("home.example.net", days=-1), "expired on"),
        (*AUTHORITY.issue("a.test", key=rsa.generate_private_key(65537, 1024)), "key is too short"),
    ],
    ids=["swapped", "cut", "empty", "locked", "upside down", "nameless", "expired", "weak"],
)
def test_a_bad_pair_is_refused_with_its_cause(read, chain, key, words):
    with pytest.raises(Invalid, match=words):
        read(chain, key)


def hello_offering(*protocols):
    context, sent = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.MemoryBIO()
    context.set_alpn_protocols(protocols)
    with suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname="home.example.net").do_handshake()
    return sent.read()


def test_only_an_authoritys_whole_hello_gets_the_proof():
    proof = pem.certificate(CHAIN, KEY, "", "").context
    proof.set_alpn_protocols([ALPN_PROTOCOL])
    hello, chance = hello_offering(ALPN_PROTOCOL), random.Random(1)
    assert is_challenge(proof, hello) is True
    assert is_challenge(proof, hello_offering("h2", "http/1.1")) is False
    assert is_challenge(proof, hello_offering()) is False
    for _ in range(100):
        assert is_challenge(proof, hello[: chance.randrange(1, len(hello))]) is None
        assert not is_challenge(proof, chance.randbytes(200))
