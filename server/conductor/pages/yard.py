"""The regions of the Yard and the Roundhouse, and what they show of the sessions' activity."""

from collections import Counter
from datetime import datetime, timedelta

from conductor.hub.events import Event, Events
from conductor.hub.sessions import Sessions
from conductor.hub.worktrees import Worktrees
from conductor.pages import sidebar
from conductor.pages.families import needs_you, shown_state
from conductor.pages.view import Drawing, View
from conductor.session.session import Session
from conductor.session.state import now
from conductor.turns.session import HeadlessSession

ANSWERS_SHOWN = 12
ANSWER_SHOWN_FOR = timedelta(hours=8)
STATES = ("needs_input", "error", "working", "done", "idle", "running")  # as the bar orders them


class YardRegions:
    """Reads the stored activity once and then listens, so that drawing needs no database."""

    def __init__(self, sessions: Sessions, events: Events, worktrees: Worktrees) -> None:
        self._sessions = sessions
        self._events = events
        self._worktrees = worktrees
        self._loaded = False
        self._answers: dict[int, Event] = {}
        self._latest: dict[tuple[str, str], Event] = {}  # by session and event
        self._stirred: set[str] = set()  # the sessions whose changed lines may be out of date
        events.listeners.append(self._hear)

    async def of(self, view: View) -> list[Drawing]:
        if not self._loaded:
            await self._load()
        self._recount()
        heading = {"progress_of": self._progress, "looks_of": self._looks}
        if view.page == "roundhouse":
            return [Drawing("roundhouse-captions", heading), Drawing("roundhouse-strip", heading)]
        live = self._sessions.at_work
        counts = Counter(map(shown_state, live))
        states = {state: counts[state] for state in STATES if counts[state]}
        queue = [(session, self._asked_at(session)) for session in live if needs_you(session)]
        queue.sort(key=lambda entry: entry[1])
        return [
            Drawing("yard-filters"),
            Drawing("yard-states", {"states": states}),
            Drawing("yard-queue", {"queue": queue, "answered": self._answered()}),
            Drawing("yard-tiles", heading),
        ]

    async def _load(self) -> None:
        stored = await self._events.answers(ANSWERS_SHOWN)
        for session in self._sessions.at_work:
            stored += await self._events.latest(("attention", "progress"), 10, [session.id])
        for event in stored:
            self._hear(event)
        self._loaded = True

    def _hear(self, event: Event) -> None:
        """In any order, and perhaps twice."""
        activity, key = event.activity, (event.session_id, event.activity.event)
        if "answer" in activity.details:
            self._answers[event.id] = event
            if len(self._answers) > ANSWERS_SHOWN:
                del self._answers[min(self._answers)]
        elif activity.type == "status":
            self._latest = {k: e for k, e in self._latest.items() if self._runs(e.session_id)}
            self._stirred = set(filter(self._runs, self._stirred))
        elif activity.type in ("attention", "progress", "file"):
            self._latest[key] = max(event, self._latest.get(key, event), key=lambda e: e.id)
            self._stirred.add(event.session_id)

    def _runs(self, session_id: str) -> bool:
        return bool((session := self._sessions.find(session_id)) and session.state.running)

    def _recount(self) -> None:
        while self._stirred:
            session = self._sessions.find(self._stirred.pop())
            if session and (worktree := self._worktrees.of(session)):
                self._worktrees.recount(worktree)

    def _asked_at(self, session: Session) -> datetime:
        """A question shows a moment before its event is stored, and is the newest meanwhile."""
        asked, *others = (
            self._latest.get((session.id, state))
            for state in ("needs_input", "working", "done", "idle", "error")
        )
        is_open = asked and all(other.id < asked.id for other in others if other)
        return asked.activity.at if asked and is_open else now()

    def _progress(self, session: Session) -> str:
        """The agent's latest report, until its turn ends."""
        report, done = (self._latest.get((session.id, event)) for event in ("progress", "done"))
        return report.activity.message if report and not (done and done.id > report.id) else ""

    def _looks(self, session: Session) -> object:
        """All that its caption shows and that can change, but for its run's name."""
        parent, worktree = self._sessions.parent(session), self._worktrees.of(session)
        return (
            sidebar.looks(session),
            (self._progress(session), session.state.knowledge.usage.get("costUsd")),
            parent and parent.profile.name,
            worktree and (worktree.added, worktree.removed),
            isinstance(session, HeadlessSession)
            and (session.setup.custody, [turn.status for turn in session.turns.pending]),
        )

    def _answered(self) -> list[tuple[Session, Event]]:
        """Newest first."""
        since = now() - ANSWER_SHOWN_FOR
        return [
            (session, event)
            for _, event in sorted(self._answers.items(), reverse=True)
            if event.activity.at > since and (session := self._sessions.find(event.session_id))
        ]
