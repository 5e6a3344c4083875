"""The settings of the TLS listener, and of how the internet gets to it."""

import json
import re
from contextlib import suppress
from datetime import timedelta
from ipaddress import ip_address
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from conductor.settings.values import Address, AnyPath, Duration, HostAndPort, IpAddress, Table, Url

LETS_ENCRYPT = "https://acme-v02.api.letsencrypt.org/directory"
USUAL_TLS_ADDRESS = Address("0.0.0.0", 8443)


def is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _identifier(name: str) -> str:
    if is_address(name):
        return str(ip_address(name))
    with suppress(UnicodeError):
        name = name.lower().removesuffix(".").encode("idna").decode()
        if re.fullmatch(r"(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*", name):
            return name
    raise ValueError("must be a name such as home.example.net, with no scheme, port or path")


def _email(email: str) -> str:
    if not re.fullmatch(r"([^\s@,]+@[^\s@,]+)?", email):
        raise ValueError("must be one email address")
    return email


def _variables(value: object) -> object:
    """In a variable they are JSON, or NAME=value between commas."""
    if not isinstance(value, str):
        return value
    try:
        if value.startswith("{"):
            return json.loads(value)
        return dict(pair.strip().split("=", 1) for pair in value.split(",") if pair.strip())
    except ValueError:
        raise ValueError("must be a JSON object, or NAME=value between commas") from None


def _stun_server(server: str) -> str:
    match = re.fullmatch(r"(?:stun:)?([\w.-]+)(?::([0-9]{1,5}))?", server)
    if not match or not 0 < int(match[2] or 3478) <= 65535:
        raise ValueError("must be such as stun:HOST:3478")
    return f"stun:{match[1]}:{match[2] or 3478}"


def _interval(interval: timedelta) -> timedelta:
    if not timedelta(seconds=1) <= interval <= timedelta(minutes=30):
        raise ValueError("must be between 1s and 30m")
    return interval


class ReachSettings(Table):
    mode: Literal["off", "manual", "auto"] = Field(
        "off", description="`manual` finds the [public address](tls.md#reach); `auto` maps it too."
    )
    public_port: int = Field(
        443, ge=1, le=65535, description="The port at which the internet meets the TLS listener."
    )
    public_port_80: bool = Field(False, description="In `auto`, map port 80 during `http-01`.")
    stun_server: Annotated[str, AfterValidator(_stun_server)] | None = Field(
        None, description="Whom to ask for the address. Unset means the first in `iceServers`."
    )
    interval: Annotated[Duration, AfterValidator(_interval)] = Field(
        "5m", validate_default=True, description="How often the address and mapping are checked."
    )


class AcmeSettings(Table):
    enabled: bool = Field(
        False, description="[Order certificates](tls.md#acme). Any key below implies it."
    )
    email: Annotated[str, AfterValidator(_email)] = Field(
        "", description="Whom the certificate authority may write to."
    )
    domains: list[Annotated[str, AfterValidator(_identifier)]] = Field(
        [], max_length=100, description="The names to certify. Empty means the public address."
    )
    challenge: Literal["tls-alpn-01", "http-01", "dns-01"] = Field(
        "tls-alpn-01", description="How they are proven: this, `http-01` or `dns-01`."
    )
    dns_provider: Literal["cloudflare", "exec", "httpreq"] | None = Field(
        None, description="`cloudflare`, `exec` or `httpreq`, for `dns-01`."
    )
    dns_env: Annotated[dict[str, SecretStr], BeforeValidator(_variables)] = Field(
        {}, description="The [provider's variables](tls.md#dns-providers)."
    )
    dns_resolvers: list[IpAddress] = Field(
        [], description="Where to look up a zone's name servers. Empty means the system's."
    )
    ca_directory: Url = Field(LETS_ENCRYPT, description="The certificate authority.")
    profile: str = Field("", description="Empty means its default, or `shortlived` for addresses.")

    @property
    def for_public_address(self) -> bool:
        return self.enabled and not self.domains

    @model_validator(mode="before")
    @classmethod
    def _implied(cls, given: Any) -> Any:
        if isinstance(given, bool):
            return {"enabled": given}
        return {"enabled": True} | given if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _can_be_proven(self) -> Self:
        if not self.enabled:
            return self
        if self.challenge != "dns-01":
            if self.dns_provider or any(name.startswith("*") for name in self.domains):
                raise ValueError('needs the "challenge" dns-01 for a wildcard or a "dnsProvider"')
        elif not self.dns_provider:
            raise ValueError('needs a "dnsProvider" for dns-01: cloudflare, exec or httpreq')
        elif not self.domains or any(map(is_address, self.domains)):
            raise ValueError('needs names in "domains" for dns-01, which cannot prove an address')
        return self


class TlsSettings(Table):
    listen: HostAndPort | None = Field(
        None, description="Where to [serve HTTPS](tls.md). Unset means `:8443`, if at all."
    )
    cert_file: AnyPath | None = Field(None, description="Your own certificate and chain, as PEM.")
    key_file: AnyPath | None = Field(None, description="Its key. Both are read again on a change.")
    acme: AcmeSettings = AcmeSettings.model_validate(False)

    @property
    def address(self) -> Address | None:
        """Where the TLS listener belongs, if there is to be one."""
        return (self.listen or USUAL_TLS_ADDRESS) if self.cert_file or self.acme.enabled else None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError('needs both "certFile" and "keyFile", which may be the same file')
        if self.cert_file and self.acme.enabled:
            raise ValueError('takes either "certFile" or "acme", not both')
        if self.listen and not self.address:
            raise ValueError('needs "certFile" and "keyFile", or "acme", beside its "listen"')
        return self
