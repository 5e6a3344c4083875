"""The routes of a workbench or of a switchyard, and how their failures are answered."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from conductor import __version__, api, pages
from conductor.api import metrics as metrics_api
from conductor.api import reach
from conductor.api import switchyard as switchyard_api
from conductor.api.description import Described
from conductor.errors import ConductorError, is_disk_full
from conductor.pages import switchyard as switchyard_pages
from conductor.pages.problems import problem_page, wants_page
from conductor.paths import shipped
from conductor.serving.assets import Assets
from conductor.serving.problems import as_problem, problem_for


def routes(*, as_switchyard: bool = False) -> FastAPI:
    app = Described(
        title="Conductor",
        version=__version__,
        description="Send the workbench token, or a link's, as `Authorization: Bearer <token>`.",
        docs_url=None,  # both load their scripts from other origins
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for folder in ("static", "vendor"):  # first, since most requests are theirs
        app.mount(f"/{folder}", Assets(directory=shipped("web") / folder))
    app.include_router(reach.router)
    app.include_router(metrics_api.router)
    for area in (switchyard_api, switchyard_pages) if as_switchyard else (api, pages):
        app.include_router(area.router)
    for kind in (ConductorError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, _on_failure)
    app.add_exception_handler(OSError, _on_os_error)
    return app


async def _on_os_error(request: HTTPConnection, error: Exception) -> Response:
    """Any but a full disk is a fault of ours, which is to be logged as one."""
    if not is_disk_full(error):
        raise error
    return await _on_failure(request, error)


async def _on_failure(request: HTTPConnection, error: Exception) -> Response:
    problem = as_problem(request, error)
    if isinstance(request, Request) and wants_page(request):
        return problem_page(request, problem)
    return problem_for(request.scope, problem)
