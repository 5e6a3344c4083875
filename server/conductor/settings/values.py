"""The kinds of value that a setting may have, and what is said of one that does not fit."""

import os
import re
from datetime import timedelta
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
)
from pydantic.alias_generators import to_camel

from conductor.paths import absolute
from conductor.wording import UNIT_SECONDS

MAX_WEBHOOK_URL_BYTES = 2048
BASE_PATH = r"(/[\w~-][\w.~-]*)*/?"
MAX_DURATION = timedelta(days=3650)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def _address(value: object) -> Address:
    match = re.fullmatch(r"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]*)):([0-9]{1,5})", str(value).strip())
    if not match or int(match[3]) > 65535:
        raise ValueError("must be HOST:PORT, such as 127.0.0.1:8080, or :8080 for every interface")
    return Address(match[1] or match[2] or "0.0.0.0", int(match[3]))


def _duration(value: object) -> timedelta:
    if not isinstance(value, str) or not re.fullmatch(r"([0-9]+[dhms])+", value.strip()):
        raise ValueError("must be a duration, such as 90s, 10m, 1h30m or 7d")
    seconds = sum(int(n) * UNIT_SECONDS[unit] for n, unit in re.findall(r"([0-9]+)(.)", value))
    if seconds > MAX_DURATION.total_seconds():
        raise ValueError(f"must be at most {MAX_DURATION.days}d")
    return timedelta(seconds=seconds)


def _url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// address")
    return value.rstrip("/")


def _base_path(value: str) -> str:
    if not re.fullmatch(BASE_PATH, value):
        raise ValueError("must be a path of letters, digits and . _ ~ -, such as /agents")
    return value.rstrip("/")


def _network(value: str) -> str:
    try:
        return str(ip_network(value, strict=False))
    except ValueError:
        raise ValueError("must be an IP address or a network, such as 10.0.0.0/8") from None


def _directory(path: Path) -> Path:
    if not os.path.isdir(absolute(path)):  # noqa: PTH112 (Path.is_dir raises for some names)
        raise ValueError(f"names {path}, which is not a directory. Create it, or name another")
    return absolute(path).resolve()


def _token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError("must be printable ASCII without spaces, since it travels in a header")
    return token


def _service_url(*schemes: str) -> AfterValidator:
    """One that two parsers could read differently might put its password in an error."""

    def check(secret: SecretStr) -> SecretStr:
        scheme, _, rest = secret.get_secret_value().partition("://")
        if scheme not in schemes:
            raise ValueError(f"must begin with {' or '.join(f'{each}://' for each in schemes)}")
        match = re.fullmatch(
            r"([^\s@/?#\[\]]*@)?(\[[0-9a-fA-F:]+\]|[\w.-]*)(:[0-9]{1,5})?([/?][^\s@#]*)?", rest
        )
        if not match or int((match[3] or ":0")[1:]) > 65535:
            raise ValueError(
                f"must be such as {scheme}://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with any of @ / ? # [ ] in the password percent-encoded"
            )
        return secret

    return AfterValidator(check)


def _webhook_url(url: str) -> str:
    if len(url.encode()) > MAX_WEBHOOK_URL_BYTES:
        raise ValueError(f"must be at most {MAX_WEBHOOK_URL_BYTES} bytes")
    _url(url)
    return url


def _contact(contact: str) -> str:
    if not re.fullmatch(r"mailto:\S+@\S+|https://\S+", contact):
        raise ValueError("must be a mailto: or https:// address")
    return contact


def _ports(value: object) -> range | None:
    match = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", str(value).strip())
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]) <= 65535:
        raise ValueError("must be a UDP port or a range of them, such as 7877-7896")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _ice_url(url: str) -> str:
    if not re.fullmatch(r"(stun|turns?):[\w.-]+(:[0-9]{1,5})?(\?transport=(udp|tcp))?", url):
        raise ValueError("must be such as stun:HOST:3478 or turn:HOST:3478")
    return url


AnyPath = Annotated[Path, AfterValidator(absolute)]
BasePath = Annotated[str, AfterValidator(_base_path)]
BrokerUrl = Annotated[SecretStr, _service_url("redis", "rediss", "unix")]
Contact = Annotated[str, AfterValidator(_contact)]
DatabaseUrl = Annotated[SecretStr, _service_url("postgresql", "postgres")]
Directory = Annotated[Path, AfterValidator(_directory)]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
EnvName = Annotated[str, Field(pattern=r"^[A-Za-z_*][A-Za-z0-9_*]*$", max_length=128)]
HostAndPort = Annotated[Address, BeforeValidator(_address)]
IceUrl = Annotated[str, AfterValidator(_ice_url)]
IpAddress = Annotated[str, AfterValidator(lambda ip: str(ip_address(ip)))]
Network = Annotated[str, AfterValidator(_network)]
Ports = Annotated[Any, AfterValidator(_ports)]
Token = Annotated[SecretStr, AfterValidator(_token)]
Url = Annotated[str, AfterValidator(_url)]
WebhookUrl = Annotated[str, AfterValidator(_webhook_url)]


class Table(BaseModel):
    """A JSON object that people write: camelCase keys, and an unknown key is a mistake."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, str_strip_whitespace=True
    )
