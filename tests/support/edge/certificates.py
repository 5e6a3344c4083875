"""A certificate authority of the test's own, and a look at what a listener serves."""

import socket
import ssl
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives.hashes import SHA256

from conductor.edge import pem
from tests.support.waiting import PATIENCE_S

ROOT = x509.Name.from_rfc4514_string("CN=Test root")


class Authority:
    def __init__(self):
        self._key = pem.new_key()
        root = self._draft(ROOT, self._key, 90).add_extension(x509.BasicConstraints(True, 0), True)
        self.root = self._signed(root)

    def issue(self, *names, days=30, key=None):
        """A certificate and its key, as PEM."""
        key = key or pem.new_key()
        draft = self._draft(x509.Name.from_rfc4514_string("CN=Test server"), key, days)
        if names:
            draft = draft.add_extension(pem.alternative_names(*names), False)
        return self._signed(draft), pem.of_key(key)

    def write(self, folder, *names, days=30):
        """Returns the `tls` setting for the files."""
        files = {"certFile": folder / "chain.pem", "keyFile": folder / "server-key.txt"}
        for file, content in zip(files.values(), self.issue(*names, days=days), strict=True):
            file.write_bytes(content)
        return {"listen": "127.0.0.1:0"} | {key: str(file) for key, file in files.items()}

    def _draft(self, subject, key, days):
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder(ROOT, subject, key.public_key(), x509.random_serial_number())
            .not_valid_before(now - timedelta(days=10))
            .not_valid_after(now + timedelta(days=days))
        )

    def _signed(self, draft):
        return draft.sign(self._key, SHA256()).public_bytes(pem.PEM)


def trusting(root):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(cadata=root.decode())
    return context


def served(context, address, name=None):
    """The certificate at an address, verified for the name."""
    with (
        socket.create_connection(address, PATIENCE_S) as plain,
        context.wrap_socket(plain, server_hostname=name or address[0]) as secured,
    ):
        return secured.getpeercert()
