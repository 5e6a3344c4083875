"""Who is watching a session, and telling them of each other."""

from collections.abc import Iterator
from time import monotonic

from conductor import protocol
from conductor.errors import Conflict, Limited
from conductor.protocol import Message
from conductor.session.viewer import Viewer

TYPING_EVERY_S = 2.0

# Mouse and focus reports are input, but nobody is typing.
_REPORTS = (b"\x1b[<", b"\x1b[M", b"\x1b[I", b"\x1b[O")


class Audience:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self._viewers: dict[str, Viewer] = {}

    def __iter__(self) -> Iterator[Viewer]:
        return iter(self._viewers.values())

    def __len__(self) -> int:
        return len(self._viewers)

    def get(self, viewer_id: str) -> Viewer | None:
        return self._viewers.get(viewer_id)

    def add(self, viewer: Viewer) -> bool:
        """Returns whether the viewer is new, rather than back before its drop was noticed."""
        earlier = self._viewers.get(viewer.id)
        if earlier:
            earlier.evict(Conflict("replaced", "This viewer resumed on another connection."))
        # Guests can fill a session for other guests, but never for its owner.
        elif sum(other.grant.owner or not viewer.grant.owner for other in self) >= self.limit:
            raise self.full()
        self._viewers[viewer.id] = viewer
        return earlier is None

    def full(self) -> Limited:
        words = f"This session already has {self.limit} viewers (maxViewersPerSession)."
        return Limited("too_many_viewers", words)

    def remove(self, viewer: Viewer) -> bool:
        """Returns whether the viewer has left, rather than been replaced."""
        if self._viewers.get(viewer.id) is not viewer:
            return False
        del self._viewers[viewer.id]
        return True

    def show_people(self) -> None:
        frames = {
            to_owner: protocol.control("people", people=[_person(v, to_owner) for v in self])
            for to_owner in (True, False)
        }
        for viewer in self:
            viewer.tell("people", frames[viewer.grant.owner])

    def show_typing(self, typist: Viewer, data: bytes) -> None:
        now = monotonic()
        if now - typist.typing_shown_at >= TYPING_EVERY_S and not data.startswith(_REPORTS):
            typist.typing_shown_at = now
            frame = protocol.control("typing", viewer=typist.id)
            for viewer in self:
                if viewer is not typist:
                    viewer.tell("typing", frame)


def _person(viewer: Viewer, to_owner: bool) -> Message:
    grant = viewer.grant
    person = {"viewer": viewer.id, "name": viewer.name, "role": grant.role, "owner": grant.owner}
    return person | {"link": grant.label} if to_owner and not grant.owner else person
