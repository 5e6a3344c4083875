"""The host's side of a channel that a relay can neither read nor alter (docs/sharing.md).

The viewer sends a fresh public key. The host answers with its lasting key, a fresh one, and its
signature over both fresh ones. Each direction then has its own AES-GCM key, and its nonce is the
number of frames before, so a frame that is changed, repeated, dropped or moved does not open.
"""

from itertools import count

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from conductor import protocol
from conductor.errors import Invalid
from conductor.transport.channel import Channel, Disconnected, first_frame
from conductor.transport.keys import CURVE, HostKey, point

LABEL = b"conductor seal 1"


class Sealed:
    def __init__(self, channel: Channel, opening_key: bytes, sealing_key: bytes) -> None:
        self._channel = channel
        self._opener, self._opened = AESGCM(opening_key), count()
        self._sealer, self._sealed = AESGCM(sealing_key), count()
        self._broken = False

    async def receive(self) -> bytes:
        if not self._broken:
            frame = await self._channel.receive()
            try:
                return self._opener.decrypt(next(self._opened).to_bytes(12), frame, None)
            except InvalidTag:
                self._broken = True
        raise Disconnected

    async def send(self, frame: bytes) -> None:
        await self._channel.send(self._sealer.encrypt(next(self._sealed).to_bytes(12), frame, None))


async def accept(channel: Channel, key: HostKey) -> Sealed:
    theirs = await first_frame(channel, "key", protocol.HELLO_TIMEOUT_S)
    fresh = ec.generate_private_key(CURVE)
    try:
        shared = fresh.exchange(
            ec.ECDH(), ec.EllipticCurvePublicKey.from_encoded_point(CURVE, theirs)
        )
    except ValueError:
        raise Invalid("bad_frame", "A sealed connection begins with a P-256 public key.") from None
    transcript = LABEL + theirs + key.public + point(fresh)
    await channel.send(key.public + point(fresh) + key.sign(transcript))
    keys = HKDF(hashes.SHA256(), 64, salt=None, info=transcript).derive(shared)
    return Sealed(channel, keys[:32], keys[32:])
