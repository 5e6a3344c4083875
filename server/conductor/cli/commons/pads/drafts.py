"""Where a pad's text comes from: a file, a pipe, or the person's own editor."""

import os
import select
import shlex
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from conductor.commons.pads.text import MAX_FILE_BYTES, decoded
from conductor.errors import ConductorError, Invalid

SOCKET_WAIT_S = 1


def read(source: str | None) -> str:
    """A file, or standard input for "-". With no source, whatever is piped in."""
    if source not in (None, "-"):
        return _read_file(Path(source))
    if not sys.stdin or (source is None and not _is_piped()):
        return ""
    return decoded(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "Standard input")


def _is_piped() -> bool:
    """A harness written for Node may give its commands a socket that it never writes or closes."""
    if stat.S_ISSOCK(os.fstat(0).st_mode):
        return bool(select.select([0], [], [], SOCKET_WAIT_S)[0])
    return not os.isatty(0)


def _read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return decoded(file.read(MAX_FILE_BYTES + 1), str(path))
    except OSError as error:
        raise Invalid("bad_file", f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def edited(text: str, name: str) -> Iterator[str]:
    """The text as the editor leaves it. The draft stays on disk unless the block succeeds."""
    if not (editor := os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise Invalid("no_editor", "Set VISUAL or EDITOR to your editor, or use `replace`.")
    descriptor, path = tempfile.mkstemp(prefix=f"{name}-", suffix=".md")
    with os.fdopen(descriptor, "wb") as file:
        file.write(text.encode())
    draft = Path(path)
    try:
        _run(editor, draft)
        yield _read_file(draft)
    except ConductorError as error:
        raise ConductorError(
            error.code, f"{error.message} Your draft is kept in {draft}."
        ) from None
    draft.unlink(missing_ok=True)


def _run(editor: str, draft: Path) -> None:
    """Through the shell, as git does, so that it may have flags. Ctrl+C is the editor's."""
    usual = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(f"{editor} {shlex.quote(str(draft))}", shell=True)
    finally:
        signal.signal(signal.SIGINT, usual)
    if status:
        raise Invalid("editor_failed", f"{editor} exited with {status}, so nothing was saved.")
