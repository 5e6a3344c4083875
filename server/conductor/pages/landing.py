"""The Land dialog, and Tidy."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Request, Response

from conductor.errors import Invalid
from conductor.hub.worktrees import Tidied
from conductor.pages.rendering import page
from conductor.pages.replies import say
from conductor.serving.parts import OwnedWorktree, TheVoice, TheWorktrees
from conductor.workspace.landing import Method

router = APIRouter(prefix="/worktrees/{worktree_id}")

Text = Annotated[str, Form()]


@dataclass
class Dialog:
    request: Request
    worktree: OwnedWorktree
    worktrees: TheWorktrees

    async def show(self) -> Response:
        return page(
            self.request,
            "dialogs/land.html",
            worktree=self.worktree,
            preview=await self.worktrees.preview(self.worktree),
            at_work=self.worktrees.at_work_in(self.worktree),
        )


TheDialog = Annotated[Dialog, Depends()]


def tidy_report(request: Request, tidied: Tidied) -> Response:
    return page(request, "dialogs/tidied.html", tidied=tidied)


@router.get("")
async def preview(dialog: TheDialog) -> Response:
    return await dialog.show()


@router.post("/commit")
async def commit(dialog: TheDialog, message: Text = "") -> Response:
    if not message.strip():
        raise Invalid("bad_request", "A commit needs a message.")
    await dialog.worktrees.commit(dialog.worktree, message)
    return say("Committed", await dialog.show())


@router.post("/land")
async def land(
    dialog: TheDialog, method: Annotated[Method, Form()], tip: Text, message: Text = ""
) -> Response:
    made = await dialog.worktrees.land(dialog.worktree, method, message.strip(), tip)
    return say(f"Landed as {made[:7]}", await dialog.show())


@router.post("/hand-back")
async def hand_back(worktree: OwnedWorktree, worktrees: TheWorktrees, by: TheVoice) -> Response:
    taken = await worktrees.hand_back(worktree, by) == "taken"
    return say("The agent has the conflict" if taken else "The prompt waits for the agent")


@router.post("/tidy")
async def tidy(request: Request, worktree: OwnedWorktree, worktrees: TheWorktrees) -> Response:
    return tidy_report(request, await worktrees.tidy([worktree]))
