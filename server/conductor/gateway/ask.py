"""One request, checked, and put in the terms of conversations and engines."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from conductor.agents import engines
from conductor.agents.engines.options import Options, changed
from conductor.errors import Forbidden, Invalid
from conductor.gateway.errors import BadParameter, unsupported
from conductor.gateway.history import Chat, fingerprints
from conductor.gateway.keys import ApiKey
from conductor.gateway.models import Route, route
from conductor.gateway.request import ChatRequest
from conductor.protocol import plain
from conductor.settings import OpenaiSettings

MAX_SESSION_KEY_CHARS = 256

# What a session key came from, which is how much it tells: one chat, one person, or nothing.
Source = Literal["header", "user", "prompt"]

_BELOW_LOW = ("none", "minimal")  # efforts that Claude Code would take for a slip of the pen


@dataclass(frozen=True)
class Ask:
    key: ApiKey
    request: ChatRequest
    chat: Chat
    route: Route
    source: Source
    session_key: str
    reset: bool
    options: Options  # for its turn alone
    ignored: list[str]

    @classmethod
    def of(
        cls, key: ApiKey, request: ChatRequest, headers: Mapping[str, str], settings: OpenaiSettings
    ) -> "Ask":
        chat, way = request.chat(), route(request.model or settings.default_model)
        require_allowed(key, way)
        options, ignored = _options(request, way), request.hints
        if request.reasoning_effort and "effort" not in options:
            ignored.append("reasoning_effort")
        if ignored and settings.strict:
            raise unsupported(ignored[0], f'{way.engine} has no "{ignored[0]}" (openai.strict).')
        source, session_key = _session_key(headers.get("x-session-id", ""), request.user, way, chat)
        return cls(key, request, chat, way, source, session_key, _resets(headers), options, ignored)

    @cached_property
    def history(self) -> list[str]:
        return fingerprints(self.chat.history)

    @cached_property
    def digest(self) -> str:
        """The same for a request that is sent again."""
        asked = ascii((self.route.name, self.chat, self.options, self.request.wants_json))
        return hashlib.sha256(asked.encode()).hexdigest()


def may_use(key: ApiKey, way: Route) -> bool:
    engine = engines.load(way.engine)
    return key.mode in engine.modes and (engine.confines or not key.is_confining)


def require_allowed(key: ApiKey, way: Route) -> None:
    if not may_use(key, way):
        words = f"{way.engine} cannot be held to this key's directory and mode ({key.mode})."
        raise Forbidden("model_not_allowed", f"{words} Pick a model that /v1/models lists.")


def _options(request: ChatRequest, way: Route) -> Options:
    takes, options = engines.load(way.engine).takes, {}
    if (effort := request.reasoning_effort) and "effort" in takes:
        options["effort"] = "low" if way.engine == "claude" and effort in _BELOW_LOW else effort
    if schema := request.json_schema:
        if "jsonSchema" not in takes:
            words = f"{way.engine} cannot be held to a schema. Ask for json_object."
            raise unsupported("response_format", words)
        try:
            options |= changed({}, {"jsonSchema": schema})
        except Invalid as error:
            raise BadParameter("invalid_value", error.message, "response_format") from None
    return options


def _session_key(header: str, user: str, way: Route, chat: Chat) -> tuple[Source, str]:
    given: dict[Source, str] = {"header": header.strip(), "user": user.strip()}
    for source, name in given.items():
        if len(name) > MAX_SESSION_KEY_CHARS or not name.isprintable():
            param = "user" if source == "user" else "X-Session-Id"
            words = f"{param} is at most {MAX_SESSION_KEY_CHARS} printable characters."
            raise BadParameter("invalid_value", words, param)
        if name:
            return source, name
    if not chat.system:
        return "prompt", "default"
    told = f"{way.name}\n{chat.system}".encode()
    return "prompt", f"sys-{hashlib.sha1(told, usedforsecurity=False).hexdigest()[:12]}"


def _resets(headers: Mapping[str, str]) -> bool:
    value = headers.get("x-session-reset", "").strip().lower()
    if value not in ("1", "true", "0", "false", ""):
        words = f'X-Session-Reset must be 1, true, 0 or false, not "{plain(value)}".'
        raise BadParameter("invalid_value", words, "X-Session-Reset")
    return value in ("1", "true")
