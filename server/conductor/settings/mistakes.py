"""What people wrote, checked against a table, with each mistake put as a sentence."""

import difflib
import re
from collections.abc import Mapping
from itertools import takewhile
from typing import Any, TypeVar, get_args

from pydantic import (
    BaseModel,
    ValidationError,
)
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from conductor.errors import Invalid

T = TypeVar("T", bound=BaseModel)

_OF_A_KEY = ".[key]"  # ends the place of a mistake in a key rather than in its value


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
    if place.endswith(_OF_A_KEY):
        name = f"The name {name.replace(_OF_A_KEY, '')}"
    if mistake["type"] == "extra_forbidden":
        return f"{name} is not a known key.{_suggestion(mistake['loc'], table)}"
    if mistake["type"] == "missing":
        return f"{name} is required."
    if mistake["type"] in ("model_type", "model_attributes_type", "dict_type"):
        return f"{name} must be a JSON object."
    words = re.sub(r"^(Value error,|Input|String|List|Dictionary) ", "", mistake["msg"])
    words = re.sub(r" after validation(, not more)?", "", words)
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
