"""A guest who comes through a switchyard, written from docs/sharing.md."""

import hashlib
from itertools import count
from urllib.parse import urlsplit

from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from tests.support.viewer import Viewer
from tests.support.waiting import PATIENCE_S

CURVE = ec.SECP256R1()


class Seal:
    """The viewer's half of the handshake, and its keys."""

    def __init__(self):
        self._own = ec.generate_private_key(CURVE)
        form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
        self.opening = self._own.public_key().public_bytes(*form)

    def agree(self, reply, host_id):
        lasting, fresh, signature = reply[:65], reply[65:130], reply[130:]
        assert hashlib.sha256(lasting).hexdigest()[:32] == host_id
        transcript = b"conductor seal 1" + self.opening + lasting + fresh
        halves = int.from_bytes(signature[:32]), int.from_bytes(signature[32:])
        key = ec.EllipticCurvePublicKey.from_encoded_point
        key(CURVE, lasting).verify(
            utils.encode_dss_signature(*halves), transcript, ec.ECDSA(hashes.SHA256())
        )
        shared = self._own.exchange(ec.ECDH(), key(CURVE, fresh))
        keys = HKDF(hashes.SHA256(), 64, None, transcript).derive(shared)
        self._outward, self._inward = (AESGCM(keys[:32]), count()), (AESGCM(keys[32:]), count())

    def seal(self, frame):
        return self._outward[0].encrypt(next(self._outward[1]).to_bytes(12), frame, None)

    def open(self, frame):
        return self._inward[0].decrypt(next(self._inward[1]).to_bytes(12), frame, None)


class _SealedSocket:
    def __init__(self, carrier, seal):
        self.socket, self.close = carrier.socket, carrier.close
        self.send = lambda frame: carrier.send(seal.seal(frame))
        self.recv = lambda timeout: self._opened(carrier.recv(timeout), seal)

    @staticmethod
    def _opened(frame, seal):
        return frame if frame.startswith(b'\x03{"t":"error"') else seal.open(frame)


def parts(link):
    """Its relay's address, its host's id and its token."""
    url = urlsplit(link)
    address = url.path.rpartition("/")[2]
    return f"ws://{url.netloc}/ws/relay/{address}", address.partition(".")[0], url.fragment


def tag_of(secret):
    return hashlib.sha256(b"conductor link 1" + secret.encode()).hexdigest()[:32]


class Guest(Viewer):
    def __init__(self, link):
        address, self._host_id, self.token = parts(link)
        super().__init__(f"{address}?link={tag_of(self.token)}")
        self.carrier, self.seal = self.socket, Seal()

    def enter(self, path, **hello):
        self.carrier.send(self.seal.opening)
        self.seal.agree(self.carrier.recv(PATIENCE_S), self._host_id)
        self.socket = _SealedSocket(self.carrier, self.seal)
        return self.hello(hello.pop("token", self.token), path=path, **hello)
