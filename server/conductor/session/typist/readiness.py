"""Whether a prompt may be typed now, and if not, what it waits for."""

from time import time

from conductor import patterns
from conductor.agents.agent import Agent
from conductor.session.attention.sight import QUIET_S
from conductor.session.attention.tracker import Tracker
from conductor.session.attention.watcher import Watcher
from conductor.session.progress import SET_UP_LINE, Progress
from conductor.session.typist.draft import Draft

STEADY_S = 0.15
STARTING_S = 4.0  # an agent that says nothing of itself may discard keys for this long...
STARTING_QUIET_S = 1.0  # ...and until its screen has been still for this long
UNFAMILIAR_QUIET_S = 8.0  # the same, where we wait for an input box that never comes
START_ANYWAY_S = 60
SILENT_WORK_S = 3.0  # real work moves something on the screen every second
MAX_SETTLING_S = 3.0  # a screen with a clock on it never settles
ECHO_S = 1.0
AFTER_INTERRUPT_S = 1.5  # an agent says that it is idle, and only then puts the prompt back

QUESTION = "a question is open"
SETTING_UP = "the set-up command is running"
STARTING = "the agent is starting"
SETTLING = "the screen is changing"
WORKING = "the agent is working"
UNSENT = "someone has unsent input there"
ELSEWHERE = "the agent's input box is not on the screen"


class Readiness:
    def __init__(
        self,
        agent: Agent,
        tracker: Tracker,
        watcher: Watcher,
        draft: Draft,
        progress: Progress,
        started_at: float,
    ) -> None:
        self._agent = agent
        self._tracker = tracker
        self._watcher = watcher
        self._draft = draft
        self._progress = progress
        self._started_at = started_at  # moves on during the set-up and any start-up dialog
        self._drew_at: float | None = None
        self._ready = False
        self._box_seen = self._paste_seen = False
        self.typed_at = 0.0  # when a person last did
        self.asked_at = 0.0  # when the next prompt began to wait
        self.gave_up_waiting = False

    def observe(self) -> None:
        """After each look."""
        self._started_at = max(self._started_at, self._progress.set_up_at)
        if self._progress.setting_up:
            return
        look, sight = self._watcher.look, self._watcher.sight
        self._box_seen |= sight.input is not None
        self._paste_seen |= look.bracketed_paste
        if self._has_drawn and self._drew_at is None:
            self._drew_at = time()
        if self._tracker.blocked:
            self._started_at = time()
        if sight.input == "" and not self._draft.moved and time() > self.typed_at + ECHO_S:
            self._draft.clear()  # however it was deleted

    def obstacle(self, *, hurried: bool, automatic: bool, replies: bool) -> str | None:
        memory, sight = self._tracker.memory, self._watcher.sight
        if self._progress.setting_up:
            return SETTING_UP
        if self._tracker.blocked or sight.menu:
            return QUESTION
        if hurried:
            return None
        if memory.ask and not replies and (automatic or memory.ask.source != "bell"):
            return QUESTION  # it would be taken for the answer
        if not self._has_started():
            return STARTING
        if self._draft.length or sight.input:
            return UNSENT
        if self._box_seen and sight.input is None:
            return ELSEWHERE
        return self._unrest()

    def _unrest(self) -> str | None:
        """A working agent may open a dialog at any instant, faster than any guard can see."""
        steady_s, memory = self._watcher.steady_s, self._tracker.memory
        if memory.busy or (memory.turn == "working" and steady_s < SILENT_WORK_S):
            return WORKING
        if memory.started and memory.turn == "idle" and time() < memory.turn_at + AFTER_INTERRUPT_S:
            return SETTLING
        tells = self._agent.is_plain or memory.reports_itself or self._box_seen
        patient = time() < self.asked_at + MAX_SETTLING_S
        return SETTLING if steady_s < QUIET_S and patient and not tells else None

    @property
    def _has_drawn(self) -> bool:
        text = self._watcher.look.text
        return bool(text) and not text.rstrip().endswith(SET_UP_LINE)

    def _has_started(self) -> bool:
        if not self._ready:
            self._ready = self._tracker.memory.started or self._looks_ready()
        if not self._ready and time() > self._started_at + START_ANYWAY_S:
            self._ready = self.gave_up_waiting = True
        return self._ready

    def _looks_ready(self) -> bool:
        look, memory = self._watcher.look, self._tracker.memory
        steady_s, described = self._watcher.steady_s, bool(self._agent.screen.input)
        if self._paste_seen and not look.bracketed_paste:  # between two screens of its start
            return False
        if self._agent.screen.early and not memory.statuses:
            return self._has_drawn and steady_s >= STARTING_S
        if (sign := self._agent.screen.ready) and not patterns.search(sign, look.text):
            return self._has_drawn and steady_s >= UNFAMILIAR_QUIET_S
        if self._watcher.sight.input is not None or memory.waiting or memory.ask:
            return steady_s >= STEADY_S
        if memory.reports_itself:
            return not described or steady_s >= STARTING_QUIET_S
        if self._agent.is_plain and self._has_drawn:
            return steady_s >= STEADY_S
        if described:
            return self._has_drawn and steady_s >= UNFAMILIAR_QUIET_S
        began = max(self._drew_at or self._started_at + 1, self._started_at - STARTING_S / 2)
        return time() >= began + STARTING_S and steady_s >= STARTING_QUIET_S
