"""A conflict's events: one when it is raised, and one when it clears.

Each of our sessions on either side has its own. If there is none, they are the repository's.
"""

from conductor.commons.radar import wording
from conductor.commons.radar.conflicts import Conflict, Picture
from conductor.commons.repositories import Repositories
from conductor.hub.events import Events, Subject
from conductor.hub.sessions import Sessions
from conductor.session.state import Activity

MAX_FILES = 50


class Herald:
    def __init__(self, repositories: Repositories, sessions: Sessions, events: Events) -> None:
        self._repositories = repositories
        self._sessions = sessions
        self._events = events

    async def attend_to(self, picture: Picture) -> None:
        for conflict in picture.conflicts:
            for subject_id in _take_due(conflict, picture.repo):
                if subject_id == picture.repo:
                    await self._for_repository(conflict, subject_id)
                else:
                    self._for_session(conflict, subject_id)

    def _for_session(self, conflict: Conflict, session_id: str) -> None:
        if (session := self._sessions.find(session_id)) and session.state.running:
            word = wording.cleared if conflict.cleared_at else wording.raised
            entry = _entry(conflict, word(conflict, session_id))
            entry.details["with"] = conflict.other_side(session_id).name
            if session.quiet:
                entry.details["quiet"] = True
            session.note(entry)

    async def _for_repository(self, conflict: Conflict, repo: str) -> None:
        if repository := self._repositories.find(repo):
            entry = _entry(conflict, wording.between(conflict))
            entry.details["between"] = [conflict.ours.name, conflict.theirs.name]
            await self._events.tell(Subject(repo, repository.name, f"/commons/{repo}"), entry)


def _take_due(conflict: Conflict, repo: str) -> list[str]:
    """Who has yet to have the event of its present state."""
    if conflict.cleared_at:
        due, conflict.heralded = conflict.heralded, []
        return due
    ours = [party.key for party in conflict.parties if party.session_id]
    due = [key for key in dict.fromkeys(ours) if key not in conflict.heralded]
    if not (due or conflict.heralded):
        due = [repo]
    conflict.heralded += due
    return due


def _entry(conflict: Conflict, message: str) -> Activity:
    details = {"conflictId": conflict.id, "files": conflict.paths[:MAX_FILES]}
    return Activity(
        "conflict_cleared" if conflict.cleared_at else "conflict", message, details=details
    )
