"""Failures as OpenAI words them."""

from conductor.errors import ConductorError, Invalid, Limited
from conductor.protocol import Message

MAX_MESSAGE_CHARS = 4000

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class BadParameter(Invalid):
    def __init__(self, code: str, message: str, param: str) -> None:
        super().__init__(code, message)
        self.param = param


class UnknownModel(BadParameter):
    status = 404

    def __init__(self, message: str) -> None:
        super().__init__("model_not_found", message, "model")


class NotJson(ConductorError):
    status = 415


class TooFast(Limited):
    def __init__(self, message: str, wait_s: int) -> None:
        super().__init__("rate_limit_exceeded", message)
        self.wait_s = wait_s


class Final(ConductorError):
    """A client is not to send the request again by itself, since the agent may have acted on it."""


class NoEngine(Final):
    status = 503


def unsupported(param: str, message: str) -> BadParameter:
    return BadParameter("unsupported_parameter", message, param)


def envelope(error: ConductorError) -> Message:
    usual = "server_error" if error.status >= 500 else "invalid_request_error"
    return {
        "error": {
            "message": error.message[:MAX_MESSAGE_CHARS],
            "type": _TYPES.get(error.status, usual),
            "param": error.param if isinstance(error, BadParameter) else None,
            "code": error.code,
        }
    }
