"""Councils. Each tool answers with the API's JSON, less what would crowd an agent's context."""

# ruff: noqa: A002, N803 (the arguments have the names that the API gives them)

import json
from collections.abc import Callable
from typing import Any

from conductor.cli.asking import given
from conductor.cli.client import Client
from conductor.cli.councils import Councils
from conductor.cli.mcp.calling import call
from conductor.cli.mcp.conclave import WAIT_S
from conductor.protocol import Message

MAX_REPLY_CHARS = 2000  # from its end, where the verdict is


async def _ask(request: Callable[[Councils], Message]) -> str:
    answer = await call(lambda: request(Councils(Client(None))))
    for response in answer.get("responses", ()):
        recent = response["round"] >= answer["round"] - 1
        response["text"] = response["text"][-MAX_REPLY_CHARS:] if recent else ""
    for file in answer.get("changedFiles", ()):
        del file["patch"]
    return json.dumps(answer, ensure_ascii=False)


async def council_start(
    task: str,
    projectDir: str = ".",
    agents: list[dict[str, Any]] | None = None,
    maxRounds: int | None = None,
    agentTimeoutMs: int | None = None,
    maxTurnsPerAgent: int | None = None,
    maxBudgetUsd: float | None = None,
    defaultPermissionMode: str | None = None,
    hold: bool = False,
) -> str:
    """Have several agents plan, build and review `task` in rounds, until all vote that it is done.

    Each has a git worktree, begun at the last commit. Their work is merged into the current branch
    after each round, or with `hold` only when it is accepted. An agent is {"name", "persona",
    "engine": "claude" | "codex" | …, "model"}; left out, there are three. It returns at once.
    """
    terms = given(
        task=task,
        agents=agents,
        maxRounds=maxRounds,
        agentTimeoutMs=agentTimeoutMs,
        maxTurnsPerAgent=maxTurnsPerAgent,
        maxBudgetUsd=maxBudgetUsd,
        defaultPermissionMode=defaultPermissionMode,
        hold=hold,
    )
    return await _ask(lambda councils: councils.start(projectDir, terms))


async def council_status(id: str, waitSeconds: float = 0) -> str:
    """Its status, votes and latest replies. It can wait for the end, up to 50 s at a time."""
    return await _ask(lambda councils: councils.status(id, min(waitSeconds, WAIT_S)))


async def council_inject(id: str, message: str) -> str:
    """Give every councillor a message in the next round."""
    return await _ask(lambda councils: councils.inject(id, message))


async def council_abort(id: str) -> str:
    """Stop its councillors. Their worktrees and branches stay."""
    return await _ask(lambda councils: councils.abort(id))


async def council_review(id: str) -> str:
    """The files that it has changed, its plan and reviews, and any work that is not merged."""
    return await _ask(lambda councils: councils.review(id))


async def council_accept(id: str) -> str:
    """Keep its work, and remove its plan, reviews, worktrees and branches. See `kept` after."""
    return await _ask(lambda councils: councils.accept(id))


async def council_reject(id: str, feedback: str, resume: bool = False) -> str:
    """Commit your feedback to its plan. With `resume` it deals with that at once."""
    return await _ask(lambda councils: councils.reject(id, feedback, resume=resume))


async def council_resume(
    id: str, maxRounds: int | None = None, maxBudgetUsd: float | None = None
) -> str:
    """Give more rounds to a council that has ended and is not accepted."""
    return await _ask(lambda councils: councils.resume(id, maxRounds, maxBudgetUsd))


TOOLS = (
    *(council_start, council_status, council_inject, council_abort),
    *(council_review, council_accept, council_reject, council_resume),
)
