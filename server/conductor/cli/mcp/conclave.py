"""Conclave's verbs. Each tool answers with what the command would print."""

import threading
from collections.abc import Callable
from typing import Literal

from conductor.cli.client import Client
from conductor.cli.conclave.verbs import Show, Verbs
from conductor.cli.mcp.calling import call
from conductor.conclave import lines
from conductor.errors import Conflict
from conductor.protocol import Message

WAIT_S = 50  # Codex gives a tool a minute


def _verbs() -> Verbs:
    return Verbs(Client(None))


async def delivering(request: Callable[[Show], Message]) -> Message:
    """A result that comes after the agent has given up on the call must stay unread."""
    abandoned = threading.Event()

    def show(_: Message) -> None:
        if abandoned.is_set():
            raise Conflict("abandoned", "The call was cancelled.")

    try:
        return await call(lambda: request(show))
    finally:
        abandoned.set()


async def conclave_spawn(
    harness: Literal["claude", "codex", "opencode"],
    message: str,
    name: str | None = None,
    cwd: str = ".",
    model: str | None = None,
    effort: str | None = None,
    flags: list[str] | None = None,
) -> str:
    """Start a child agent, which acts without permission prompts and sees none of your context.

    Make the message a whole brief. Its result comes from conclave_wait, or later as a message.
    """
    knobs = {"name": name, "model": model, "effort": effort, "flags": flags or []}
    told = await delivering(lambda show: _verbs().spawn(harness, message, cwd, knobs, show))
    return lines.of(told)


async def conclave_send(to: str, message: str) -> str:
    """Give a child, by its id, its next turn; or message a live session by its address."""
    return lines.of(await call(lambda: _verbs().send(to, message)))


async def conclave_wait(id: str, timeout_seconds: float = WAIT_S) -> str:  # noqa: A002
    """A child's oldest unread result. After TIMEOUT nothing is lost: call it again."""
    return lines.of(await delivering(lambda show: _verbs().wait(id, timeout_seconds, show)))


async def conclave_list() -> str:
    """Your children: whether each is busy, and how many of its results are unread."""
    told = await call(lambda: _verbs().children(everyones=False))
    return lines.children(told, with_parent=False) or "You have no children."


async def conclave_cancel(id: str) -> str:  # noqa: A002
    """Stop a child's running and queued turns. It can still be sent to."""
    return lines.of(await call(lambda: _verbs().cancel(id)))


async def conclave_doctor() -> str:
    """Test that results can be pushed to you."""
    return lines.of(await call(_verbs().doctor))


TOOLS = (
    *(conclave_spawn, conclave_send, conclave_wait),
    *(conclave_list, conclave_cancel, conclave_doctor),
)
