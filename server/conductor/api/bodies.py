"""The bases of request and response bodies."""

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Request(BaseModel):
    """An unknown key is refused, so that nothing a client asks for is silently left undone."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid", strict=True)


class Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)
