"""The bases of request and response bodies, and the fields that several routes have."""

import secrets
from typing import Annotated

from fastapi import Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from conductor.agents.engines.options import MAX_VALUE_BYTES
from conductor.agents.recipes import os_text

MAX_WAIT_S = 3600


def _environment(env: dict[str, str]) -> dict[str, str]:
    if any(not name or "=" in name or "\0" in name + value for name, value in env.items()):
        raise ValueError('must have no NUL in it, and no "=" in a name')
    return env


Text = Annotated[str, os_text(MAX_VALUE_BYTES)]
Environment = Annotated[dict[str, str], AfterValidator(_environment)]
CallersEnvironment = Annotated[
    Environment | None, Field(description="The caller's. Unset, the server's is used.")
]
Umask = Annotated[int | None, Field(ge=0, le=0o777, description="The caller's.")]
Key = Annotated[
    str,
    Field(
        default_factory=lambda: secrets.token_hex(8),
        pattern=r"^[A-Za-z0-9_-]{1,64}$",
        description="A request that is repeated with the same key is acted on once.",
    ),
]
Wait = Annotated[float, Query(ge=0, le=MAX_WAIT_S, description="Seconds to wait for its end.")]


class Request(BaseModel):
    """An unknown key is refused, so that nothing a client asks for is silently left undone."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)


class Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)
