"""The chat of the people on a session or a run, with its agents' questions in it."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import time
from typing import Literal

from conductor import protocol
from conductor.errors import Conflict, Forbidden, Invalid, Limited, NotFound, TooLarge
from conductor.protocol import Message, plain
from conductor.session.attention.tracker import Attention
from conductor.session.quotes import Quote
from conductor.session.state import Activity
from conductor.session.viewer import Viewer
from conductor.transport.buckets import Bucket

REQUESTS = ("chat", "chatSend")
SESSION_LINES = 200
RUN_LINES = 500
MAX_LINE_BYTES = 2048
LINES_A_SECOND, BURST = 10, 20


@dataclass
class Line:
    id: int
    kind: Literal["said", "note", "question"]
    text: str
    by: str = ""
    on: str = ""  # in a run, the member that it is about
    at: float = field(default_factory=time)
    number: int = 0  # how many lines were said up to this one, which unread counts go by
    question_id: str = ""
    choices: tuple[str, ...] = ()
    open: bool = False  # a question, for as long as it can be answered
    handled_by: str = ""  # who answered it, or sent it to an agent
    handled_at: float = 0
    sent_to: str = ""
    quote: Quote | None = None  # the lines of a file that it comments on

    def frame(self, *, view_only: bool) -> bytes:
        renamed = {"question_id": "questionId", "sent_to": "sentTo"}
        renamed |= {"handled_by": "handledBy", "handled_at": "handledAt"}
        fields = vars(self) | {"quote": self.quote and self.quote.fields(view_only=view_only)}
        return protocol.control("chat", **{renamed.get(k, k): v for k, v in fields.items()})


def checked(text: str) -> str:
    """A message as it is kept."""
    if len(text.encode(errors="replace")) > MAX_LINE_BYTES:
        raise TooLarge("chat_too_long", f"A chat message is at most {MAX_LINE_BYTES} bytes.")
    if not (text := "\n".join(plain(row, MAX_LINE_BYTES) for row in text.splitlines()).strip()):
        raise Invalid("empty_message", "The message has no text.")
    return text


class Chat:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.lines: deque[Line] = deque(maxlen=limit)
        self.said = 0
        self.listeners: list[Callable[[Line], None]] = []  # told of each new or changed line

    def restore(self, lines: list[Line]) -> None:
        self.lines.extend(lines)
        self.said = max((line.number for line in lines), default=0)

    def say(self, text: str, by: str, on: str = "", quote: Quote | None = None) -> Line:
        line = Line(self._next_id, "said", checked(text), by, plain(on), quote=quote)
        self.said += 1
        return self._add(line)

    def note(self, text: str) -> None:
        self._add(Line(self._next_id, "note", text))

    def follow(self, attention: Attention, by: str, on: str = "") -> None:
        """Keep one open line for whatever this agent asks now."""
        asks = attention.state == "needs_input"
        asked = (
            attention.question_id or "",
            attention.message or "Waiting for you",
            attention.choices,
        )
        if line := next((each for each in self.lines if each.open and each.on == on), None):
            if asks and (line.question_id, line.text, line.choices) == asked:
                return
            line.open = False
            self._tell(line)
        if asks:
            line = Line(self._next_id, "question", asked[1], by, on, open=True)
            line.question_id, _, line.choices = asked
            self._add(line)

    def hear(self, activity: Activity) -> None:
        """An answer names who gave it."""
        if question_id := activity.details.get("questionId"):
            for line in self.lines:
                if line.question_id == question_id:
                    self.mark(line, activity.details.get("by", ""))

    def mark(self, line: Line, by: str, sent_to: str = "") -> None:
        line.handled_by, line.handled_at, line.sent_to = by, time(), sent_to
        self._tell(line)

    @property
    def _next_id(self) -> int:
        return self.lines[-1].id + 1 if self.lines else 1

    def _add(self, line: Line) -> Line:
        line.number = self.said
        self.lines.append(line)
        self._tell(line)
        return line

    def _tell(self, line: Line) -> None:
        for listener in self.listeners:
            listener(line)


@dataclass
class Chatter:
    """One viewer's part in a chat."""

    chat: Chat
    viewer: Viewer
    is_over: Callable[[], bool]
    deliver: Callable[[str, str], Awaitable[str]]  # types a text into the agent, or a named member
    to_shell: bool = False  # what is typed will run
    _pace: Bucket = field(default_factory=lambda: Bucket(LINES_A_SECOND, BURST))

    @contextmanager
    def listening(self) -> Iterator[None]:
        self.viewer.notify("thread", said=self.chat.said, limit=self.chat.limit)
        for line in self.chat.lines:
            self._show(line)
        self.chat.listeners.append(self._show)
        try:
            yield
        finally:
            self.chat.listeners.remove(self._show)

    async def serve(self, request: Message) -> str:
        """One of the REQUESTS."""
        self.take_turn()
        if request["t"] == "chat":
            text, on = protocol.text(request, "text"), protocol.text(request, "on")
            return str(self.chat.say(text, self.viewer.name, on).id)
        return await self._send(
            protocol.whole_number(request, "line"), protocol.text(request, "to")
        )

    def take_turn(self) -> None:
        if self.is_over():
            raise Conflict("chat_ended", "This chat has ended.")
        if not self._pace.take():
            words = f"A chat takes {LINES_A_SECOND} messages a second, and {BURST} at once."
            raise Limited("too_many_messages", words)

    async def type(self, text: str, to: str = "") -> str:
        self._require_control()
        return await self.deliver(text, to)

    def post(self, text: str, quote: Quote | None, *, sent: bool) -> Line:
        line = self.chat.say(text, self.viewer.name, quote=quote)
        if sent:
            self.chat.mark(line, self.viewer.name)
        return line

    def _require_control(self) -> None:
        if self.viewer.grant.role != "control":
            raise Forbidden("view_only", "A view link cannot type. Ask for a control link.")

    async def _send(self, line_id: int, to: str) -> str:
        self._require_control()
        said = (line for line in self.chat.lines if line.id == line_id and line.kind == "said")
        if not (line := next(said, None)):
            raise NotFound("no_such_line", "That message is no longer in the chat.")
        text = line.quote.prompt(line.text, to_shell=self.to_shell) if line.quote else line.text
        outcome = await self.deliver(text, to)
        self.chat.mark(line, self.viewer.name, plain(to))
        return outcome

    def _show(self, line: Line) -> None:
        frame = line.frame(view_only=self.viewer.grant.role != "control")
        self.viewer.tell(f"chat {line.id % self.chat.limit}", frame)  # so it is bounded
