"""Which session each open tab has in front of its reader.

A browser must show every push that it gets, so it is here that one is held back.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import monotonic

PRESENT_FOR_S = 20  # after the last key, touch or move of the mouse


@dataclass(eq=False)
class Onlooker:
    sign_in_id: str
    session_id: str | None = None
    stirred_at: float = 0

    def look_at(self, session_id: str | None) -> None:
        """The empty string is a page of no session, and None a tab that has lost the focus."""
        self.session_id = session_id
        if session_id is not None:
            self.stirred_at = monotonic()


class Onlookers:
    def __init__(self) -> None:
        self._tabs: set[Onlooker] = set()

    @contextmanager
    def tab(self, sign_in_id: str) -> Iterator[Onlooker]:
        self._tabs.add(onlooker := Onlooker(sign_in_id))
        try:
            yield onlooker
        finally:
            self._tabs.remove(onlooker)

    def at(self, session_id: str) -> list[Onlooker]:
        return [tab for tab in self._tabs if tab.session_id == session_id]

    async def notice(self, session_id: str) -> bool:
        """Whether someone sees what has just happened there.

        A window keeps the focus when its reader walks away, so only a sign of life counts.
        """
        tabs, happened = self.at(session_id), monotonic()
        if tabs:
            await asyncio.sleep(max(tab.stirred_at for tab in tabs) + PRESENT_FOR_S - happened)
        return any(tab.stirred_at > happened for tab in tabs)
