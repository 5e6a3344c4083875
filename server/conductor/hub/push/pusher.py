"""Deciding which events are pushed to which browsers, and seeing that they arrive."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import timedelta
from urllib.parse import urlsplit

from conductor.background import spawn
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
WITHDRAW_AFTER_S = 2  # an answer is often followed by news, which takes the question's place anyway
# Safari cannot be relied on to replace a notification silently, so a withdrawal could ring.
NEVER_WITHDRAWN_AT = ".push.apple.com"

log = logging.getLogger(__name__)


class Pusher:
    def __init__(self, subscriptions: Subscriptions, courier: Courier, sessions: Sessions) -> None:
        self.subscriptions = subscriptions
        self.courier = courier
        self.onlookers = Onlookers()
        self._sessions = sessions
        # By sign-in and then subject, oldest first. A subject's next event takes its last's place.
        self._pending: dict[str, dict[str, asyncio.Task[None]]] = {}
        self._asked: set[tuple[str, str]] = set()  # sign-ins and sessions whose last push asked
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
        if self._closed:
            return
        kind = event.activity.event
        # A question that is still open is news at any age.
        fresh = kind == "needs_input" or now() - event.activity.at <= FRESH
        news = kind in EVENTS and fresh and self._is_news(event)
        for subscription in self.subscriptions:
            sign_in_id = subscription.sign_in_id
            if news and kind in subscription.events:
                self._queue(event, sign_in_id, news=True)
            elif self._is_outdated(event, sign_in_id) and not self._is_pending(event, sign_in_id):
                self._queue(event, sign_in_id, news=False)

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

    def _is_outdated(self, event: Event, sign_in_id: str) -> bool:
        """Whether that browser shows a question of this session's which is no longer asked."""
        if (sign_in_id, event.session_id) not in self._asked:
            return False
        session = self._sessions.find(event.session_id)
        state = session.state if session else None
        return not (state and state.running and state.attention.state == "needs_input")

    def _is_pending(self, event: Event, sign_in_id: str) -> bool:
        task = self._pending.get(sign_in_id, {}).get(event.subject.id)
        return bool(task and not task.done())

    def _queue(self, event: Event, sign_in_id: str, *, news: bool) -> None:
        async def tell() -> None:
            if news:
                await self._deliver(event, sign_in_id)
            await self._withdraw(event, sign_in_id)

        pending = {
            s: task for s, task in self._pending.get(sign_in_id, {}).items() if not task.done()
        }
        if event.subject.id in pending:
            pending.pop(event.subject.id).cancel()
        elif len(pending) >= MAX_PENDING:
            pending.pop(next(iter(pending))).cancel()
        pending[event.subject.id] = spawn(tell())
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
            if not failure and event.activity.event == "needs_input":
                self._asked.add((sign_in_id, subject.id))
            elif not failure:
                self._asked.discard((sign_in_id, subject.id))
            if not (failure and failure.passing):
                return

    async def _withdraw(self, event: Event, sign_in_id: str) -> None:
        """Take back a question that was answered elsewhere, unless news has replaced it."""
        if self._is_outdated(event, sign_in_id):
            await asyncio.sleep(WITHDRAW_AFTER_S)
        if not self._is_outdated(event, sign_in_id):
            return
        self._asked.remove((sign_in_id, event.session_id))
        to = self.subscriptions.of(sign_in_id)
        if to and not (urlsplit(to.endpoint).hostname or "").endswith(NEVER_WITHDRAWN_AT):
            about = {"sessionId": event.session_id, "name": event.session_name}
            await self._send(about | {"message": "No longer waiting.", "withdrawn": True}, to)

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
