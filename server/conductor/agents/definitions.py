"""A project's sub-agents, skills and rules: the files in .claude that Claude Code loads."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from conductor.agents import front_matter
from conductor.errors import Conflict, Invalid
from conductor.protocol import Message

MAX_NAME_CHARS = 64
MAX_READ_BYTES = 1024 * 1024
SKILL_FILE = "SKILL.md"

Kind = Literal["agents", "skills", "rules"]

# Beside the name and the description: our word for each field, and the file's.
FIELDS: dict[Kind, dict[str, str]] = {
    "agents": {},
    "skills": {"trigger": "when_to_use"},
    "rules": {"paths": "paths", "condition": "if"},
}


class Definitions:
    def __init__(self, project: Path, kind: Kind) -> None:
        if not os.path.isdir(project):  # noqa: PTH112 (Path.is_dir raises for some names)
            raise Invalid("cwd_missing", f"{project} is not a directory.")
        self._project = project
        self._kind = kind
        self._noun = kind.removesuffix("s")
        self._fields = {"description": "description"} | FIELDS[kind]
        self.folder = project / ".claude" / kind

    def all(self) -> list[Message]:
        return [self._read(path) for path in sorted(self._files())]

    def create(self, name: str, body: str, given: Mapping[str, str | list[str]]) -> Message:
        """Without a description or a body, each stands in for the other."""
        path = self._free_path(name)
        fields = {key: given.get(word) or "" for word, key in self._fields.items()}
        body = body or str(fields["description"]) or f"# {name}"
        if self._kind != "rules":  # one without these two is not loaded
            summary = fields["description"] or body.strip().splitlines()[0].lstrip("# ") or name
            fields = {"name": name} | fields | {"description": summary}
        elif condition := fields["if"]:  # Claude Code has no such field, so the model is told
            body = f"Follow this rule only when this holds: {condition}\n\n{body}"
        content = front_matter.document(fields, body).encode()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
        except OSError as error:
            cause = f"{error.strerror} ({error.filename})"
            raise Invalid("not_written", f"Cannot make the {self._noun}: {cause}.") from None
        return self._read(path)

    def _free_path(self, name: str) -> Path:
        if not re.fullmatch(rf"[A-Za-z0-9][A-Za-z0-9_-]{{0,{MAX_NAME_CHARS - 1}}}", name):
            words = f"A name takes letters, digits, '-' and '_', at most {MAX_NAME_CHARS} of them."
            raise Invalid("bad_name", words)
        path = self.folder / (f"{name}/{SKILL_FILE}" if self._kind == "skills" else f"{name}.md")
        for inner, outer in ((self.folder, self._project), (path.parent, self.folder)):
            if not (real := _real(inner)).is_relative_to(_real(outer)):
                raise Invalid("bad_name", f"{inner} leads out of {outer}, by a link to {real}.")
        namesakes = (each["path"] for each in self.all() if each["name"] == name)
        if taken := path if os.path.lexists(path) else next(namesakes, None):
            raise Conflict("name_taken", f"{taken} has that name. Edit it, or choose another.")
        return path

    def _files(self) -> Iterator[Path]:
        found = self.folder.glob(f"*/{SKILL_FILE}" if self._kind == "skills" else "**/*.md")
        return filter(os.path.isfile, found)

    def _read(self, path: Path) -> Message:
        try:
            with path.open("rb") as file:
                fields = front_matter.fields_of(file.read(MAX_READ_BYTES))
        except OSError as error:
            fields = {"description": f"It cannot be read: {error.strerror}."}
        place = path.relative_to(self.folder)
        name = str(place.parent if self._kind == "skills" else place.with_suffix(""))
        told = {word: _text(fields.get(key)) for word, key in self._fields.items()}
        called = self._kind == "agents" and _text(fields.get("name"))
        return {"name": called or name, **told, "path": str(path)}


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _text(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    return ", ".join(each for each in values if isinstance(each, str))
