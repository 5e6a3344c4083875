"""The parts of a request that several commands put together."""

from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote, urlencode


def given(**fields: Any) -> dict[str, Any]:
    """Those that are None are left to the server."""
    return {name: value for name, value in fields.items() if value is not None}


def segment(typed: str) -> str:
    """An id or a name as one part of a path, whatever it holds."""
    return quote(typed, safe="", errors="replace")


def every(request: Callable[..., Any], path: str, key: str, **query: object) -> Iterator[Any]:
    """Each item of a list that comes page by page, under `key`."""
    offset = 0
    while page := request("GET", f"{path}?{urlencode({**query, 'offset': offset})}")[key]:
        yield from page
        offset += len(page)
