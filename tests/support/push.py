"""A push service on loopback, and the browsers behind it. It shares no code with the sender."""

import base64
import json
import os
import queue
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from conductor.transport.keys import CURVE, has_signed, point
from tests.support.waiting import PATIENCE_S

PRIVATE_PUSH = {"push": {"allowPrivate": True}}


def encoded(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def decoded(text):
    return base64.urlsafe_b64decode(text + "==")


class Mailbox:
    """One subscription. It answers with each of `statuses`, and then with 201."""

    def __init__(self, origin, path):
        self._origin = origin
        self._key, self._auth = ec.generate_private_key(CURVE), os.urandom(16)
        keys = {"p256dh": encoded(point(self._key)), "auth": encoded(self._auth)}
        self.subscription = {"endpoint": origin + path, "keys": keys}
        self.server_key = None
        self.statuses = []
        self.requests = queue.Queue()

    def take(self):
        """The next message, once its signature has been checked."""
        self.headers, body = self.requests.get(timeout=PATIENCE_S)
        self._verify(self.headers["Authorization"])
        assert self.headers["Content-Encoding"] == "aes128gcm"
        assert len(body) <= 4096
        return json.loads(self._decrypt(body))

    def _verify(self, authorization):
        """RFC 8292."""
        token, key = authorization.removeprefix("vapid t=").split(",k=")
        assert key == self.server_key
        signed, _, signature = token.rpartition(".")
        assert has_signed(decoded(key), signed.encode(), decoded(signature))
        claims = json.loads(decoded(signed.partition(".")[2]))
        assert claims["aud"] == self._origin
        self.contact = claims["sub"]
        assert self.contact.startswith("mailto:")
        assert 0 < claims["exp"] - time.time() < 24 * 3600

    def _decrypt(self, body):
        """RFC 8291."""
        salt, sender, sealed = body[:16], body[21:86], body[86:]
        theirs = ec.EllipticCurvePublicKey.from_encoded_point(CURVE, sender)
        info = b"WebPush: info\0" + point(self._key) + sender
        secret = HKDF(SHA256(), 32, self._auth, info).derive(self._key.exchange(ec.ECDH(), theirs))
        key = HKDF(SHA256(), 16, salt, b"Content-Encoding: aes128gcm\0").derive(secret)
        nonce = HKDF(SHA256(), 12, salt, b"Content-Encoding: nonce\0").derive(secret)
        return AESGCM(key).decrypt(nonce, sealed, None).rstrip(b"\0").removesuffix(b"\2")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mailbox = self.server.mailboxes[self.path]
        body = self.rfile.read(int(self.headers["Content-Length"]))
        status = mailbox.statuses.pop(0) if mailbox.statuses else 201
        mailbox.requests.put((self.headers, body))
        self.send_response(status)
        self.send_header("Location", self.path)
        self.end_headers()

    def log_message(self, *_):
        pass


class PushService(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mailboxes = {}
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def mailbox(self):
        path = f"/secret-{len(self.mailboxes)}"
        self.mailboxes[path] = Mailbox(f"http://127.0.0.1:{self.server_port}", path)
        return self.mailboxes[path]
