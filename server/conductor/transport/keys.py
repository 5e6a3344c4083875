"""A host's identity: a P-256 key, and the id that pins it. Signatures are in WebCrypto's form."""

import hashlib
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from conductor.errors import Invalid
from conductor.paths import write_private

CURVE = ec.SECP256R1()
ID_CHARS = 32

_ECDSA = ec.ECDSA(hashes.SHA256())


def point(key: ec.EllipticCurvePrivateKey) -> bytes:
    form = serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    return key.public_key().public_bytes(*form)


def host_id(public: bytes) -> str:
    return hashlib.sha256(public).hexdigest()[:ID_CHARS]


def has_signed(public: bytes, message: bytes, signature: bytes) -> bool:
    halves = int.from_bytes(signature[:32]), int.from_bytes(signature[32:])
    try:
        key = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, public)
        key.verify(utils.encode_dss_signature(*halves), message, _ECDSA)
    except (ValueError, InvalidSignature):
        return False
    return True


def kept_in(path: Path, if_removed: str) -> ec.EllipticCurvePrivateKey:
    """Blocks. Reads the key, or makes it if there is none."""
    if not path.exists():
        form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        key = ec.generate_private_key(CURVE)
        write_private(path, key.private_bytes(*form, serialization.NoEncryption()))
    try:
        private = serialization.load_pem_private_key(path.read_bytes(), None)
    except (OSError, ValueError, TypeError):
        private = None
    if not isinstance(private, ec.EllipticCurvePrivateKey):
        words = f"is not a key that can be read. Restore it, or remove it and {if_removed}"
        raise Invalid("data_dir_unusable", f"{path} {words}.")
    return private


class HostKey:
    def __init__(self, private: ec.EllipticCurvePrivateKey | None = None) -> None:
        self._private = private or ec.generate_private_key(CURVE)
        self.public = point(self._private)
        self.id = host_id(self.public)

    @classmethod
    def kept_in(cls, path: Path) -> "HostKey":
        """Blocks. Every published link names this key, so it must last."""
        return cls(kept_in(path, "make new links"))

    def sign(self, message: bytes) -> bytes:
        halves = utils.decode_dss_signature(self._private.sign(message, _ECDSA))
        return b"".join(half.to_bytes(32) for half in halves)
