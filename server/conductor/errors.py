"""Failures that a person can act on. Each message names the cause and, if there is one, the remedy.

The same error becomes an HTTP answer, a WebSocket's last message or a line on standard error.
"""

import errno


class ConductorError(Exception):
    status = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message

    def as_json(self) -> dict[str, str]:
        return {"code": self.code, "message": self.message}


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


class DiskFull(Unavailable):
    """Work that meets this waits, and is tried again."""

    def __init__(self, place: object) -> None:
        message = f"The disk is full, so Conductor cannot write {place}. Free some room there."
        super().__init__("disk_full", message)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
