"""Reading a file, and telling its versions apart."""

import hashlib
import os
import stat
import time
from typing import NamedTuple

from conductor.errors import Invalid
from conductor.protocol import Message
from conductor.workspace.files.contents import (
    BOMS,
    LEGACY,
    MAX_IMAGE_BYTES,
    MAX_TEXT_BYTES,
    Contents,
    Form,
    examine,
    image_type,
)
from conductor.workspace.files.policy import Opened, Policy, explained

RAW_BYTES = 1024 * 1024
SETTLED_S = 3  # longer than a tick of any file system's clock
MAX_REMEMBERED = 1024

_FORMS = [
    Form(encoding, bom, eol)
    for encoding, bom in [("UTF-8", False), (LEGACY, False), *((name, True) for name in BOMS)]
    for eol in ("LF", "CRLF")
]
_settled: dict[str, "Version"] = {}  # by stamp


class Version(NamedTuple):
    """It holds enough to make the file again once it has been deleted."""

    digest: str = ""
    form: Form = Form()
    mode: int | None = None

    def __str__(self) -> str:
        return f"{self.digest}-{_FORMS.index(self.form)}-{self.mode:o}"

    def is_like(self, other: "Version | None") -> bool:
        """Whatever their forms: a text of one line, say, shows nothing of its line endings."""
        return other is not None and (self.digest, self.mode) == (other.digest, other.mode)

    @classmethod
    def of(cls, data: bytes, form: Form, facts: os.stat_result) -> "Version":
        """Of the bytes wherever they can be edited, since two edits may have one size and time."""
        digest = _digest(data) if facts.st_size <= MAX_TEXT_BYTES else _stamp(facts)
        return cls(digest, form, stat.S_IMODE(facts.st_mode) & 0o777)

    @classmethod
    def parse(cls, text: str) -> "Version":
        """What is no version of ours matches no file."""
        try:
            digest, form, mode = text.split("-")
            return cls(digest, _FORMS[int(form)], int(mode, 8) & 0o777)
        except (ValueError, IndexError):
            return cls()


def read(policy: Policy, path: str, unless: str = "") -> tuple[Message, bytes]:
    known = Version.parse(unless)
    with policy.open(path) as file:
        if known.is_like(_settled.get(_stamp(file.stat))):
            return {"unchanged": True}, b""
        contents, version = load(file)
    if known.is_like(version):
        return {"unchanged": True}, b""
    fields = {"path": file.path, "at": file.stat.st_mtime, "version": str(version)}
    return contents.fields | fields | {"readOnly": file.read_only or contents.flaw}, contents.body


def raw(policy: Policy, path: str, offset: int) -> tuple[Message, bytes]:
    with policy.open(path) as file, explained(file.path):
        if offset > file.stat.st_size:
            raise Invalid("bad_offset", f"The file ends at byte {file.stat.st_size}.")
        version = _settled.get(_stamp(file.stat)) or load(file)[1]
        body = os.pread(file.fd, RAW_BYTES, offset)
    return {"size": file.stat.st_size, "version": str(version)}, body


def load(file: Opened) -> tuple[Contents, Version]:
    settled = time.time() - file.stat.st_ctime > SETTLED_S  # so any later write changes its stamp
    with explained(file.path), open(file.fd, "rb", closefd=False) as stream:
        stream.seek(0)
        data = stream.read(MAX_TEXT_BYTES + 1)
        if image_type(file.path, data) and file.stat.st_size <= MAX_IMAGE_BYTES:
            data += stream.read(MAX_IMAGE_BYTES - len(data))
    # It may have grown or shrunk since it was opened.
    size = len(data) if len(data) <= MAX_TEXT_BYTES else max(len(data), file.stat.st_size)
    contents = examine(file.path, data, size)
    version = Version.of(data, contents.form, file.stat)
    if settled:
        if len(_settled) >= MAX_REMEMBERED:
            _settled.clear()
        _settled[_stamp(file.stat)] = version
    return contents, version


def _stamp(facts: os.stat_result) -> str:
    told = facts.st_dev, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns
    return _digest(repr(told).encode())


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
