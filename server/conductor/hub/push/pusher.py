"""Deciding which events are pushed to which browsers, and seeing that they arrive."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import timedelta

from conductor.errors import Conflict, Unavailable
from conductor.hub.events import Event
from conductor.hub.push.courier import Courier, Undelivered
from conductor.hub.push.onlookers import Onlookers
from conductor.hub.push.subscriptions import Subscription, Subscriptions
from conductor.hub.sessions import Sessions
from conductor.protocol import plain
from conductor.session.state import now

# The other kinds of event come many to a turn.
EVENTS = (
    *("needs_input", "error", "exit_nonzero", "done", "handoff", "artifact", "conflict"),
    *("council_ended", "plan_ended", "review_ended"),
)

FRESH = timedelta(minutes=1)
SETTLE_S = 0.3  # for a state that is over at once, or a journal that is being caught up with
RETRY_AFTER_S = (1, 10, 60)
MAX_PENDING = 64  # for one browser
MAX_MESSAGE_CHARS = 300

log = logging.getLogger(__name__)


class Pusher:
    def __init__(self, subscriptions: Subscriptions, courier: Courier, sessions: Sessions) -> None:
        self.subscriptions = subscriptions
        self.courier = courier
        self.onlookers = Onlookers()
        self._sessions = sessions
        # By sign-in and then subject, oldest first. A subject's next event takes its last's place.
        self._pending: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._closed = False

    def close(self) -> None:
        self._closed = True
        for pending in self._pending.values():
            for task in pending.values():
                task.cancel()

    async def subscribe(self, subscription: Subscription) -> None:
        known = self.subscriptions.of(subscription.sign_in_id)
        if not known or known.model_dump() != subscription.model_dump():
            await self.courier.check(subscription)
            await self.subscriptions.keep(subscription)

    async def test(self, sign_in_id: str) -> None:
        if not (subscription := self.subscriptions.of(sign_in_id)):
            raise Conflict("push_off", "Push is off in this browser. Turn it on first.")
        message = {"sessionId": "", "name": "Conductor", "message": "Push works on this device."}
        if failure := await self._send(message, subscription):
            raise Unavailable("push_failed", failure.cause)

    def offer(self, event: Event) -> None:
        kind = event.activity.event
        if self._closed or kind not in EVENTS or not self._is_news(event):
            return
        # A question that is still open is news at any age.
        if kind != "needs_input" and now() - event.activity.at > FRESH:
            return
        for subscription in self.subscriptions:
            if kind in subscription.events:
                self._queue(event, subscription.sign_in_id)

    def _is_news(self, event: Event) -> bool:
        if event.activity.details.get("quiet"):
            return False
        if not (session := self._sessions.find(event.session_id)):
            return not event.session_id
        kind, state = event.activity.event, session.state.attention.state
        if "needs_input" in (kind, state):
            return kind == state  # nothing takes an open question's place
        if self._sessions.is_running(session.state.parent_id or ""):
            return False  # a child's results go to its parent
        return event.activity.type != "attention" or kind == state or not session.state.running

    def _queue(self, event: Event, sign_in_id: str) -> None:
        pending = {
            s: task for s, task in self._pending.get(sign_in_id, {}).items() if not task.done()
        }
        if event.subject.id in pending:
            pending.pop(event.subject.id).cancel()
        elif len(pending) >= MAX_PENDING:
            pending.pop(next(iter(pending))).cancel()
        pending[event.subject.id] = asyncio.create_task(self._deliver(event, sign_in_id))
        self._pending[sign_in_id] = pending

    async def _deliver(self, event: Event, sign_in_id: str) -> None:
        subject = event.subject
        if await self.onlookers.notice(subject.id):
            return
        message: dict[str, object] = {
            "sessionId": event.session_id,
            "name": event.session_name,
            "event": event.activity.event,
            "message": plain(event.activity.message, MAX_MESSAGE_CHARS),
        }
        if not event.session_id:
            message["subject"] = {"id": subject.id, "page": subject.page}
        for wait_s in (SETTLE_S, *RETRY_AFTER_S):
            await asyncio.sleep(wait_s)
            subscription = self.subscriptions.of(sign_in_id)
            shown = any(tab.sign_in_id == sign_in_id for tab in self.onlookers.at(subject.id))
            if shown or not subscription or not self._is_news(event):
                return
            failure = await self._send(message, subscription)
            if not (failure and failure.passing):
                return

    async def _send(self, message: Mapping[str, object], to: Subscription) -> Undelivered | None:
        failure = await self.courier.send(message, to)
        if failure:
            log.warning("A push was not delivered: %s", failure.cause)
        if self.subscriptions.of(to.sign_in_id) is not to:
            return failure  # it was replaced or ended meanwhile
        if failure and failure.gone:
            await self.subscriptions.drop(to.sign_in_id, failure.cause)
        else:
            self.subscriptions.note(to.sign_in_id, failure.cause if failure else None)
        return failure
