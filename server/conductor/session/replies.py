"""What a viewer is told of the agent's state, and what it may ask to have typed."""

from collections.abc import Callable, Coroutine
from itertools import cycle
from typing import Any, NamedTuple

from conductor import protocol
from conductor.background import Tasks
from conductor.errors import ConductorError, Limited
from conductor.protocol import Message
from conductor.session.attention.tracker import Attention
from conductor.session.viewer import Viewer

REQUESTS = ("answer", "submit", "prompt", "image")
PREVIEW_CHARS = 200
MAX_OPEN_REQUESTS = 8

Serving = Coroutine[Any, Any, str | None]  # gives the outcome of a request


class Waiting(NamedTuple):
    """A prompt that the agent has not been given yet."""

    id: str
    text: str
    obstacle: str


def attention_frame(attention: Attention, prompts: list[Waiting]) -> bytes:
    waiting = [
        prompt._asdict() | {"text": protocol.plain(prompt.text[:4096], PREVIEW_CHARS)}
        for prompt in prompts
    ]
    return protocol.control(
        "attention",
        state=attention.state,
        message=attention.message,
        words=attention.words,
        subject=attention.subject,
        questionId=attention.question_id,
        choices=[{"label": label} for label in attention.choices],
        dialog=attention.dialog,
        prompts=waiting,
    )


class Requests:
    """A viewer's. Each is served beside the reading, since it may take seconds, and outlasts it."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._open = Tasks()
        self._slots = cycle(range(64))

    def start(self, request: Message, begin: Callable[[Message], Serving]) -> None:
        topic = f"result {next(self._slots)}"  # bounds what a viewer that never reads can pile up
        work = begin(request)  # even if it is refused, since an image takes its upload with it
        if len(self._open) >= MAX_OPEN_REQUESTS:
            work.close()
            refusal = Limited("too_many_requests", f"{MAX_OPEN_REQUESTS} requests are still open.")
            self._viewer.tell(topic, _failure_frame(request, refusal))
            raise refusal

        async def serve() -> None:
            self._viewer.tell(topic, await _result_frame(request, work))

        self._open.start(serve())


async def _result_frame(request: Message, work: Serving) -> bytes:
    try:
        outcome = await work or "done"
    except ConductorError as error:
        return _failure_frame(request, error)
    return protocol.control("result", id=request.get("id"), outcome=outcome)


def _failure_frame(request: Message, error: ConductorError) -> bytes:
    return protocol.control("result", id=request.get("id"), error=error.as_json())
