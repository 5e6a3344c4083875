"""Landing a worktree's work, and tidying it away."""

from fastapi import APIRouter
from pydantic import Field

from conductor.api.attention import Submitted
from conductor.api.bodies import Answer, Request, Text
from conductor.hub.worktrees import Tidied
from conductor.serving.parts import OwnedWorktree, TheVoice, TheWorktrees, owner_only
from conductor.workspace.diffs import Diff
from conductor.workspace.landing import Method
from conductor.workspace.worktrees import Worktree

router = APIRouter(prefix="/worktrees", tags=["worktrees"], dependencies=[owner_only])


class WorktreeAnswer(Answer):
    id: str
    path: str
    branch: str


class WorktreeList(Answer):
    worktrees: list[WorktreeAnswer]


class ChangedFile(Answer):
    path: str
    added: int
    removed: int
    patch: str = Field(description="Empty for a binary file, and past the limits.")


class CommitAnswer(Answer):
    id: str
    subject: str


class PreviewAnswer(WorktreeAnswer):
    target: str
    tip: str
    commits: list[CommitAnswer]
    files: list[ChangedFile]
    uncommitted: list[ChangedFile]
    conflicts: list[str]
    obstacle: str = Field(description="Why the checkout cannot take it now, if it cannot.")


class CommitRequest(Request):
    message: Text = Field(min_length=1)


class LandRequest(Request):
    method: Method = "merge"
    message: Text = ""
    tip: str = Field("", description="As previewed. 409 if the branch has moved since.")


class Landed(Answer):
    commit: str


class KeptAnswer(WorktreeAnswer):
    reason: str


class TidyAnswer(Answer):
    removed: list[WorktreeAnswer]
    kept: list[KeptAnswer]


def _facts(worktree: Worktree) -> dict[str, str]:
    return {"id": worktree.id, "path": str(worktree.path), "branch": worktree.branch}


def changed_files(diff: Diff) -> list[ChangedFile]:
    return [ChangedFile(**file._asdict(), patch="\n".join(file.lines)) for file in diff.files]


def tidy_answer(tidied: Tidied) -> TidyAnswer:
    return TidyAnswer(
        removed=[WorktreeAnswer(**_facts(worktree)) for worktree in tidied.removed],
        kept=[KeptAnswer(**_facts(worktree), reason=reason) for worktree, reason in tidied.kept],
    )


@router.get("")
async def list_worktrees(worktrees: TheWorktrees) -> WorktreeList:
    """Those that this server has made, and not tidied away."""
    return WorktreeList(worktrees=[WorktreeAnswer(**_facts(each)) for each in worktrees])


@router.get("/{worktree_id}")
async def preview(worktree: OwnedWorktree, worktrees: TheWorktrees) -> PreviewAnswer:
    """What landing it would bring, and whether it merges cleanly. Nothing is changed."""
    found = await worktrees.preview(worktree)
    return PreviewAnswer.model_validate(
        _facts(worktree)
        | found._asdict()
        | {"files": changed_files(found.diff), "uncommitted": changed_files(found.uncommitted)}
        | {"commits": [commit._asdict() for commit in found.commits]}
    )


@router.post("/{worktree_id}/commit", status_code=204)
async def commit(body: CommitRequest, worktree: OwnedWorktree, worktrees: TheWorktrees) -> None:
    """Commit its uncommitted work, with the owner's git configuration."""
    await worktrees.commit(worktree, body.message)


@router.post("/{worktree_id}/land")
async def land(body: LandRequest, worktree: OwnedWorktree, worktrees: TheWorktrees) -> Landed:
    """Merge or squash its commits into the checkout that it came from, as the owner."""
    return Landed(commit=await worktrees.land(worktree, body.method, body.message, body.tip))


@router.post("/{worktree_id}/hand-back")
async def hand_back(worktree: OwnedWorktree, worktrees: TheWorktrees, by: TheVoice) -> Submitted:
    """Prompt its agent to resolve the conflicts."""
    return Submitted(outcome=await worktrees.hand_back(worktree, by))


@router.post("/{worktree_id}/tidy")
async def tidy(worktree: OwnedWorktree, worktrees: TheWorktrees) -> TidyAnswer:
    """Remove it and its branch if all its work is merged, or say why it is kept."""
    return tidy_answer(await worktrees.tidy([worktree]))
