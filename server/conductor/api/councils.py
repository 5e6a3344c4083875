"""Councils: starting one, following and steering it, and judging its work."""

import asyncio
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from conductor.api import council_answers as answers
from conductor.api.bodies import CallersEnvironment, Key, Request, Text, Umask, Wait
from conductor.api.council_answers import CouncilAnswer, CouncilList, Removal, ReviewAnswer
from conductor.api.headless import directory
from conductor.auth.gate import Caller
from conductor.council import review, transcript
from conductor.council.council import Council, Message
from conductor.council.seating import Surroundings
from conductor.council.terms import Budget, Rounds, Terms, Words
from conductor.errors import Forbidden
from conductor.serving.downloads import as_file
from conductor.serving.parts import Director, TheChair, TheCouncils, TheRoots, TheSessions, TheVoice

router = APIRouter(prefix="/councils", tags=["councils"])


class CouncilStart(Terms, Request):
    project_dir: Text = Field(min_length=1)
    env: CallersEnvironment = None
    umask: Umask = None
    key: Key


class Injection(Request):
    message: Words
    key: Key


class Rejection(Request):
    feedback: Words
    resume: bool = Field(False, description="Have it go on at once.")
    key: Key


class Resumption(Request):
    max_rounds: Rounds | None = Field(default=None, description="How many more.")
    max_budget_usd: Budget | None = None


def _directs(caller: Caller, council: Council) -> bool:
    return caller.kind == "owner" or council.convener_id == caller.session_id


async def _directed(council_id: str, caller: Director, councils: TheCouncils) -> Council:
    council = councils.find(council_id)
    if caller.kind == "agent" and not (council and _directs(caller, council)):
        raise Forbidden("forbidden", "A session's own token covers only the councils it started.")
    return councils.get(council_id)


Directed = Annotated[Council, Depends(_directed)]


@router.post("", status_code=201)
async def start_council(
    body: CouncilStart, caller: Director, chair: TheChair, sessions: TheSessions, roots: TheRoots
) -> CouncilAnswer:
    """Start a council. It works on in the background."""
    convener = sessions.find(caller.session_id or "")
    project = await asyncio.to_thread(directory, body.project_dir, caller, convener, roots)
    terms = Terms(**body.model_dump(include=set(Terms.model_fields), by_alias=True))
    given = Surroundings(body.env, body.umask)
    council = await chair.start(terms, project, body.key, caller.session_id, given)
    return answers.whole(council, chair.seating)


@router.get("")
async def list_councils(caller: Director, councils: TheCouncils) -> CouncilList:
    """Newest first."""
    return CouncilList(councils=[answers.summary(c) for c in councils if _directs(caller, c)])


@router.get("/{council_id}")
async def get_council(
    council: Directed, councils: TheCouncils, chair: TheChair, wait: Wait = 0
) -> CouncilAnswer:
    """Its status, councillors, replies and votes. `wait` waits that many seconds for its end."""
    with suppress(TimeoutError):
        await asyncio.wait_for(councils.until(lambda: not council.running), wait)
    return answers.whole(council, chair.seating)


@router.delete("/{council_id}")
async def remove_council(council: Directed, chair: TheChair) -> Removal:
    """Forget one that has ended, and land nothing. Work that your branch lacks stays."""
    return Removal(kept=answers.kept(await chair.remove(council)))


@router.post("/{council_id}/inject")
async def inject(
    body: Injection, council: Directed, chair: TheChair, by: TheVoice
) -> CouncilAnswer:
    """Put a message in every councillor's prompt of the next round."""
    await chair.inject(council, Message(body.key, by, body.message))
    return answers.whole(council, chair.seating)


@router.post("/{council_id}/abort")
async def abort(council: Directed, chair: TheChair) -> CouncilAnswer:
    """Stop its sessions. Its worktrees and branches stay."""
    await chair.abort(council)
    return answers.whole(council, chair.seating)


@router.get("/{council_id}/review")
async def review_council(council: Directed) -> ReviewAnswer:
    """What it has changed, its plan and reviews, and what is not merged."""
    return answers.reviewed(council, await asyncio.to_thread(review.of, council))


@router.post("/{council_id}/accept")
async def accept(council: Directed, chair: TheChair) -> CouncilAnswer:
    """Land its work, and remove its plan, reviews, worktrees and branches. Unmerged work stays."""
    await chair.accept(council)
    return answers.whole(council, chair.seating)


@router.post("/{council_id}/reject")
async def reject(
    body: Rejection, council: Directed, chair: TheChair, by: TheVoice
) -> CouncilAnswer:
    """Commit the feedback to its plan. Its worktrees and branches stay."""
    feedback = Message(body.key, by, body.feedback, "rejection")
    await chair.reject(council, feedback, resume=body.resume)
    return answers.whole(council, chair.seating)


@router.post("/{council_id}/resume")
async def resume_council(
    council: Directed, chair: TheChair, body: Resumption | None = None
) -> CouncilAnswer:
    """Give more rounds to one that has ended and is not accepted."""
    body = body or Resumption()
    await chair.resume(council, body.max_rounds, body.max_budget_usd)
    return answers.whole(council, chair.seating)


@router.get(
    "/{council_id}/transcript",
    response_class=Response,
    responses={200: {"content": {"text/markdown": {}, "application/json": {}}}},
)
async def download_transcript(council: Directed, json: bool = False) -> Response:
    """Every round, message and vote, as a Markdown file. With `json`, as `{"markdown"}`."""
    text = await transcript.markdown(council)
    if json:
        return JSONResponse({"markdown": text})
    return as_file(f"council-{council.id}.md", text)
