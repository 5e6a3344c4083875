"""What a pad may hold. Commands check that too, so this imports little."""

import re

from conductor.errors import Invalid, TooLarge
from conductor.text import with_line_feeds

MAX_TITLE_CHARS = 200
MAX_BODY_BYTES = 1_000_000
MAX_FILE_BYTES = 2 * MAX_BODY_BYTES + 3  # the same, saved with a BOM and CRLF


def decoded(data: bytes, source: str) -> str:
    """The body in a file's first MAX_FILE_BYTES + 1 bytes."""
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(source)
    try:
        return as_body(data.decode(), source)
    except UnicodeDecodeError as error:
        message = f"{source} is not UTF-8, from byte {error.start}. Save it as UTF-8."
        raise Invalid("not_utf8", message) from None


def as_body(text: str, source: str = "The pad") -> str:
    """Without a BOM, and with lines that end in LF."""
    body = with_line_feeds(text.removeprefix("\ufeff"))
    if re.search("[\0\ud800-\udfff]", body):
        message = f"{source} is not UTF-8 text: it holds a NUL or half of a surrogate pair."
        raise Invalid("not_utf8", message)
    if len(body.encode()) > MAX_BODY_BYTES:
        raise _too_large(source)
    return body


def lines_of(body: str) -> list[str]:
    """With their ends. Unlike str.splitlines, and like Markdown, it breaks at LF alone."""
    return re.findall(r"[^\n]*\n|[^\n]+", body)


def appended(body: str, addition: str) -> str:
    """The addition begins on a line of its own."""
    return body + addition if body.endswith("\n") or not body else f"{body}\n{addition}"


def _too_large(source: str) -> TooLarge:
    limit = f"{MAX_BODY_BYTES:,} bytes"
    return TooLarge("pad_too_large", f"{source} is over a pad's limit of {limit}. Split it.")
