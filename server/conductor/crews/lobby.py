"""A connection to a run as a whole: its list of members, and its chat."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial

from conductor import protocol
from conductor.crews.control import Control
from conductor.crews.run import Run
from conductor.crews.runs import Runs
from conductor.errors import Conflict, Forbidden, Invalid, Limited
from conductor.hub.changes import Changes
from conductor.hub.chats import Chats
from conductor.hub.events import Event
from conductor.hub.sessions import Sessions
from conductor.protocol import Hello, Message
from conductor.session import chat
from conductor.session.chat import RUN_LINES, Chat, Chatter
from conductor.session.grant import Grant
from conductor.session.replies import Requests
from conductor.session.session import owner_name
from conductor.session.viewer import Viewer
from conductor.transport.channel import Channel, until_one_ends

ROSTER_EVERY_S = 0.1  # at most


@dataclass
class Lobbies:
    runs: Runs
    sessions: Sessions
    control: Control
    chats: Chats
    changes: Changes
    _chats: dict[str, Chat] = field(default_factory=dict)
    _present: dict[str, Viewer] = field(default_factory=dict)

    def chat_of(self, run: Run) -> Chat:
        if run.id not in self._chats:
            self._chats[run.id] = Chat(RUN_LINES)
            self.chats.keep(run.id, self._chats[run.id])
        return self._chats[run.id]

    def forget(self, run_id: str) -> None:
        self._chats.pop(run_id, None)
        self.chats.forget(run_id)

    def on_session(self, session_id: str) -> None:
        if session := self.sessions.find(session_id):
            for run, member in self.runs.seats(session_id):
                if member.live and member.session_id == session_id:
                    self.chat_of(run).follow(
                        session.state.attention, session.profile.agent_name, member.name
                    )

    def on_event(self, event: Event) -> None:
        for run, _ in self.runs.seats(event.session_id):
            self.chat_of(run).hear(event.activity)

    async def serve(self, run: Run, grant: Grant, channel: Channel, hello: Hello) -> None:
        viewer = Viewer(grant, hello, owner_name() if grant.owner else "Guest")
        deliver = partial(self._deliver, run, viewer.name)
        chatter = Chatter(self.chat_of(run), viewer, lambda: not run.live, deliver)
        viewer.notify("welcome", role=grant.role, owner=grant.owner, resume=viewer.resume)
        with grant.held(viewer.evict), chatter.listening() if hello.chat else nullcontext():
            self._enter(viewer, chatter.chat)
            try:
                loops = self._follow(run, viewer), self._read(run, channel, chatter)
                await until_one_ends(viewer.evicted, *loops, _write(channel, viewer))
            finally:
                self._leave(viewer, chatter.chat)

    def _enter(self, viewer: Viewer, thread: Chat) -> None:
        if earlier := self._present.get(viewer.id):
            earlier.evict(Conflict("replaced", "This viewer resumed on another connection."))
        elif not viewer.grant.owner:
            thread.note(f"{viewer.name} {'came back' if viewer.resumed else 'joined'}")
        self._present[viewer.id] = viewer

    def _leave(self, viewer: Viewer, thread: Chat) -> None:
        if self._present.get(viewer.id) is viewer:
            del self._present[viewer.id]
            if not viewer.grant.owner:
                thread.note(f"{viewer.name} left")

    async def _follow(self, run: Run, viewer: Viewer) -> None:
        told = None
        with self.changes.watch() as changed:
            while True:
                changed.clear()
                if (roster := {"members": self._roster(run), "live": run.live}) != told:
                    viewer.notify("members", **(told := roster))
                await asyncio.sleep(ROSTER_EVERY_S)
                if not (viewer.grant.owner or changed.is_set()):
                    self.runs.open_sessions(run.id)  # raises once it has ended
                await changed.wait()

    def _roster(self, run: Run) -> list[Message]:
        return [
            {
                "name": member.name,
                "status": member.status,
                "sessionId": session and session.id,
                "attention": session and session.state.attention.state,
            }
            for member in run.members
            for session in [self.sessions.find(member.session_id)]
        ]

    async def _read(self, run: Run, channel: Channel, chatter: Chatter) -> None:
        viewer, requests = chatter.viewer, Requests(chatter.viewer)
        while True:
            try:
                message = protocol.parse_control(await channel.receive())
                if message["t"] == "ping":
                    viewer.notify("pong")
                elif message["t"] in chat.REQUESTS:
                    requests.start(message, chatter.serve)
                elif message["t"] == "answer":
                    requests.start(message, partial(self._answer, run, viewer))
            except (Invalid, Limited) as refusal:
                viewer.tell("error", protocol.error_frame(refusal))

    async def _answer(self, run: Run, viewer: Viewer, request: Message) -> None:
        if viewer.grant.role != "control":
            raise Forbidden("view_only", "A view link cannot answer. Ask for a control link.")
        session = self.sessions.get_running(run.member(protocol.text(request, "on")).session_id)
        choice = protocol.whole_number({"choice": None} | request, "choice")
        await session.answer(protocol.text(request, "questionId"), choice, viewer.name)

    async def _deliver(self, run: Run, by: str, text: str, to: str) -> str:
        ((member, outcome, reason),) = await self.control.broadcast(run, text, [to], by)
        if not outcome:
            raise Conflict("skipped", f"Skipped {member} ({reason.rstrip('.')}).")
        return outcome


async def _write(channel: Channel, viewer: Viewer) -> None:
    while True:
        viewer.wake.clear()
        while frame := viewer.outbox.take():
            await channel.send(frame)
        await viewer.wake.wait()
