"""The repositories, and each one's settings."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from conductor.api.bodies import Answer, Request
from conductor.api.commons.answers import Someone
from conductor.api.commons.visiting import Visiting
from conductor.commons.repositories import MAX_SETTING_S, Repository, Setting
from conductor.serving.parts import TheCommons, owner_only

router = APIRouter()


class Choices(Request):
    settings: dict[Setting, Annotated[int, Field(ge=1, le=MAX_SETTING_S)]] = Field({})
    disabled: bool | None = None


class RepositoryAnswer(Answer):
    id: str
    name: str
    root: str
    disabled: bool
    settings: dict[Setting, int]

    @classmethod
    def of(cls, repository: Repository) -> "RepositoryAnswer":
        return cls(**vars(repository), settings=repository.settings)


class Repositories(Answer):
    repositories: list[RepositoryAnswer]


class Standing(Answer):
    repository: RepositoryAnswer
    checkout: str
    root: str
    you: Someone | None = Field(description="Who the caller is taken for.")


@router.get("/repositories", dependencies=[owner_only])
async def list_repositories(commons: TheCommons) -> Repositories:
    """Every repository that has a commons."""
    return Repositories(repositories=list(map(RepositoryAnswer.of, commons.repositories)))


@router.get("/repository")
async def describe_repository(visit: Visiting, commons: TheCommons) -> Standing:
    """The caller's repository and its settings, its checkout, and who it is taken for."""
    place, known, actor = visit.place, commons.participant(visit), visit.actor
    return Standing(
        repository=RepositoryAnswer.of(commons.repositories.get(place.repo)),
        checkout=place.checkout,
        root=place.root,
        you=Someone.of(known) if known else Someone(**vars(actor), task="") if actor else None,
    )


@router.patch("/repository")
async def configure_repository(body: Choices, visit: Visiting, commons: TheCommons) -> Standing:
    """Change its settings. While it is disabled, writes are refused with the code `disabled`."""
    await commons.configure(visit.place.repo, body.settings, body.disabled)
    return await describe_repository(visit, commons)


@router.delete("/repository", status_code=204, dependencies=[owner_only])
async def purge_repository(visit: Visiting, commons: TheCommons) -> None:
    """Delete this commons, with its facts, activity and scratchpads."""
    await commons.purge(visit.place.repo)
