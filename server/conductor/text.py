"""Text from outside, made fit to keep and to show. The quickest commands import this."""

import codecs
import os


def as_saved(content: bytes, errors: str = "strict") -> str:
    """A file as an editor may have saved it: UTF-8, or whatever its byte order mark says."""
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return content.decode("utf-16" if wide else "utf-8-sig", errors)


def readable(name: str) -> str:
    """What the system or git has said, with anything that is not UTF-8 replaced."""
    return os.fsencode(name).decode(errors="replace")


def whole(text: object) -> str:
    """JSON can hold half of a surrogate pair, which no file or database can."""
    if not isinstance(text, str):
        raise TypeError("not a string")
    return text.encode(errors="replace").decode()


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
