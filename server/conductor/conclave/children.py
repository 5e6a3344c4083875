"""The verbs of `conclave`. Each answer is what the command prints, as fields."""

import asyncio
import re
from collections.abc import AsyncGenerator
from dataclasses import dataclass, replace

from conductor.agents import inboxes
from conductor.auth.gate import Caller
from conductor.conclave.parents import Parent, terminal_at
from conductor.conclave.results import Results, told
from conductor.errors import Conflict, Forbidden, Invalid, NotFound
from conductor.hub.inbox import Inbox
from conductor.hub.sessions import Sessions
from conductor.paths import DataDir
from conductor.protocol import Message, plain
from conductor.session.session import Session
from conductor.turns.headless import Commission, Headless
from conductor.turns.queue import checked_message
from conductor.turns.rows import Turn
from conductor.turns.session import HeadlessSession

MAX_NAME_CHARS = 48
PROBE = (
    "[conclave] This is the probe of `conclave doctor`. Results that nobody waits for will reach "
    "you as it did. It needs no answer."
)


@dataclass(frozen=True)
class Call:
    """One command, by whom and from where."""

    caller: Caller
    parent: Parent
    key: str
    env: dict[str, str]


@dataclass
class Children:
    headless: Headless
    sessions: Sessions
    inbox: Inbox
    results: Results

    async def spawn(self, call: Call, commission: Commission, message: str) -> Message:
        """Returns once the agent has named its conversation, or has ended without doing so."""
        if not re.fullmatch(f"[A-Za-z0-9_-]{{1,{MAX_NAME_CHARS}}}", commission.name):
            words = f"--name takes letters, digits, '_' and '-', at most {MAX_NAME_CHARS} of them."
            raise Invalid("bad_name", words)
        parent, setup = call.parent, commission.setup
        setup.parent_address, setup.reports_outside = parent.address, parent.outside
        child = await self.headless.create(
            replace(
                commission,
                parent=parent.session,
                numbered=True,
                parent_env=inboxes.needed(call.env) if parent.outside else {},
                first=Turn(key=call.key, by=parent.name, message=message),
            )
        )
        with self.results.visit(child):
            await child.turns.until(lambda: child.turns.began or not child.is_pending(1))
            if not child.turns.began and (turn := await child.result(1)).status != "done":
                return told(child, turn)
        described = _described(child, unread=0)
        return {"status": "spawned"} | {
            key: described[key] for key in ("id", "harness", "session", "sessionId")
        }

    async def send(self, call: Call, to: str, message: str) -> Message:
        checked_message(message)
        sent: Message = {"status": "sent", "id": to, "turn": None}
        recipient = self._recipient(call, to)
        if recipient and recipient not in (call.parent.session, self._parent_of(call)):
            call.caller.require_child(recipient.id)
        if isinstance(recipient, HeadlessSession) and recipient.profile.name == to:
            with self.results.visit(recipient):
                turn = Turn(key=call.key, by=call.parent.name, message=message)
                if recipient is self._parent_of(call):  # a child cannot wait for its parent
                    turn.delivery = recipient.delivery
                return sent | {"turn": await self.headless.send(recipient, turn)}
        if recipient:
            await self.inbox.send(recipient, message, sender=call.parent.name, key=call.key)
        elif address := inboxes.Address.parse(to):
            await self._push(call, address, message, await self._env_for(call, to))
        else:
            words = f"No child {plain(to, 300)}, and no live session by that address."
            raise NotFound("child_not_found", words)
        return sent

    async def wait(self, child: HeadlessSession, within_s: float | None) -> AsyncGenerator[Message]:
        """One answer. If it is a result, that is held for as long as this is not closed."""
        async with self.results.claim(child, within_s) as turn:
            if turn:
                yield told(child, turn)
                await child.turns.until(lambda: False)
            else:
                busy = bool(child.turns.pending)
                yield {
                    "status": "timeout",
                    "id": child.profile.name,
                    "after": within_s,
                    "busy": busy,
                }

    async def cancel(self, child: HeadlessSession) -> Message:
        turns = await child.turns.cancel(delivery="delivered")
        return {"status": "cancelled", "id": child.profile.name, "turns": turns}

    async def listed(self, call: Call, *, everyones: bool) -> list[Message]:
        unread = await self.headless.facilities.log.owed_counts()
        return [
            _described(child, unread.get(child.id, 0))
            for child in self.headless.all
            if child.setup.origin == "conclave"
            and (call.caller.kind == "owner" or child.id in call.caller.children)
            and (everyones or call.parent.has(child))
        ]

    async def probe(self, call: Call) -> Message:
        parent = call.parent
        if isinstance(parent.session, HeadlessSession):
            return {"status": "child", "id": parent.session.profile.name}
        if parent.outside and (address := inboxes.Address.parse(parent.address)):
            await self._push(call, address, PROBE, call.env)
        elif parent.session and not parent.session.agent.is_plain:
            await self.inbox.send(parent.session, PROBE, sender="conclave", key=call.key)
        else:
            raise Conflict(
                "no_session",
                "No session: this is not inside Claude Code, Codex or OpenCode, or it is inside an "
                "OpenCode without the plugin of `conclave install`. Results wait for `wait`.",
            )
        return {"status": "probed", "address": parent.address}

    def get(self, caller: Caller, name: str) -> HeadlessSession:
        if not (child := self.headless.named(name)):
            raise NotFound("child_not_found", f"No child {plain(name, 300)}.")
        caller.require_child(child.id)
        return child

    def _recipient(self, call: Call, to: str) -> Session | None:
        """The session of ours that an id or an address means."""
        me = call.parent.session
        # A parent keeps the address that its child was told, through /clear and through a resume.
        if isinstance(me, HeadlessSession) and to and to == me.setup.parent_address:
            return None if me.setup.reports_outside else self.sessions.parent(me)
        recipient = self.headless.named(to) or terminal_at(self.sessions, to)
        if recipient and recipient.agent.is_plain:
            raise Forbidden("plain_shell", f"{to} is a plain shell, which would run the message.")
        return recipient

    def _parent_of(self, call: Call) -> Session | None:
        return call.parent.session and self.sessions.parent(call.parent.session)

    async def _env_for(self, call: Call, to: str) -> dict[str, str]:
        """A child was not given what it takes to reach its parent, but that was kept for it."""
        me = call.parent.session
        if isinstance(me, HeadlessSession) and to == me.setup.parent_address:
            return (await asyncio.to_thread(me.folder.secrets)).parent_env
        return call.env

    async def _push(
        self, call: Call, address: inboxes.Address, text: str, env: dict[str, str]
    ) -> None:
        overflow = DataDir(self.headless.facilities.settings.data_dir).messages / call.key
        await asyncio.to_thread(inboxes.push, address, text, inboxes.needed(env), overflow)


def _described(child: HeadlessSession, unread: int) -> Message:
    at_work = "busy" if child.turns.pending else "idle"
    given = child.setup.given_cwd
    return {
        "id": child.profile.name,
        "harness": child.profile.agent_id,
        "status": at_work if child.state.running else "stopped",
        "turn": child.turns.last,
        "unread": unread,
        "session": child.state.knowledge.conversation.id or None,
        "cwd": given if given.startswith("/") else child.profile.cwd,
        "parent": child.setup.parent_address or None,
        "sessionId": child.id,
    }
