"""What a viewer is told of the agent's state, and what it may ask to have typed."""

from collections.abc import Awaitable
from typing import NamedTuple

from conductor import protocol
from conductor.errors import ConductorError
from conductor.protocol import Message
from conductor.session.attention.tracker import Attention

REQUESTS = ("answer", "submit", "prompt", "image")
PREVIEW_CHARS = 200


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


async def result_frame(request: Message, work: Awaitable[str | None]) -> bytes:
    """Says how one of the REQUESTS went."""
    try:
        outcome = await work or "done"
    except ConductorError as error:
        failure = {"code": error.code, "message": error.message}
        return protocol.control("result", id=request.get("id"), error=failure)
    return protocol.control("result", id=request.get("id"), outcome=outcome)
