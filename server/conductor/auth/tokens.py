"""Making, hashing and comparing secrets, and the workbench token itself."""

import hashlib
import hmac
import secrets

from conductor.paths import DataDir, write_private
from conductor.settings import Settings


def new_id() -> str:
    return secrets.token_hex(6)


def new_secret() -> str:
    """192 bits, never beginning with a dash, which would read as a flag."""
    return "c" + secrets.token_urlsafe(24)


def digest(secret: str, key: str = "") -> str:
    """Secrets are looked up by their digest, so the time that takes tells nothing about them."""
    return hmac.new(key.encode(), secret.encode(errors="replace"), hashlib.sha256).hexdigest()


def workbench_token(settings: Settings, data: DataDir) -> str:
    """The configured token, or else the generated one, which lasts across restarts."""
    if settings.workbench_token:
        data.token.unlink(missing_ok=True)
        return settings.workbench_token.get_secret_value()
    if data.token.exists() and (kept := data.token.read_text("utf-8-sig", "replace").strip()):
        return kept
    token = new_secret()
    write_private(data.token, f"{token}\n".encode())
    return token
