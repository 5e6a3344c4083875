"""From a file's bytes to what an editor shows, and back to the same bytes."""

import codecs
import re
from contextlib import suppress
from typing import NamedTuple

from conductor.errors import Invalid
from conductor.protocol import Message
from conductor.text import with_line_feeds

MAX_TEXT_BYTES = 960 * 1024
MAX_IMAGE_BYTES = 10 * 1024 * 1024

LEGACY = "Windows-1252"
BOMS = {"UTF-8": codecs.BOM_UTF8, "UTF-16LE": codecs.BOM_UTF16_LE, "UTF-16BE": codecs.BOM_UTF16_BE}

# The type, how it begins, and the ending that its name needs where that beginning proves little.
_IMAGES = [
    ("image/png", re.compile(rb"\x89PNG\r\n\x1a\n"), ""),
    ("image/jpeg", re.compile(rb"\xff\xd8\xff"), ""),
    ("image/gif", re.compile(rb"GIF8[79]a.{0,1024}?\0", re.DOTALL), ""),
    ("image/webp", re.compile(rb"RIFF.{4}WEBPVP8", re.DOTALL), ""),
    ("image/avif", re.compile(rb"\0.{3}ftypavi[fs]", re.DOTALL), ""),
    ("image/x-icon", re.compile(rb"\0\0\x01\0"), ".ico"),
    ("image/bmp", re.compile(rb"BM"), ".bmp"),
]
# A character of UTF-8, or a word in another script.
_NOT_WESTERN = re.compile(rb"[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\x80-\xff]{4}")
_CONTROLS = bytes({*range(32)} - {*b"\a\b\t\n\v\f\r\x1a\x1b"})


class Form(NamedTuple):
    """How a text is written to disk."""

    encoding: str = "UTF-8"
    bom: bool = False
    eol: str = "LF"

    def encode(self, text: str) -> bytes:
        text = with_line_feeds(text)
        if self.eol == "CRLF":
            text = text.replace("\n", "\r\n")
        try:
            data = text.encode(self.encoding)
        except UnicodeEncodeError as error:
            char, line = error.object[error.start], error.object.count("\n", 0, error.start) + 1
            raise Invalid(
                "not_encodable",
                f'This file is in {self.encoding}, which has no "{char}" (U+{ord(char):04X}, '
                f"line {line}). Nothing was saved.",
            ) from None
        return BOMS[self.encoding] + data if self.bom else data


class Contents(NamedTuple):
    fields: Message
    body: bytes = b""
    flaw: str = ""  # why saving the body would not give the same bytes
    form: Form = Form()


def describe(path: str, data: bytes, size: int) -> tuple[Message, bytes]:
    """The fields and the body of an answer. `data` is the start of a file of `size` bytes."""
    return examine(path, data, size)[:2]


def image_type(path: str, data: bytes) -> str:
    name = path.lower()
    return next((mime for mime, at, end in _IMAGES if at.match(data) and name.endswith(end)), "")


def examine(path: str, data: bytes, size: int) -> Contents:
    fields: Message = {"kind": "binary", "size": size, "truncated": False}
    if mime := image_type(path, data):
        if len(data) < size or size > MAX_IMAGE_BYTES:
            return Contents(fields, flaw=f"An image over {MAX_IMAGE_BYTES >> 20} MiB is not shown.")
        return Contents(fields | {"kind": "image", "mime": mime}, data, "This is an image.")
    data = data[:MAX_TEXT_BYTES]
    truncated = len(data) < size
    text, form, flaw = _decode(data, whole=not truncated)
    if "\0" in text or (flaw and _is_noise(data)):
        return Contents(fields, flaw="This is a binary file.")
    pairs = text.count("\r\n")
    form = form._replace(eol="CRLF" if pairs * 2 > text.count("\n") else "LF")
    if truncated:
        flaw = f"This file is over {MAX_TEXT_BYTES >> 10} KiB, so only its start is shown."
    fields |= {"kind": "text", "truncated": truncated, **form._asdict()}
    return Contents(fields, with_line_feeds(text).encode(), flaw or _flaw_of(text, pairs), form)


def _decode(data: bytes, *, whole: bool) -> tuple[str, Form, str]:
    marked = next((name for name, bom in BOMS.items() if data.startswith(bom)), "")
    form = Form(marked or "UTF-8", bom=bool(marked))
    data = data.removeprefix(BOMS.get(marked, b""))
    decoder = codecs.getincrementaldecoder(form.encoding)
    with suppress(UnicodeDecodeError):
        return decoder().decode(data, whole), form, ""
    if not (marked or _NOT_WESTERN.search(data) or _is_noise(data)):
        with suppress(UnicodeDecodeError):
            return data.decode(LEGACY), Form(LEGACY), ""
    flaw = f"This file has bytes that are not {form.encoding}, which a save would lose."
    return decoder("replace").decode(data, whole), form, flaw


def _is_noise(data: bytes) -> bool:
    return len(data.translate(None, _CONTROLS)) < 0.98 * len(data)


def _flaw_of(text: str, pairs: int) -> str:
    if text.count("\r") > pairs:
        return "This file has carriage returns without line feeds, which a save would change."
    if 0 < pairs < text.count("\n"):
        return "This file mixes CRLF and LF line endings, which a save would make alike."
    if text.startswith("\ufeff"):
        return "This file has two byte order marks, and a save would lose one."
    return ""
