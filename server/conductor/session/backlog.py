"""Which of a session's activity is kept when there is too much."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from conductor.session.state import Activity

MAX_ENTRIES = 500
MAX_FILE_ENTRIES = 100  # beside the others, so that no burst of them pushes a question out

T = TypeVar("T")


def thinned(items: Iterable[T], entry_of: Callable[[T], Activity]) -> list[T]:
    """Oldest first. Of a file, only each person's last read and last change are left."""
    others: list[tuple[int, T]] = []
    files: dict[object, tuple[int, T]] = {}
    for place, item in enumerate(items):
        if (entry := entry_of(item)).type == "file":
            told = entry.details
            key = told.get("path"), told.get("by"), told.get("op") == "read"
            files.pop(key, None)
            files[key] = place, item
        else:
            others.append((place, item))
    kept = [*others[-MAX_ENTRIES:], *list(files.values())[-MAX_FILE_ENTRIES:]]
    return [item for _, item in sorted(kept, key=lambda pair: pair[0])]
