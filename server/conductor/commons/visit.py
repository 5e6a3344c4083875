"""One request to a commons: from where, and by whom."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from conductor.commons import areas
from conductor.commons.areas import Area
from conductor.commons.places import Place
from conductor.errors import Invalid


@dataclass(frozen=True)
class Actor:
    key: str
    name: str
    harness: str = ""
    session_id: str | None = None  # if it is one of our sessions
    aliases: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def person(cls, name: str) -> "Actor":
        """Someone who is signed in to the workbench."""
        return cls(f"person:{name}", name)


@dataclass(frozen=True)
class Visit:
    place: Place
    actor: Actor | None = None
    cwd: str = ""  # what relative paths start from, if not the top

    @property
    def key(self) -> str | None:
        return self.actor.key if self.actor else None

    @property
    def writer(self) -> Actor:
        if not self.actor:
            raise Invalid(
                "no_identity",
                "Nothing says who you are, and there are no anonymous writes. "
                "Set CONDUCTOR_COMMONS_SESSION, or give --session.",
            )
        return self.actor

    def glob(self, text: str) -> str:
        """Blocks. A folder becomes everything in it."""
        name = self.name(text)
        if os.path.isdir(Path(self.place.root, name)):  # noqa: PTH112 (is_dir raises for some)
            return f"{areas.escaped(name)}/**" if name else "**"
        if os.path.lexists(Path(self.place.root, name)):
            with suppress(Invalid):
                return areas.checked_glob(name)
            return areas.escaped(name)
        if (here := self.name(".")) and name.startswith(f"{here}/"):
            name = areas.escaped(here) + name.removeprefix(here)  # it may be called [id]
        return areas.checked_glob(f"{name}/**" if text.endswith("/") else name)

    def area(self, text: str) -> Area:
        """Blocks. A path, unless it names a folder or has a wildcard."""
        name = self.name(text)
        place = Path(self.place.root, name)
        wild = bool({"*", "?"} & set(text)) and not os.path.lexists(place)
        if wild or text.endswith("/") or os.path.isdir(place):  # noqa: PTH112
            return Area(self.glob(text), is_glob=True)
        return Area(name, is_glob=False)

    def name(self, text: str) -> str:
        """Blocks. From the top of the checkout, with links followed unless they lead out."""
        top = self.place.root
        path = Path(os.path.realpath(self.cwd or top), areas.checked_text(text))
        for candidate in (os.path.realpath(path), os.path.normpath(path)):
            if Path(candidate).is_relative_to(top):
                return "/".join(Path(candidate).relative_to(top).parts)
        raise Invalid("outside_repository", f'"{text[:200]}" is outside the checkout {top}.')
