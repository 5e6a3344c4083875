"""The body of a chat completion: what is honoured, what is only a hint, and what is refused."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from conductor.errors import Invalid
from conductor.gateway.errors import BadParameter, unsupported
from conductor.gateway.history import Chat, Said
from conductor.protocol import plain
from conductor.settings import describe
from conductor.text import whole

MAX_STOPS = 16
MAX_STOP_CHARS = 200

# No engine can be told these, but front ends send them unasked and an answer is of use without.
HINTS = frozenset(
    """
    temperature top_p top_k min_p seed frequency_penalty presence_penalty repetition_penalty
    logit_bias max_tokens max_completion_tokens verbosity prediction parallel_tool_calls
    service_tier store metadata safety_identifier
    prompt_cache_key prompt_cache_options prompt_cache_retention
    """.split()  # noqa: SIM905
)
_NO_TOOLS = "The agent runs its own tools, and cannot call a client's."
# Each with the values that ask for nothing, beside empty ones.
_REFUSED: dict[str, tuple[list[object], str]] = {
    "tools": ([], _NO_TOOLS),
    "functions": ([], _NO_TOOLS),
    "tool_choice": (["none", "auto"], _NO_TOOLS),
    "function_call": (["none", "auto"], _NO_TOOLS),
    "n": ([1], "A request has one answer. Send it again for another."),
    "logprobs": ([False], "The agents tell no probabilities."),
    "top_logprobs": ([0], "The agents tell no probabilities."),
    "modalities": ([["text"]], "The agents answer in text."),
    "audio": ([], "The agents answer in text."),
    "moderation": ([], "Nothing here moderates."),
    "web_search_options": ([], "The agent decides by itself whether to search."),
}


def _as_parts(content: object) -> object:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    return [] if content is None else content


def _as_list(stop: object) -> object:
    return [stop] if isinstance(stop, str) else stop


class _Object(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")


class Part(_Object):
    type: str
    text: str | None = None


class ChatMessage(_Object):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[list[Part], BeforeValidator(_as_parts, list[Part] | str | None)] = Field([])
    name: str | None = None
    tool_calls: Any = None
    function_call: Any = None

    def said(self, place: str) -> Said:
        if self.role in ("tool", "function") or self.tool_calls or self.function_call:
            raise unsupported(place, f'"{place}" is part of a tool call. {_NO_TOOLS}')
        for index, part in enumerate(self.content):
            if part.type != "text" or part.text is None:
                where = f"{place}.content[{index}]"
                words = f'"{where}" ({plain(part.type)}) has no text, and only text is passed on.'
                raise unsupported(where, f"{words} Put a file in the agent's directory instead.")
        text = "\n".join(part.text or "" for part in self.content)
        role = "system" if self.role == "developer" else self.role
        return Said(role, whole(text), plain(whole(self.name or "")))


class StreamOptions(_Object):
    include_usage: bool | None = None


class NamedSchema(_Object):
    shape: dict[str, Any] = Field(alias="schema")


class ResponseFormat(_Object):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema | None = None


class ChatRequest(_Object):
    messages: list[ChatMessage] = Field(min_length=1)
    model: str = ""
    user: str = ""
    stream: bool = False
    stream_options: StreamOptions = StreamOptions()
    stop: Annotated[
        list[Annotated[str, Field(max_length=MAX_STOP_CHARS)]],
        BeforeValidator(_as_list, list[str] | str),
    ] = Field([], max_length=MAX_STOPS)
    reasoning_effort: Literal["", "none", "minimal", "low", "medium", "high", "xhigh", "max"] = ""
    response_format: ResponseFormat = ResponseFormat()

    @property
    def hints(self) -> list[str]:
        return sorted(HINTS.intersection(self.model_extra or ()))

    @property
    def wants_json(self) -> bool:
        return self.response_format.type != "text"

    @property
    def json_schema(self) -> str:
        wanted = self.response_format
        if wanted.type != "json_schema":
            return ""
        if not wanted.json_schema:
            place = "response_format.json_schema"
            raise BadParameter("missing_required_parameter", f'"{place}" is required.', place)
        return json.dumps(wanted.json_schema.shape)

    def chat(self) -> Chat:
        return Chat.of([each.said(f"messages[{n}]") for n, each in enumerate(self.messages)])

    def require_possible(self) -> None:
        if self.wants_json and any(self.stop):
            raise unsupported("stop", '"stop" cannot go with a JSON "response_format".')
        given = self.model_extra or {}
        for name, value in given.items():
            if name in HINTS or (name == "tools" and given.get("tool_choice") == "none"):
                continue
            if name not in _REFUSED:
                name = plain(whole(name))
                raise BadParameter("unknown_parameter", f'There is no parameter "{name}".', name)
            harmless, reason = _REFUSED[name]
            if value not in ([], *harmless):
                raise unsupported(name, f'"{name}" is not supported. {reason}')


def parse(body: bytes) -> ChatRequest:
    """A null is a parameter that was not given."""
    try:
        fields = json.loads(body)
    except (ValueError, RecursionError) as error:
        raise Invalid("invalid_json", f"The body is not valid JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise Invalid("invalid_json", "The body must be a JSON object.")
    try:
        request = ChatRequest.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        mistake = error.errors()[0]
        place = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in mistake["loc"])
        code = "missing_required_parameter" if mistake["type"] == "missing" else "invalid_value"
        raise BadParameter(code, describe(mistake), place.lstrip(".")) from None
    request.require_possible()
    return request
