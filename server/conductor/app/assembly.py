"""A server while it is being built: its parts, and what each does as it starts and stops."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from conductor.paths import DataDir
from conductor.settings import Settings
from conductor.store.database import Database

T = TypeVar("T")
Step = Callable[[], Awaitable[object]]


class Assembly:
    def __init__(self, settings: Settings, token: str) -> None:
        self.settings = settings
        self.token = token
        self.data = DataDir(settings.data_dir)
        self.database = Database(self.data.database)
        self.parts: dict[type, Any] = {Settings: settings}
        # In this order. The steps of `starting`, and those of `closing`, happen at one moment.
        self.loading: list[Step] = []  # before the running sessions are adopted
        self.starting: list[Callable[[], object]] = []
        self.resuming: list[Step] = []
        self.closing: list[Callable[[], object]] = []
        self.releasing: list[Step] = []  # before the sessions are let go

    def add(self, *parts: object) -> None:
        self.parts |= {type(part): part for part in parts}

    def __getitem__(self, kind: type[T]) -> T:
        part: T = self.parts[kind]
        return part
