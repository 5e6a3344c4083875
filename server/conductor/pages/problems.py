"""A failure as a page, for a browser that asked for one."""

from fastapi import Request, Response
from starlette.responses import RedirectResponse

from conductor.errors import ConductorError
from conductor.pages.rendering import page
from conductor.serving.addresses import url
from conductor.serving.openai import is_openai


def wants_page(request: Request) -> bool:
    """htmx does not: the page shows its failures beside whatever was pressed."""
    return (
        request.method == "GET"
        and "hx-request" not in request.headers
        and not request.url.path.startswith((url(request, "/api/"), url(request, "/metrics")))
        and not is_openai(request.scope)
    )


def problem_page(request: Request, error: ConductorError) -> Response:
    if error.status != 401:
        return page(request, "problem.html", error.status, error=error)
    wanted = f"{request.url.path}?{request.url.query}".removesuffix("?")
    return RedirectResponse(url(request, "/sign-in", next=wanted), 303)
