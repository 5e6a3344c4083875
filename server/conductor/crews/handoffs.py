"""Handoffs between a run's members: which are kept, and which one is next."""

from datetime import UTC, datetime

from conductor.crews.run import Handoff, Member, Run
from conductor.session.progress import Handed
from conductor.session.state import now

MAX_WAITING = 10  # for one member
MAX_DELIVERED = 500  # remembered for the graph and the timeline


def waiting_for(run: Run, member: Member) -> list[Handoff]:
    """Oldest first."""
    return [each for each in run.handoffs if each.to == member.name and not each.delivered_at]


def typed(handoff: Handoff) -> str:
    return f"Handoff from {handoff.sender}: {handoff.message}".strip()


def accept(run: Run, sender: Member, handed: Handed, *, imminent: set[str]) -> None:
    """`imminent` names pending members whose leader was done when this was sent."""
    at, to = datetime.fromtimestamp(handed.at, UTC), run.find(handed.to)
    sender.handoffs_read = handed.seq
    if not to:
        words = f'"{handed.to}" is not in this run' if handed.to else "it names no member"
        run.note(f"Handoff not delivered, since {words}: {handed.message}", sender.name, at)
    elif not (to.session_id or to.name in imminent):
        words = f"{to.name} has not started"
        run.note(f"Handoff not delivered, since {words}: {handed.message}", sender.name, at)
    else:
        key = f"handoff-{sender.session_id}-{handed.seq}"
        run.handoffs.append(Handoff(key, sender.name, to.name, handed.message, at))
        for oldest in waiting_for(run, to)[:-MAX_WAITING]:
            drop(run, oldest, f"{MAX_WAITING} newer ones wait for {to.name}")


def drop(run: Run, handoff: Handoff, reason: str) -> None:
    run.handoffs.remove(handoff)
    run.note(f"Handoff dropped, since {reason}: {handoff.message}", handoff.sender)


def mark_delivered(run: Run, member: Member, typed_keys: list[str]) -> None:
    for handoff in waiting_for(run, member):
        if handoff.key in typed_keys:
            handoff.delivered_at = now()
    for oldest in [each for each in run.handoffs if each.delivered_at][:-MAX_DELIVERED]:
        run.handoffs.remove(oldest)
