"""The files that were touched in a session, and which of that is still to be stored."""

from dataclasses import dataclass, field

from conductor.workspace.repository.moves import Look

MAX_TOUCHED = 2000


@dataclass(frozen=True)
class Change:
    by: str
    at: float


@dataclass(frozen=True)
class Touch:
    path: str  # from the session's directory, or absolute if it lies outside
    op: str
    tool: str
    by: str
    at: float
    count: int
    change: Change | None  # the latest touch that was no read

    @property
    def outside(self) -> bool:
        return self.path.startswith("/")


@dataclass
class Unstored:
    touches: dict[str, Touch | None] = field(default_factory=dict)  # None once it is dropped
    look: Look | None = None


@dataclass
class Touches:
    by_path: dict[str, Touch] = field(default_factory=dict)  # the latest last
    look: Look | None = None  # what git last showed
    _unstored: Unstored = field(default_factory=Unstored)

    def put(self, touch: Touch) -> None:
        self.by_path.pop(touch.path, None)
        self.by_path[touch.path] = self._unstored.touches[touch.path] = touch
        if len(self.by_path) > MAX_TOUCHED:
            oldest = next(iter(self.by_path))
            del self.by_path[oldest]
            self._unstored.touches[oldest] = None

    def put_look(self, look: Look) -> None:
        self.look = self._unstored.look = look

    def take_unstored(self) -> Unstored:
        taken, self._unstored = self._unstored, Unstored()
        return taken

    def give_back(self, taken: Unstored) -> None:
        """It could not be stored, and goes with the next attempt."""
        current = {path: self.by_path.get(path) for path in taken.touches}
        self._unstored.touches |= current
        self._unstored.look = self.look
