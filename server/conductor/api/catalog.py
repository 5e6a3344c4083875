"""What can be launched, and where."""

from fastapi import APIRouter

from conductor.agents.environment import is_installed
from conductor.api.bodies import Answer
from conductor.serving.parts import TheCatalog, TheRoots, owner_only
from conductor.workspace import git

router = APIRouter(tags=["catalog"], dependencies=[owner_only])


class AgentAnswer(Answer):
    id: str
    name: str
    description: str
    command: list[str]
    allow_args: bool
    icon: str
    site: str | None
    available: bool


class CatalogAnswer(Answer):
    agents: list[AgentAnswer]


class Directory(Answer):
    path: str
    git: git.Kind | None


class Directories(Answer):
    directories: list[Directory]


@router.get("/catalog")
def list_agents(catalog: TheCatalog) -> CatalogAnswer:
    """The agents, and whether each one's program is installed."""
    return CatalogAnswer(
        agents=[
            AgentAnswer(
                **agent.model_dump(exclude={"name"}),
                name=agent.title,
                available=is_installed(agent),
            )
            for agent in catalog
        ]
    )


@router.get("/paths")
def complete_path(roots: TheRoots, path: str = "") -> Directories:
    """The directories whose path begins with `path`; without it, the allowed roots."""
    return Directories(directories=[Directory(**found._asdict()) for found in roots.complete(path)])
