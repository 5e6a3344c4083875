"""What has changed in a session's working directory."""

import re
from typing import Annotated

from fastapi import APIRouter
from pydantic import BeforeValidator, Field

from conductor.api.bodies import Answer
from conductor.errors import Unavailable
from conductor.serving.parts import AnyCaller, VisibleSession
from conductor.workspace.repository.changes import Letter

router = APIRouter(prefix="/sessions", tags=["files"])

Name = Annotated[str, BeforeValidator(lambda name: re.sub("[\ud800-\udfff]", "\ufffd", name))]


class FileChange(Answer):
    path: Name = Field(description="Bytes that are not UTF-8 appear as U+FFFD.")
    status: Letter
    added: int | None = Field(description="Null if its lines were not counted.")
    removed: int | None
    source: Name | None = Field(alias="from", description="Its name before a rename.")


class ChangeList(Answer):
    files: list[FileChange]
    total: int = Field(description="More than there are `files`, if some were left out.")
    repository: bool
    note: str


@router.get("/{session_id}/changes")
async def get_changes(session: VisibleSession, caller: AnyCaller) -> ChangeList:
    """The working directory against HEAD, with untracked files as added."""
    changes = await session.changes(caller.grant)
    if changes["repository"] and not changes["listed"]:
        raise Unavailable("git_failed", changes["note"])
    return ChangeList.model_validate(changes)
