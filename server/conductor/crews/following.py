"""Bringing a run up to date with its members' sessions.

What decides anything is read from the sessions' stored state, not from their events. So reading
it twice, or after a restart, comes to the same.
"""

import signal
from datetime import UTC, datetime

from conductor.crews import handoffs
from conductor.crews.run import Member, Run
from conductor.hub.sessions import Sessions
from conductor.session.ending import ending_words
from conductor.session.session import Session
from conductor.session.state import Activity, now

_KILLED = 128 + signal.SIGKILL


def catch_up(run: Run, sessions: Sessions) -> None:
    for member in run.members:
        if member.status != "running":
            continue
        if not (session := sessions.find(member.session_id)):
            member.end("stopped", now())
            continue
        knowledge = session.state.knowledge
        for handed in knowledge.progress.handoffs:
            if handed.seq > member.handoffs_read:
                handoffs.accept(run, member, handed, imminent=_imminent(run, sessions, handed.at))
        handoffs.mark_delivered(run, member, knowledge.delivered)
        member.count(knowledge.usage)
        member.conversation = knowledge.conversation.id if session.resumable else ""
        member.set_up |= not knowledge.progress.setting_up
        if not session.state.running:
            note_done(member, session)
            _end(run, member, session)


def is_newly_done(member: Member, session: Session) -> bool:
    return not member.done_at and session.state.knowledge.progress.done_at > member.adopted_at


def note_done(member: Member, session: Session) -> None:
    if is_newly_done(member, session):
        member.done_at = datetime.fromtimestamp(session.state.knowledge.progress.done_at, UTC)


def hear(run: Run, member: Member, session: Session, activity: Activity) -> None:
    """For the log and the timeline alone."""
    if activity.type in ("input", "note"):
        run.note(activity.message, member.name, activity.at)
    elif activity.type == "attention":
        asks = activity.event == "needs_input"
        unprompted = any(prompt.opening for prompt in session.state.knowledge.prompts)
        if asks and unprompted and session.state.attention.dialog and not member.waits:
            words = f"Its prompt is held until this is answered: {activity.message}"
            run.note(words, member.name, activity.at)
        member.set_waiting(asks, activity.at)


def _imminent(run: Run, sessions: Sessions, at: float) -> set[str]:
    """A handoff that follows a `done` at once is meant for whoever that starts."""

    def was_done(leader: Member | None) -> bool:
        if not leader or not (session := sessions.find(leader.session_id)):
            return False
        memory, progress = session.state.knowledge.attention, session.state.knowledge.progress
        latest = memory.turn_at if memory.turn == "done" else progress.done_at  # shown or not yet
        first = leader.done_at.timestamp() if leader.done_at else latest
        return max(leader.adopted_at, 0 if leader.done_at else progress.prompted_at) < first <= at

    pending = (member for member in run.members if member.status == "pending")
    return {member.name for member in pending if was_done(run.find(member.role.leader))}


def _end(run: Run, member: Member, session: Session) -> None:
    state, words = session.state, ending_words(session.state)
    at = state.ended_at or now()
    if state.status == "exited" and state.exit_code == _KILLED:  # its keeper lived, so no reboot
        words = "Killed by signal 9, as when memory runs out"
        member.end("failed", at, words)
    elif state.interrupted:
        member.end("lost", at)
    elif state.status == "stopped":
        member.end("stopped", at)
    elif not state.exit_code:
        member.end("exited", at)
    else:
        if state.knowledge.progress.setting_up:
            words = f"The set-up command failed with code {state.exit_code}"
        member.end("failed", at, words)
    run.note(words, member.name, at)
