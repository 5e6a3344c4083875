"""JSON objects as editors save them: UTF-8 or UTF-16, with or without a byte order mark."""

import json
from pathlib import Path
from typing import Any

from conductor.errors import Invalid


def read_json(path: Path) -> dict[str, Any]:
    try:
        return parse_json(path.read_bytes(), str(path))
    except OSError as error:
        raise Invalid("bad_setting", f"Cannot read {path}: {error.strerror}.") from None


def parse_json(content: bytes, name: str) -> dict[str, Any]:
    try:
        value = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise Invalid("bad_setting", f"{name} {_cause(error)}") from None
    except UnicodeDecodeError:
        raise Invalid("bad_setting", f"{name} is not UTF-8. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise Invalid("bad_setting", f"{name}: {error}.") from None
    if not isinstance(value, dict):
        raise Invalid("bad_setting", f"{name} must hold one JSON object, {{ … }}.")
    return value


def _cause(error: json.JSONDecodeError) -> str:
    if not (text := error.doc.strip()):
        return "is empty. It must hold one JSON object, { … }."
    if text.startswith("```"):
        return "is a Markdown code block. Remove the lines that begin with ```."
    return (
        f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}. "
        "JSON takes straight double quotes, and no comments or trailing commas."
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f'"{key}" is given twice. Keep one')
        table[key] = value
    return table
