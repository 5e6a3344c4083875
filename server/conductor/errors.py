"""Failures that a person can act on. Each message names the cause and, if there is one, the remedy.

The same error becomes an HTTP answer, a WebSocket's last message or a line on standard error.
"""


class ConductorError(Exception):
    status = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Invalid(ConductorError):
    status = 400


class Unauthorized(ConductorError):
    status = 401


class Forbidden(ConductorError):
    status = 403


class NotFound(ConductorError):
    status = 404


class Conflict(ConductorError):
    status = 409


class TooLarge(ConductorError):
    status = 413


class Limited(ConductorError):
    status = 429


class Unavailable(ConductorError):
    status = 503
