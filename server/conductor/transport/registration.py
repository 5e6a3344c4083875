"""How a host's connection begins, from both ends, and what a host tells of a session."""

import hashlib
import secrets
from datetime import UTC, datetime
from typing import Annotated, Literal, NamedTuple, TypeVar

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from conductor import protocol
from conductor.errors import Forbidden, Invalid, Unauthorized
from conductor.protocol import Message, plain
from conductor.settings import describe
from conductor.transport.channel import Channel, expect
from conductor.transport.keys import HostKey, has_signed, host_id

LABEL = b"conductor host 1"
LINK_LABEL = b"conductor link 1"
STEP_TIMEOUT_S = 10
MAX_LINKS = 200  # that a switchyard remembers of one publication

Words = Annotated[str, AfterValidator(plain)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Moment = Annotated[
    AwareDatetime, Field(gt=datetime(1970, 1, 1, tzinfo=UTC), lt=datetime(9000, 1, 1, tzinfo=UTC))
]
T = TypeVar("T", bound="Told")


class Told(BaseModel):
    """Part of a message. A field that is not known may be a newer release's, so it is ignored."""

    model_config = ConfigDict(alias_generator=to_camel, populate_by_name=True)

    @classmethod
    def read(cls: type[T], fields: object) -> T:
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise Invalid("bad_frame", describe(error.errors()[0])) from None

    def fields(self) -> Message:
        return self.model_dump(mode="json", by_alias=True)


class Listing(Told):
    """All that a switchyard learns of a session or a run."""

    name: Words
    kind: Literal["session", "run"] = "session"
    agent_id: Annotated[str, Field(pattern=r"^[a-z0-9-]{0,32}$")] = ""
    agent_name: Words = ""
    folder: Words = ""
    status: Literal["running", "exited", "stopped", "lost"] = "running"
    state: Literal["idle", "working", "needs_input", "done", "error"] = "idle"


class LinkNotice(Told):
    """All that a switchyard learns of a link."""

    tag: Annotated[str, Field(pattern=r"^[0-9a-f]{32}$")]
    expires_at: Moment | None = None
    revoked: bool = False

    @classmethod
    def of(cls, secret: str, expires_at: datetime | None, *, revoked: bool = False) -> "LinkNotice":
        """The tag names the link, and opens nothing."""
        tag = hashlib.sha256(LINK_LABEL + secret.encode()).hexdigest()[:32]
        return cls(tag=tag, expires_at=expires_at, revoked=revoked)

    @property
    def refusal(self) -> Forbidden | None:
        if self.revoked:
            return link_revoked()
        return link_expired() if self.expires_at and self.expires_at <= datetime.now(UTC) else None


def link_revoked() -> Forbidden:
    return Forbidden("link_revoked", "This link was revoked. Ask for a new one.")


def link_expired() -> Forbidden:
    return Forbidden("link_expired", "This link has expired. Ask for a new one.")


class Terms(Told):
    """What the server is, and what it allows this host."""

    switchyard: bool
    relay: bool = True
    max_sessions: int | None = None
    max_links: int | None = None
    keeps_links: bool = False  # it wants a notice of each


class Registration(NamedTuple):
    host_id: str
    token: str
    machine: str
    relay_only: bool


def publication_id(target_id: str) -> str:
    """A run's own id holds its crew's name."""
    return hashlib.sha256(target_id.encode()).hexdigest()[:8]


def published_address(key: HostKey, target_id: str) -> str:
    """What follows /join/ in a link. It pins the host's key."""
    return f"{key.id}.{publication_id(target_id)}"


async def challenge(channel: Channel) -> Registration:
    """The host proves that it has its key, so that no other can take its links' visitors."""
    nonce = secrets.token_hex(16)
    await channel.send(protocol.control("challenge", nonce=nonce))
    message = await expect(channel, "register", STEP_TIMEOUT_S)
    if message.get("protocol") != protocol.VERSION:
        raise Invalid("bad_protocol", f"This server speaks protocol {protocol.VERSION}.")
    try:
        public, signature = (bytes.fromhex(protocol.text(message, k)) for k in ("key", "signature"))
    except ValueError:
        raise Invalid("bad_frame", '"key" and "signature" must be hexadecimal.') from None
    if not has_signed(public, LABEL + nonce.encode(), signature):
        raise Unauthorized("bad_signature", "The signature is not this key's.")
    token, machine = protocol.text(message, "token"), plain(protocol.text(message, "machine"))
    return Registration(host_id(public), token, machine, message.get("relayOnly") is True)


async def register(channel: Channel, key: HostKey, registration: Registration) -> Terms:
    nonce = protocol.text(await expect(channel, "challenge", STEP_TIMEOUT_S), "nonce")
    await channel.send(
        protocol.control(
            "register",
            protocol=protocol.VERSION,
            key=key.public.hex(),
            signature=key.sign(LABEL + nonce.encode(errors="replace")).hex(),
            token=registration.token,
            machine=registration.machine,
            relayOnly=registration.relay_only,
        )
    )
    return Terms.read(await expect(channel, "registered", STEP_TIMEOUT_S))
