"""How /v1 differs from the other paths: OpenAI's form of errors, and pages of other origins."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import Message, Scope, Send

from conductor.errors import ConductorError
from conductor.gateway.errors import Final, TooFast, envelope

SESSION_HEADER = "X-Conductor-Session"
IGNORED_HEADER = "X-Conductor-Ignored"
PREFLIGHT_LASTS_S = 600


def is_openai(scope: Scope) -> bool:
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    return scope["type"] == "http" and f"{path}/".startswith("/v1/")


def openai_problem(error: ConductorError) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if error.status == 401 else {}
    if isinstance(error, TooFast):
        headers["Retry-After"] = str(error.wait_s)
    if isinstance(error, Final):
        headers["X-Should-Retry"] = "false"  # OpenAI's clients obey it
    return JSONResponse(envelope(error), error.status, headers)


def is_preflight(scope: Scope, headers: Headers) -> bool:
    return scope["method"] == "OPTIONS" and "access-control-request-method" in headers


def with_cors(send: Send, asked: Headers) -> Send:
    """For a request whose origin is allowed."""
    exposed = SESSION_HEADER, IGNORED_HEADER, "Retry-After", "X-Should-Retry"
    granted = {
        "Access-Control-Allow-Origin": asked["origin"],
        "Access-Control-Expose-Headers": ", ".join(exposed),
        "Vary": "Origin",
    }
    if "access-control-request-method" in asked:
        granted |= {
            "Access-Control-Allow-Methods": "GET, POST",
            "Access-Control-Allow-Headers": asked.get("access-control-request-headers", ""),
            "Access-Control-Allow-Private-Network": "true",
            "Access-Control-Max-Age": str(PREFLIGHT_LASTS_S),
        }

    async def send_with_cors(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(granted)
        await send(message)

    return send_with_cors
