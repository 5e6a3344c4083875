"""The files of the Conductors on this machine, which no session serves."""

from pathlib import Path


class Fence:
    def __init__(self, places: list[Path]) -> None:
        self.places = places
