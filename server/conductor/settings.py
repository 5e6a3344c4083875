"""Every setting, in one table. A flag overrides the environment, which overrides the file."""

import difflib
import json
import os
import re
from collections.abc import Iterator, Mapping
from datetime import timedelta
from ipaddress import ip_address
from itertools import takewhile
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self, TypeVar, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from conductor.errors import Invalid
from conductor.json_files import read_json
from conductor.paths import DEFAULT_DATA_DIR, DataDir, absolute

T = TypeVar("T", bound=BaseModel)

_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
MAX_WEBHOOK_URL_BYTES = 2048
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
    seconds = sum(int(n) * _SECONDS[unit] for n, unit in re.findall(r"([0-9]+)(.)", value))
    if seconds > MAX_DURATION.total_seconds():
        raise ValueError(f"must be at most {MAX_DURATION.days}d")
    return timedelta(seconds=seconds)


def _url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("must be an http:// or https:// address")
    return value.rstrip("/")


def _directory(path: Path) -> Path:
    if not os.path.isdir(absolute(path)):  # noqa: PTH112 (Path.is_dir raises for some names)
        raise ValueError(f"names {path}, which is not a directory. Create it, or name another")
    return absolute(path).resolve()


def _token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", token.get_secret_value()):
        raise ValueError("must be printable ASCII without spaces, since it travels in a header")
    return token


AnyPath = Annotated[Path, AfterValidator(absolute)]
Directory = Annotated[Path, AfterValidator(_directory)]
EnvName = Annotated[str, Field(pattern=r"^[A-Za-z_*][A-Za-z0-9_*]*$", max_length=128)]


class Table(BaseModel):
    """A JSON object that people write: camelCase keys, and an unknown key is a mistake."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, str_strip_whitespace=True
    )


class CatalogSettings(Table):
    agents: list[dict[str, Any]] = Field(
        [], description="Agents to add. One with a built-in's `id` replaces it."
    )
    disable_defaults: bool = Field(False, description="Leave out the built-in agents.")


class PathSettings(Table):
    browse: Literal["roots", "any"] = Field(
        "roots", description="`any` lets directory completion leave `allowedRoots`."
    )


class AgentSettings(Table):
    mcp: bool = Field(True, description="Offer `conductor mcp` to the agents that are launched.")
    install_skill: bool = Field(
        True, description="Put the skill in an agent's skills directory at its first launch."
    )
    self_service: bool = Field(
        True,
        description="Let an agent [form a crew](crews.md#agents-that-form-crews) or make a link.",
    )
    inbox_reach: Literal["family", "all"] = Field(
        "family", description="Whom an agent may message: its parent and children, or any session."
    )


class Price(Table):
    engine: str
    model: str = "*"
    input: float = Field(ge=0)
    output: float = Field(ge=0)


class HeadlessSettings(Table):
    max_running: int = Field(32, ge=1, description="How many headless turns may run at once.")
    max_children: int = Field(16, ge=1, description="Children of one agent at work at once.")
    max_depth: int = Field(4, ge=1, description="Children, their children and so on: how deep.")
    max_sessions: int = Field(1000, ge=1, description="Headless sessions, idle ones included.")
    idle_retention: Annotated[timedelta, BeforeValidator(_duration)] = Field(
        "30d", validate_default=True, description="When an idle headless session is stopped."
    )
    prices: list[Price] = Field(
        [], description="For engines that tell [no cost](sessions.md#spend-and-turn-caps)."
    )


def _webhook_url(url: str) -> str:
    if len(url.encode()) > MAX_WEBHOOK_URL_BYTES:
        raise ValueError(f"must be at most {MAX_WEBHOOK_URL_BYTES} bytes")
    _url(url)
    return url


WebhookEvent = Literal[
    "needs_input", "done", "working", "tool_denied", "progress", "artifact", "handoff", "error",
    "exit_nonzero", "tool_use", "file", "attention", "status", "join", "leave", "input", "link",
]  # fmt: skip


class Webhook(Table):
    url: Annotated[str, AfterValidator(_webhook_url)] = Field(repr=False)
    events: list[WebhookEvent] = Field(min_length=1)
    secret: SecretStr = SecretStr("")
    allow_private: bool = False

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def bare_url(self) -> str:
        """Without its user, query and fragment."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def _contact(contact: str) -> str:
    if not re.fullmatch(r"mailto:\S+@\S+|https://\S+", contact):
        raise ValueError("must be a mailto: or https:// address")
    return contact


class PushSettings(Table):
    allow_private: bool = Field(
        False, description="Allow a push service at a private address, or without HTTPS."
    )
    contact: Annotated[str, AfterValidator(_contact)] = Field(
        "mailto:conductor@example.com", description="Whom push services are told to write to."
    )


def _ports(value: object) -> range | None:
    match = re.fullmatch(r"([0-9]{1,5})(?:-([0-9]{1,5}))?", str(value).strip())
    if not match or not 0 < int(match[1]) <= int(match[2] or match[1]) <= 65535:
        raise ValueError("must be a UDP port or a range of them, such as 7877-7896")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _ice_server(value: object) -> object:
    server = {"urls": value} if isinstance(value, str) else value
    if isinstance(server, dict) and isinstance(server.get("urls"), str):
        return server | {"urls": [server["urls"]]}
    return server


def _ice_url(url: str) -> str:
    if not re.fullmatch(r"(stun|turns?):[\w.-]+(:[0-9]{1,5})?(\?transport=(udp|tcp))?", url):
        raise ValueError("must be such as stun:HOST:3478 or turn:HOST:3478")
    return url


IceUrl = Annotated[str, AfterValidator(_ice_url)]
Token = Annotated[SecretStr, AfterValidator(_token)]


class IceServer(Table):
    urls: list[IceUrl] = Field(min_length=1, max_length=8)
    username: str = ""
    credential: SecretStr = SecretStr("")

    @model_validator(mode="after")
    def _has_credentials(self) -> Self:
        if not self.username and any(url.startswith("turn") for url in self.urls):
            raise ValueError('is a TURN server, so it needs a "username" and a "credential"')
        return self


class IceSettings(Table):
    udp_port: Annotated[Any, AfterValidator(_ports)] = Field(
        None, description="A range such as `7877-7896`. Each direct viewer takes one port."
    )
    public_ip: Annotated[str, AfterValidator(lambda ip: str(ip_address(ip)))] | None = Field(
        None, description="An address that forwards those ports to this machine."
    )


class TurnSettings(Table):
    urls: list[IceUrl] = Field([], max_length=8, description="A coturn server's addresses.")
    secret: SecretStr = Field(SecretStr(""), description="Its `static-auth-secret`.")
    ttl: Annotated[timedelta, BeforeValidator(_duration)] = Field(
        "1h", validate_default=True, description="How long the credentials made from it last."
    )

    @model_validator(mode="after")
    def _has_secret(self) -> Self:
        if self.urls and not self.secret:
            raise ValueError('needs a "secret" beside its "urls"')
        return self


class RendezvousSettings(Table):
    enabled: bool = Field(True, description="Whether to publish, once there is a `server`.")
    server: str = Field("", description="The [switchyard](sharing.md#a-switchyard) to publish to.")
    token: Token | None = Field(None, description="One of its `hostTokens`.")
    host_name: str = Field("", description="What it calls this machine. Empty means the host name.")
    relay_only: bool = Field(False, description="Never connect to a viewer directly.")
    insecure: bool = Field(False, description="Allow `http://` to another machine.")


class SwitchyardSettings(Table):
    enabled: bool = Field(False, description="Be a switchyard, and launch nothing.")
    relay: bool = Field(True, description="Carry the terminal where no direct path forms.")
    relay_k_bps: int = Field(0, ge=0, description="KiB/s relayed from one host. 0 is no limit.")
    open_hosts: bool = Field(False, description="Admit hosts that have no token.")
    open_host_sessions: int = Field(4, ge=1, description="Their sessions, for each address.")
    open_host_registrations_per_minute: int = Field(
        6, ge=1, description="Sessions that one address may publish in a minute."
    )
    open_host_relay_k_bps: int = Field(128, ge=0, description="KiB/s relayed from one address.")
    open_host_links: int = Field(32, ge=1, description="The live links that such a host makes.")
    allowed_origins: list[str] = Field(
        ["127.0.0.1:*", "localhost:*"], description="Other Conductors whose pages may join."
    )


class Settings(Table):
    listen: Annotated[Address, BeforeValidator(_address)] = Field(
        "127.0.0.1:8080",
        validate_default=True,
        description="Where to listen. `:8080` is every interface; port 0 takes a free one.",
    )
    public_url: Annotated[str, AfterValidator(_url)] | None = Field(
        None, description="The base of share links, unless it names this machine."
    )
    workbench_token: Token | None = Field(
        None,
        validation_alias=AliasChoices("workbenchToken", "adminToken"),
        description="The owner's token. Without it one is generated and kept in `workbench-token`.",
    )
    data_dir: AnyPath = Field(
        Path(DEFAULT_DATA_DIR), validate_default=True, description="Where all state is kept."
    )
    allowed_roots: list[Directory] = Field(
        [], description="Where sessions may start. Empty means home and the current directory."
    )
    default_cwd: Directory | None = Field(
        None, description="Where a session starts unless told. Unset means the current directory."
    )
    allowed_hosts: list[str] = Field(
        [], description="Host names to answer to, beside addresses, localhost and `publicUrl`."
    )
    allowed_origins: list[str] = Field(
        [], description="Other sites whose pages may write and connect, such as `localhost:*`."
    )
    env_passthrough: list[EnvName] = Field(
        [], description="Further variables that every session inherits. `*` matches anything."
    )
    catalog: CatalogSettings = CatalogSettings.model_validate({})
    catalog_path: AnyPath | None = Field(
        None, description="A file in the form of `catalog`, laid over it."
    )
    file_view: Literal["view", "control", "off"] = Field(
        "view", description="The role that may [read a session's files](files.md#who-may-do-what)."
    )
    file_edit: Literal["control", "off"] = Field(
        "control", description="`off` makes the editor read-only for everyone."
    )
    yolo: bool = Field(False, description="Launch agents without their permission prompts.")
    examples: bool = Field(
        False, description="Add the [example crews](crews.md#examples) at start."
    )
    agents: AgentSettings = AgentSettings.model_validate({})
    headless: HeadlessSettings = HeadlessSettings.model_validate({})
    webhooks: list[Webhook] = Field(
        [], max_length=16, description="Where to [post events](events.md#webhooks)."
    )
    push: PushSettings = PushSettings.model_validate({})
    host_tokens: list[Token] = Field(
        [], description="Tokens that only let a machine [host sessions](sharing.md) here."
    )
    ice_servers: list[Annotated[IceServer, BeforeValidator(_ice_server)]] = Field(
        [],
        max_length=8,
        description="STUN addresses, or objects with `urls`, `username`, `credential`.",
    )
    ice: IceSettings = IceSettings.model_validate({})
    turn: TurnSettings = TurnSettings.model_validate({})
    relay_timeout_ms: int = Field(
        8000, ge=100, description="How long a viewer gives each attempt at a direct path."
    )
    viewer_relay_k_bps: int = Field(
        128, ge=0, description="KiB/s that a switchyard relays from one address's viewers."
    )
    rendezvous: RendezvousSettings = RendezvousSettings.model_validate({})
    switchyard: SwitchyardSettings = SwitchyardSettings.model_validate({})
    paths: PathSettings = PathSettings.model_validate({})
    scrollback_bytes: int = Field(
        6_000_000,
        ge=0,
        le=100_000_000,
        description="Memory for a session's scrollback. The default is about 5,000 rows of 120.",
    )
    max_sessions: int = Field(128, ge=1, description="How many terminals may run at once.")
    max_viewers_per_session: int = Field(
        32, ge=1, description="Connections to one session. Guests never keep the owner out."
    )
    exited_retention: Annotated[timedelta, BeforeValidator(_duration)] = Field(
        "7d",
        validate_default=True,
        description="How long an ended session stays listed.",
    )
    _source: Path | None = None

    @property
    def source(self) -> Path | None:
        """The config file that was read."""
        return self._source


_SHORT_VARIABLES = {
    "_AGENTS_": "_AGENT_",
    "_K_BPS": "_KBPS",
    "_ENABLED": "",
    "_PER_MINUTE": "",
    "SWITCHYARD_ALLOWED_": "SWITCHYARD_",
}


class Setting(NamedTuple):
    key: tuple[str, ...]
    variable: str
    field: FieldInfo


def all_settings(table: type[Table] = Settings, above: tuple[str, ...] = ()) -> Iterator[Setting]:
    for name, field in table.model_fields.items():
        if isinstance(field.default, Table):
            yield from all_settings(type(field.default), (*above, name))
        else:
            path = (*above, name)
            variable = "_".join(("conductor", *path)).upper()
            for usual, short in _SHORT_VARIABLES.items():
                variable = variable.replace(usual, short)
            yield Setting(tuple(map(to_camel, path)), variable, field)


def load(config: Path | None, flags: Mapping[str, Any], environ: Mapping[str, str]) -> Settings:
    """`flags` has dotted keys. With no `config`, the data directory's own file is read."""
    overrides = [
        (setting.key, _from_text(setting, text), setting.variable)
        for setting in all_settings()
        if (text := environ.get(setting.variable, "").strip())
    ]
    overrides += [
        (tuple(key.split(".")), value, "the command line") for key, value in flags.items()
    ]

    config = config or _default_config(flags, environ)
    values = read_json(config) if config else {}
    sources = {}
    for key, value, source in overrides:
        table = values
        for name in key[:-1]:
            table = table.setdefault(name, {})
        if isinstance(table, dict):  # if not, validation is about to say so
            table[key[-1]], sources[key] = value, source
    if "workbenchToken" in values:
        values.pop("adminToken", None)
    loaded = validated(Settings, values, str(config), sources)
    loaded._source = config
    return loaded


def _default_config(flags: Mapping[str, str], environ: Mapping[str, str]) -> Path | None:
    if named := environ.get("CONDUCTOR_CONFIG"):
        return absolute(named)
    data_dir = flags.get("dataDir") or environ.get("CONDUCTOR_DATA_DIR") or DEFAULT_DATA_DIR
    config = DataDir(absolute(data_dir)).config
    return config if os.path.isfile(config) else None  # noqa: PTH113 (Path.is_file may raise)


def _from_text(setting: Setting, text: str) -> object:
    """A list is JSON, or items between commas; directories may have colons between them too."""
    if get_origin(setting.field.annotation) is not list:
        return text
    if not text.startswith("["):
        separators = "[,:]" if setting.field.annotation == list[Directory] else ","
        return [item.strip() for item in re.split(separators, text) if item.strip()]
    try:
        return json.loads(text)
    except ValueError as error:
        raise Invalid("bad_setting", f"{setting.variable} is not valid JSON: {error}.") from None


def validated(
    table: type[T], values: object, source: str, sources: Mapping[Any, str] | None = None
) -> T:
    """Validate, and word every mistake with its place. `sources` names keys set elsewhere."""
    try:
        return table.model_validate(values)
    except ValidationError as error:
        lines = []
        for mistake in error.errors():
            key = tuple(takewhile(lambda part: isinstance(part, str), mistake["loc"]))
            lines.append(f"In {(sources or {}).get(key, source)}: {describe(mistake, table)}")
        raise Invalid("bad_setting", "\n".join(lines)) from None


def describe(mistake: ErrorDetails, table: type[BaseModel] | None = None) -> str:
    """One of pydantic's findings as a sentence. It never repeats the value, which may be secret."""
    place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in mistake["loc"])
    name = f'"{place.lstrip(".")}"' if place else "The value"
    if mistake["type"] == "extra_forbidden":
        return f"{name} is not a known key.{_suggestion(mistake['loc'], table)}"
    if mistake["type"] == "missing":
        return f"{name} is required."
    if mistake["type"] in ("model_type", "model_attributes_type", "dict_type"):
        return f"{name} must be a JSON object."
    words = re.sub(r"^(Value error,|Input|String|List|Dictionary) ", "", mistake["msg"])
    return f"{name} {words.removesuffix('.')}."


def _suggestion(place: tuple[int | str, ...], table: Any) -> str:
    for part in place[:-1]:
        if isinstance(part, int):
            table = next(iter(get_args(table)), None)
            continue
        fields = getattr(table, "model_fields", {}).items()
        table = next((field.annotation for name, field in fields if to_camel(name) == part), None)
    known = [to_camel(name) for name in getattr(table, "model_fields", ())]
    if close := difflib.get_close_matches(str(place[-1]), known, n=1):
        return f' Did you mean "{close[0]}"?'
    return f" The keys are {', '.join(known)}." if known else ""
