"""Plans and reviews. Each tool answers with the API's JSON."""

import json
from typing import Literal

from conductor.cli.client import Client
from conductor.cli.mcp.calling import call
from conductor.cli.mcp.conclave import WAIT_S
from conductor.cli.studies import Studies

Engine = Literal["claude", "codex", "opencode"]


async def _start(kind: str, cwd: str, **terms: object) -> str:
    study = await call(lambda: Studies(Client(None), kind).start(cwd, terms))
    return json.dumps(study, ensure_ascii=False)


async def _status(kind: str, study_id: str, wait_s: float) -> str:
    study = await call(lambda: Studies(Client(None), kind).status(study_id, wait_s))
    study.pop("findings", None)  # the report says the same
    return json.dumps(study, ensure_ascii=False)


async def ultraplan_start(
    task: str,
    cwd: str = ".",
    engine: Engine = "claude",
    model: str | None = None,
    timeout_minutes: int | None = None,
) -> str:
    """Have another agent explore the project at its greatest effort, and write a plan for `task`.

    It changes nothing, and has 30 minutes. Get the plan from ultraplan_status.
    """
    return await _start(
        "plan", cwd, task=task, engine=engine, model=model, timeoutMinutes=timeout_minutes
    )


async def ultraplan_status(id: str, wait_seconds: float = WAIT_S) -> str:  # noqa: A002
    """Wait a while for a plan. Call it again for as long as its status is "running"."""
    return await _status("plan", id, wait_seconds)


async def ultrareview_start(
    cwd: str = ".",
    reviewers: int | None = None,
    angles: list[str] | None = None,
    focus: str | None = None,
    base: str | None = None,
    whole_project: bool = False,
    engine: Engine = "claude",
    model: str | None = None,
    timeout_minutes: int | None = None,
) -> str:
    """Have 1 to 20 agents (5) review this branch's changes, committed or not, and cross-check.

    Each takes an angle, such as security, logic or tests. `base` is the branch to compare with.
    They change nothing. Get the report from ultrareview_status.
    """
    what = {"angles": angles, "focus": focus, "base": base, "all": whole_project}
    who = {"reviewers": reviewers, "engine": engine, "model": model}
    return await _start("review", cwd, **what, **who, timeoutMinutes=timeout_minutes)


async def ultrareview_status(id: str, wait_seconds: float = WAIT_S) -> str:  # noqa: A002
    """Wait a while for a review's report. Call it again for as long as its status is "running"."""
    return await _status("review", id, wait_seconds)


TOOLS = (ultraplan_start, ultraplan_status, ultrareview_start, ultrareview_status)
