"""Reading the JSON with which a reviewer ends its reply. It is a model's, so any shape may come."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from conductor.text import whole

SEVERITIES = ("critical", "high", "medium", "low")
MAX_OBJECTS_TRIED = 50

_OPENING = re.compile(r'\{\s*"(?:findings|verdicts)"')
_DECODER = json.JSONDecoder(strict=False)  # models put real line breaks in strings


@dataclass(frozen=True)
class Claim:
    """One reviewer's account of a fault."""

    by: str
    title: str
    detail: str
    file: str
    line: int | None
    severity: str


class Verdict(NamedTuple):
    by: str
    number: int  # of the finding
    real: bool | None
    same_as: int | None
    reason: str


def claims_in(reply: str, by: str) -> list[Claim] | None:
    """None if it has no list of findings that can be read."""
    if (items := _last_list(reply, "findings")) is None:
        return None
    return [
        _claim(item if isinstance(item, dict) else {"title": item}, by) for item in items if item
    ]


def verdicts_in(reply: str, by: str) -> list[Verdict] | None:
    """The last on each finding counts."""
    if (items := _last_list(reply, "verdicts")) is None:
        return None
    numbered = {_number(item.get("finding")): item for item in items if isinstance(item, dict)}
    return [
        Verdict(
            by,
            number,
            {"true": True, "false": False}.get(_text(item.get("real")).lower()),
            _number(item.get("sameAs")),
            _text(item.get("reason")),
        )
        for number, item in numbered.items()
        if number
    ]


def _last_list(reply: str, key: str) -> list[Any] | None:
    for opening in islice(reversed(list(_OPENING.finditer(reply))), MAX_OBJECTS_TRIED):
        with suppress(ValueError, RecursionError):
            if isinstance(items := _DECODER.raw_decode(reply, opening.start())[0].get(key), list):
                return items
    return None


def _claim(item: dict[str, Any], by: str) -> Claim:
    title, detail = " ".join(_text(item.get("title")).split()), _text(item.get("detail"))
    if not (title or detail):  # it has used keys of its own
        detail = _text(item)
    severity = _text(item.get("severity")).lower()
    return Claim(
        by,
        title or detail.partition("\n")[0][:100],
        detail,
        " ".join(_text(item.get("file")).split()).removeprefix("./"),
        _number(item.get("line")),
        severity if severity in SEVERITIES else "medium",
    )


def _text(value: object) -> str:
    if value is None:
        return ""
    return whole(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).strip()


def _number(value: object) -> int | None:
    """Such as 12, "12-14" or "#12"."""
    digits = re.search("[0-9]{1,9}", _text(value))
    return int(digits[0]) if digits else None
