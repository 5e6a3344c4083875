"""Which servers a token or a terminal may be sent to. Standard library only."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from conductor.errors import Invalid

# OpenSSL's codes for a chain that is self-signed, or whose issuer it does not have.
_UNKNOWN_AUTHORITY = range(18, 22)


def is_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def in_the_clear(url: str) -> bool:
    return urlsplit(url).scheme in ("http", "ws") and not is_this_machine(url)


def checked(url: str, *, insecure: bool, name: str = "--server", switch: str = "--insecure") -> str:
    """As an http:// or https:// address with no slash at its end."""
    try:
        parts = urlsplit(url.strip())
        sound = (
            parts.scheme in ("http", "https", "ws", "wss") and parts.hostname and parts.port != 0
        )
    except ValueError:
        sound = False
    if not sound:
        raise Invalid("usage", f"{name} must be an http:// or https:// address.")
    if in_the_clear(parts.geturl()) and not insecure:
        raise Invalid(
            "insecure",
            f"What is sent to {parts.hostname}, the token too, would travel in the clear. "
            f"Use https://, or add {switch}.",
        )
    return f"{parts.scheme.replace('ws', 'http')}://{parts.netloc}{parts.path}".rstrip("/")


def advice(error: object) -> str:
    """What to add to the words of a connection that failed, if there is a known remedy."""
    if getattr(error, "verify_code", None) not in _UNKNOWN_AUTHORITY:
        return ""
    return " To trust an authority of your own, name its root certificate in SSL_CERT_FILE."


def invite(link_url: str) -> str | None:
    """The same link, for a guest's own Conductor to open. That refuses one in the clear."""
    if in_the_clear(link_url):
        return None
    parts = urlsplit(link_url)
    query = "?http=1" if parts.scheme == "http" else ""
    return f"conductor://{parts.netloc}{parts.path}{query}#{parts.fragment}"
