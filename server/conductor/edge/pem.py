"""Certificates and keys: reading them as people save them, and making them. These calls block."""

import ssl
import tempfile
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from conductor.edge.supply import Certificate
from conductor.errors import Invalid
from conductor.settings import is_address
from conductor.text import as_saved

PEM = serialization.Encoding.PEM

_WEAKNESSES = {  # by OpenSSL's names
    "EE_KEY_TOO_SMALL": "its key is too short. RSA needs 2,048 bits",
    "CA_KEY_TOO_SMALL": "an issuer's key is too short. RSA needs 2,048 bits",
    "CA_MD_TOO_WEAK": "it is signed with too weak a hash, such as SHA-1",
}


def read(path: Path) -> bytes:
    try:
        if path.exists() and not path.is_file():  # a pipe would never end
            raise Invalid("bad_certificate", f"{path} is not a regular file.")
        return as_saved(path.read_bytes(), "replace").encode()
    except OSError as error:
        raise Invalid("bad_certificate", f"Cannot read {path}: {error.strerror}.") from None


def certificate(
    chain_pem: bytes, key_pem: bytes, chain_from: object, key_from: object
) -> Certificate:
    """The last two say where each came from, for the words of a refusal."""
    try:
        leaf, *issuers = x509.load_pem_x509_certificates(chain_pem)
        names, public = _names(leaf), leaf.public_key()
    except (ValueError, UnsupportedAlgorithm, x509.DuplicateExtension):
        raise Invalid(
            "bad_certificate", f"{chain_from} holds no certificate in PEM form."
        ) from None
    key = private_key(key_pem, key_from)
    if key.public_key() != public:
        raise Invalid(
            "bad_certificate",
            f"The key in {key_from} does not match the first certificate in {chain_from}.",
        )
    if not names:
        raise Invalid(
            "bad_certificate",
            f"The certificate in {chain_from} has no subjectAltName, so no browser would take it.",
        )
    try:
        served = context([leaf, *issuers], key, "http/1.1")
    except OSError as error:
        reason = getattr(error, "reason", None) or error.strerror or ""
        cause = _WEAKNESSES.get(reason, reason)
        raise Invalid("bad_certificate", f"Cannot serve {chain_from}: {cause}.") from None
    return Certificate(names, leaf.not_valid_before_utc, leaf.not_valid_after_utc, served)


def private_key(key_pem: bytes, source: object) -> PrivateKeyTypes:
    try:
        return serialization.load_pem_private_key(key_pem, password=None)
    except TypeError:
        words = f"The key in {source} has a passphrase. Remove it with `openssl pkey`."
    except (ValueError, UnsupportedAlgorithm):
        words = f"{source} holds no private key in PEM form."
    raise Invalid("bad_certificate", words)


def new_key() -> ec.EllipticCurvePrivateKey:
    return ec.generate_private_key(ec.SECP256R1())


def of_key(key: PrivateKeyTypes) -> bytes:
    return key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def alternative_names(*names: str) -> x509.SubjectAlternativeName:
    return x509.SubjectAlternativeName(
        x509.IPAddress(ip_address(name)) if is_address(name) else x509.DNSName(name)
        for name in names
    )


def context(chain: list[x509.Certificate], key: PrivateKeyTypes, protocol: str) -> ssl.SSLContext:
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    made.minimum_version = ssl.TLSVersion.TLSv1_2
    made.set_alpn_protocols([protocol])
    with tempfile.NamedTemporaryFile(buffering=0) as file:  # 0600; ssl loads only from a file
        file.write(of_key(key) + b"".join(each.public_bytes(PEM) for each in chain))
        made.load_cert_chain(file.name)
    return made


def _names(leaf: x509.Certificate) -> tuple[str, ...]:
    try:
        listed = leaf.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except x509.ExtensionNotFound:
        return ()
    hosts = (name for name in listed if isinstance(name, x509.DNSName | x509.IPAddress))
    return tuple(str(host.value).lower() for host in hosts)
