"""Every setting, in one table."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AliasChoices,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from conductor.landmarks import DEFAULT_DATA_DIR
from conductor.settings.edge import ReachSettings, TlsSettings
from conductor.settings.values import (
    AnyPath,
    BasePath,
    BrokerUrl,
    Contact,
    DatabaseUrl,
    Directory,
    Duration,
    EnvName,
    HostAndPort,
    IceUrl,
    IpAddress,
    Network,
    Ports,
    Table,
    Token,
    Url,
    WebhookUrl,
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
    idle_retention: Duration = Field(
        "30d", validate_default=True, description="When an idle headless session is stopped."
    )
    kept_turns: int = Field(
        5000, ge=1, description="A session's newest turns that stay in its transcript."
    )
    prices: list[Price] = Field(
        [], description="For engines that tell [no cost](sessions.md#spend-and-turn-caps)."
    )


WebhookEvent = Literal[
    "needs_input", "done", "working", "tool_denied", "progress", "artifact", "handoff", "error",
    "exit_nonzero", "tool_use", "file", "attention", "status", "join", "leave", "input", "link",
    "conflict", "conflict_cleared", "council_ended", "plan_ended", "review_ended",
]  # fmt: skip


class Webhook(Table):
    url: WebhookUrl = Field(repr=False)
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


class PushSettings(Table):
    allow_private: bool = Field(
        False, description="Allow a push service at a private address, or without HTTPS."
    )
    contact: Contact = Field(
        "mailto:conductor@example.com", description="Whom push services are told to write to."
    )


def _ice_server(value: object) -> object:
    server = {"urls": value} if isinstance(value, str) else value
    if isinstance(server, dict) and isinstance(server.get("urls"), str):
        return server | {"urls": [server["urls"]]}
    return server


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
    udp_port: Ports = Field(
        None, description="A range such as `7877-7896`. Each direct viewer takes one port."
    )
    public_ip: IpAddress | None = Field(
        None, description="An address that forwards those ports to this machine."
    )


class TurnSettings(Table):
    urls: list[IceUrl] = Field([], max_length=8, description="A coturn server's addresses.")
    secret: SecretStr = Field(SecretStr(""), description="Its `static-auth-secret`.")
    ttl: Duration = Field(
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


class OpenaiSettings(Table):
    default_model: str = Field("claude", description="For a [request](openai.md) that names none.")
    models: list[str] = Field([], description="Further names for `/v1/models` to list.")
    cwd: Directory | None = Field(
        None, description="Where the workbench token's agents work. Unset means `defaultCwd`."
    )
    permission_mode: Literal["acceptEdits", "plan", "auto", "bypassPermissions"] = Field(
        "acceptEdits", description="The mode of those agents."
    )
    new_convo_heuristic: bool = Field(
        False, description="A request with no history always begins a new conversation."
    )
    strict: bool = Field(False, description="Refuse `temperature` and the other hints.")
    max_sessions: int = Field(32, ge=1, description="Conversations that are open at once.")
    idle_timeout: Duration = Field(
        "60m", validate_default=True, description="When an idle conversation is closed."
    )
    rate_limit: int = Field(
        100, ge=0, description="Requests a minute, for each address and key. 0 is no limit."
    )
    cors_origins: list[str] = Field(["*"], description="The sites whose pages may call `/v1`.")
    status_url: WebhookUrl | None = Field(
        None, repr=False, description="Where to post [what the agents do](openai.md#status)."
    )
    status_allow_private: bool = Field(False, description="Allow that to be a private address.")


class LogSettings(Table):
    format: Literal["text", "json"] = Field(
        "text", description="`json` writes [one object a line](operating.md#logs)."
    )
    requests: bool = Field(False, description="Log each request, and each WebSocket as it closes.")


class Settings(Table):
    listen: HostAndPort = Field(
        "127.0.0.1:8080",
        validate_default=True,
        description="Where to listen. `:8080` is every interface; port 0 takes a free one.",
    )
    public_url: Url | None = Field(
        None, description="The base of share links, unless it names this machine."
    )
    base_path: BasePath = Field(
        "", description="The path that a [proxy](deploying.md) puts us under. Unset, `publicUrl`'s."
    )
    trusted_proxies: list[Network] = Field(
        [], description="The addresses or networks whose `X-Forwarded-*` headers are believed."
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
    openai: OpenaiSettings = OpenaiSettings.model_validate({})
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
    tls: TlsSettings = TlsSettings.model_validate({})
    reach: ReachSettings = Field(ReachSettings.model_validate({}), validate_default=True)
    database_url: DatabaseUrl | None = Field(
        None, description="PostgreSQL, for a switchyard's links. Unset means SQLite."
    )
    broker_url: BrokerUrl | None = Field(
        None, description="Redis or Valkey, which joins a switchyard's [replicas](replicas.md)."
    )
    metrics_token: Token | None = Field(
        None, description="A token that only reads [`/metrics`](operating.md#metrics)."
    )
    log: LogSettings = LogSettings.model_validate({})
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
    exited_retention: Duration = Field(
        "7d",
        validate_default=True,
        description="How long an ended session stays listed.",
    )
    usage_retention: Duration = Field(
        "400d", validate_default=True, description="How long the [ledger](usage.md) keeps a turn."
    )
    scratchpad_retention: Duration = Field(
        "400d",
        validate_default=True,
        description="How long a scratchpad keeps a revision that is not among its newest 100.",
    )
    kept_runs: int = Field(500, ge=1, description="Records of runs that have ended.")
    _source: Path | None = None

    @property
    def source(self) -> Path | None:
        """The config file that was read."""
        return self._source

    @field_validator("reach")
    @classmethod
    def _finds_the_address(cls, reach: ReachSettings, info: ValidationInfo) -> ReachSettings:
        if reach.mode == "off" and (tls := info.data.get("tls")) and tls.acme.for_public_address:
            raise ValueError(
                'needs the "mode" auto or manual to find the address that "tls.acme" is to '
                'certify. Or name "tls.acme.domains"'
            )
        return reach
