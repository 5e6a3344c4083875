"""What councils put in the feed: each vote through its councillor, and the rest as their own."""

from conductor.council.council import Council
from conductor.council.seating import Seating
from conductor.hub.events import Events, Subject
from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.state import Activity


def tell_votes(council: Council, seating: Seating) -> None:
    for name, part in council.round.parts.items():
        if (vote := part.vote) and (session := seating.session(council, name)):
            words = f"Round {council.round.number}: {'YES' if vote.yes else 'NO'}. {vote.reason}"
            session.note(_entry("progress", words, council))


async def tell_standing(council: Council, events: Events) -> None:
    """Whoever has aborted or judged it needs no alert."""
    kind = "progress" if council.status in ("accepted", "rejected") else "council_ended"
    entry = _entry(kind, f"The council {council.standing}. {council.failure}", council)
    if council.status == "aborted":
        entry.details["quiet"] = True
    await events.tell(Subject(council.id, council.title, f"/councils/{council.id}"), entry)


def _entry(kind: str, words: str, council: Council) -> Activity:
    details = {"council": council.id, "councilStatus": council.status}
    return Activity(kind, plain(words, MAX_MESSAGE_CHARS), details=details)
