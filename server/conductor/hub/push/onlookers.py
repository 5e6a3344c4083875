"""Which session each open tab has in front of its reader.

A browser must show every push that it gets, so it is here that one is held back.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from math import inf
from time import monotonic

PRESENT_FOR_S = 20  # after the last key, touch or move of the mouse


@dataclass(eq=False)
class Onlooker:
    sign_in_id: str
    session_id: str = ""  # none while the tab lacks the focus
    stirred_at: float = -inf

    def look_at(self, session_id: str, *, stirred: bool) -> None:
        self.session_id = session_id
        if stirred:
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
        present_until = max((tab.stirred_at for tab in tabs), default=-inf) + PRESENT_FOR_S
        await asyncio.sleep(max(present_until - happened, 0))
        return any(tab.stirred_at > happened for tab in tabs)
