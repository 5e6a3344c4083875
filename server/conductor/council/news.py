"""What councils put in the feed. Every event is a session's, so they speak through councillors."""

from conductor.council.council import Council
from conductor.council.seating import Seating
from conductor.protocol import plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.state import Activity


def tell_votes(council: Council, seating: Seating) -> None:
    for name, part in council.round.parts.items():
        if (vote := part.vote) and (session := seating.session(council, name)):
            words = f"Round {council.round.number}: {'YES' if vote.yes else 'NO'}. {vote.reason}"
            session.note(_entry("progress", words, council))


def tell_standing(council: Council, seating: Seating) -> None:
    """Once, through the first councillor that still has a session."""
    sessions = (seating.session(council, agent.name) for agent in council.agents)
    if session := next(filter(None, sessions), None):
        words = f"The council “{council.title}” {council.standing}. {council.failure}"
        kinds = {"consensus": "artifact", "max_rounds": "artifact", "error": "error"}
        session.note(_entry(kinds.get(council.status, "progress"), words, council))


def _entry(kind: str, words: str, council: Council) -> Activity:
    details = {"council": council.id, "councilStatus": council.status}
    return Activity(kind, plain(words, MAX_MESSAGE_CHARS), details=details)
