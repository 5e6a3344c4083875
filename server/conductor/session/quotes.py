"""Lines of a file that a comment is about, and how an agent is told of them."""

import re
from dataclasses import dataclass

from conductor import protocol
from conductor.errors import Invalid
from conductor.protocol import Message, plain
from conductor.text import whole

MAX_LINES = 80  # a longer passage is quoted by its beginning
MAX_LINE_CHARS = 240
MAX_PATH_CHARS = 4096

_UNSHOWN = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Quote:
    path: str
    start: int
    end: int
    lines: tuple[str, ...]
    revision: str = ""  # the commit that they are in, unless they are on disk
    guarded: bool = False  # from a file that a view link may not read

    @classmethod
    def read(cls, fields: Message) -> "Quote":
        path, revision = protocol.text(fields, "path"), protocol.text(fields, "revision")
        start, end = protocol.whole_number(fields, "start"), protocol.whole_number(fields, "end")
        lines = fields.get("lines")
        if not 0 < len(path) <= MAX_PATH_CHARS:
            raise Invalid("bad_comment", f'"path" must be 1 to {MAX_PATH_CHARS} characters.')
        if not 1 <= start <= end < 2**31:
            raise Invalid("bad_comment", '"start" and "end" must be line numbers, in that order.')
        if not (isinstance(lines, list) and all(isinstance(line, str) for line in lines)):
            raise Invalid("bad_comment", '"lines" must be a list of strings.')
        if not re.fullmatch(r"[0-9a-f]{0,64}", revision):
            raise Invalid("bad_comment", '"revision" must be the id of a commit.')
        kept = lines[: min(MAX_LINES, end - start + 1)]
        quoted = tuple(_UNSHOWN.sub("", line)[:MAX_LINE_CHARS] for line in kept)
        return cls(whole(path), start, end, quoted, revision)

    def fields(self, *, view_only: bool) -> Message:
        shown = {"path": self.path, "start": self.start, "end": self.end, "revision": self.revision}
        return shown | {"lines": () if view_only and self.guarded else self.lines}

    def prompt(self, words: str, *, to_shell: bool) -> str:
        """A shell would run the lines, so it is told only where they are."""
        span = f"{self.start}-{self.end}" if self.end > self.start else str(self.start)
        place = f"{plain(self.path, MAX_PATH_CHARS)}:{span}"
        place += f" (in commit {self.revision[:7]})" if self.revision else ""
        if to_shell:
            return f"{place} {words}"
        rest = ["…"] if len(self.lines) <= self.end - self.start else []
        quoted = (f"> {line}".rstrip() for line in (*self.lines, *rest))
        return "\n".join([place, *quoted, "", words])
