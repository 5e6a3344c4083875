"""Every failure of a request as a ConductorError, and that as JSON."""

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import Scope

from conductor.errors import ConductorError, DiskFull, Invalid, is_disk_full
from conductor.protocol import plain
from conductor.serving.openai import is_openai, openai_problem
from conductor.settings import describe

MAX_MESSAGE_CHARS = 4000

_CODES = {404: "not_found", 405: "method_not_allowed"}


class Problem(BaseModel):
    code: str
    message: str


class ErrorBody(BaseModel):
    error: Problem


def as_problem(request: HTTPConnection, error: Exception) -> ConductorError:
    if isinstance(error, ConductorError):
        return error
    if is_disk_full(error):
        return DiskFull(getattr(error, "filename", None) or "its files")
    if isinstance(error, RequestValidationError):
        return Invalid("bad_request", _describe_request(error))
    if isinstance(error.__cause__, UnicodeDecodeError):
        return Invalid("bad_request", "The body is not UTF-8. Send it as UTF-8.")
    if isinstance(error, HTTPException):
        message = f"{error.detail}: {request.scope.get('method')} {request.url.path}"
        problem = ConductorError(_CODES.get(error.status_code, "bad_request"), message)
        problem.status = error.status_code
        return problem
    return ConductorError(
        "internal",
        "The server hit a fault of its own. Its log has the details. "
        "If Conductor was upgraded while it ran, restart it.",
    )


def json_problem(error: ConductorError) -> JSONResponse:
    problem = Problem(code=error.code, message=plain(error.message, MAX_MESSAGE_CHARS))
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else None
    return JSONResponse(ErrorBody(error=problem).model_dump(), error.status, headers)


def problem_for(scope: Scope, error: ConductorError) -> JSONResponse:
    """In the form that the callers of this path expect."""
    return openai_problem(error) if is_openai(scope) else json_problem(error)


def _describe_request(error: RequestValidationError) -> str:
    sentences = []
    for mistake in error.errors():
        place = mistake["loc"][1:]  # past "body" or "query"
        if mistake["type"] == "json_invalid":
            return f"The body is not valid JSON at character {place[0]}: {mistake['ctx']['error']}."
        if not place:
            return "The body must be a JSON object, sent as Content-Type: application/json."
        sentences.append(describe(mistake | {"loc": place}))
    return " ".join(sentences)
