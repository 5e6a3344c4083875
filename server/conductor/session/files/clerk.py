"""Takes one viewer's file requests off its connection, and has each answered."""

import logging

from conductor import protocol
from conductor.background import Tasks
from conductor.errors import ConductorError, Invalid, Limited
from conductor.session.files import browsing, comments, neovim, repository, touching
from conductor.session.files.reader import Operation, Reader
from conductor.transport.parcels import Arrivals, Departures, Parcel

MAX_OPEN_REQUESTS = 16  # each is open until its answer has left

OPERATIONS: dict[str, Operation] = {
    **browsing.OPERATIONS,
    **repository.OPERATIONS,
    **touching.OPERATIONS,
    **comments.OPERATIONS,
    **neovim.OPERATIONS,
}

log = logging.getLogger(__name__)


class Clerk:
    def __init__(self, reader: Reader) -> None:
        self.departures = reader.departures
        self._reader = reader
        self._arrivals = Arrivals()
        self._open = 0
        self._tasks = Tasks()  # a save outlasts its connection

    def on_piece(self, frame: bytes) -> None:
        """Requests begin in the order in which they have arrived."""
        protocol.check_length(frame, protocol.MAX_INPUT_BYTES, "A piece")
        if not (whole := self._arrivals.add(frame)):
            return
        if self._open >= MAX_OPEN_REQUESTS:
            words = f"{MAX_OPEN_REQUESTS} file requests are still open."
            self._reader.send(whole[0], _refusal(Limited("too_many_requests", words)).packed())
            return
        self._open += 1
        self._tasks.start(self._serve(*whole))

    def on_acknowledgement(self, message: protocol.Message) -> None:
        self.departures.acknowledge(protocol.whole_number(message, "bytes"))

    async def _serve(self, number: int, packed: bytes) -> None:
        try:
            answer = await self._answer(Parcel.unpack(packed))
        except ConductorError as error:
            answer = _refusal(error)
        except Exception:  # the viewer must not wait for ever
            log.exception("A file request failed")
            answer = _refusal(ConductorError("internal", "That failed. The log says why."))
        self._reader.send(number, answer.packed(), self._on_answered)

    async def _answer(self, request: Parcel) -> Parcel:
        if not (operation := OPERATIONS.get(protocol.text(request.fields, "op"))):
            raise Invalid("bad_frame", f'"op" must be one of {", ".join(OPERATIONS)}.')
        return await operation(self._reader, request)

    def _on_answered(self) -> None:
        self._open -= 1


class NoClerk:
    """For a session whose files are another machine's: nothing leaves, and requests are ignored."""

    def __init__(self) -> None:
        self.departures = Departures()

    def on_piece(self, frame: bytes) -> None:
        pass

    def on_acknowledgement(self, message: protocol.Message) -> None:
        pass


def _refusal(error: ConductorError) -> Parcel:
    return Parcel({"error": error.as_json()})
