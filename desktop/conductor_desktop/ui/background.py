"""Blocking work, kept off the thread that draws."""

import queue
import threading
import traceback
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

from conductor.errors import ConductorError

T = TypeVar("T")


class Background(QObject):
    """One job at a time and in order, so that a stop never overtakes a start."""

    _due = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._due.connect(self._call)
        threading.Thread(target=self._work, name="background", daemon=True).start()

    def run(
        self, work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object]
    ) -> None:
        """`done` and `failed` are called on the drawing thread."""

        def job() -> None:
            try:
                self.soon(partial(done, work()))
            except ConductorError as error:
                self.soon(partial(failed, error.message))
            except Exception as error:  # a fault of ours must not leave a window waiting for ever
                traceback.print_exc()
                self.soon(partial(failed, repr(error)))

        self._jobs.put(job)

    def soon(self, action: Callable[[], object]) -> None:
        """From any thread, on the drawing thread."""
        self._due.emit(action)

    def _call(self, action: Callable[[], object]) -> None:
        action()

    def _work(self) -> None:
        while True:
            self._jobs.get()()
