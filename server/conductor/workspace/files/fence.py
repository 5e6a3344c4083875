"""The files of the Conductors on this machine, which no session serves."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from conductor.errors import Forbidden, Invalid
from conductor.json_files import read_json
from conductor.landmarks import DEFAULT_DATA_DIR, WSL_DATA_DIR
from conductor.paths import DataDir, absolute
from conductor.settings import Settings

DESKTOP_NAMES = ("conductor-desktop", "Conductor")
IN_DOUBT = "No file is served until it is clear which are Conductor's own."


class Place(NamedTuple):
    path: Path
    with_copies: bool = False  # also each file beside it whose name contains its own


class Fence:
    def __init__(
        self, paths: Iterable[Path], look_up: Callable[[], Iterable[Place]] = tuple
    ) -> None:
        self._paths = [Place(path) for path in paths]
        self._look_up = look_up
        self._known: set[Place] = set()
        self._lock = threading.Lock()

    def places(self) -> set[Place]:
        """All that are named now, and all that ever were. Raises while that cannot be known."""
        with self._lock:
            try:
                for place in self._paths:
                    self._known.update(_through_links(place))
                for place in self._look_up():
                    self._known.update(_through_links(place))
            except Invalid as error:
                raise Forbidden("files_off", f"{IN_DOUBT} {error.message}") from None
            return set(self._known)


def server_fence(settings: Settings, environ: Mapping[str, str]) -> Fence:
    def look_up() -> Iterator[Place]:
        yield from _in_use(settings)
        for folder in _desktop_folders(environ):
            with suppress(Invalid):
                yield from _of_desktop(folder)

    return Fence(_always(), look_up)


def host_fence(settings: Settings, environ: Mapping[str, str]) -> Fence:
    """A host is not told where the server on its machine keeps things, so it works that out."""

    def look_up() -> Iterator[Place]:
        yield from _in_use(settings)
        yield from _named(environ, "CONDUCTOR_DATA_DIR", "the environment")
        for variable in ("CONDUCTOR_CONFIG", "CONDUCTOR_CATALOG_PATH", "CONDUCTOR_TLS_KEY_FILE"):
            yield from _named(environ, variable, "the environment", with_copies=True)
        usual = DataDir(settings.data_dir).config
        for config in {settings.source or usual, usual}:
            if config == usual and not os.path.lexists(usual):
                continue
            values = _read(config)
            yield from _named(values, "dataDir", config)
            yield from _named(values, "catalogPath", config, with_copies=True)
            if isinstance(tls := values.get("tls"), dict):
                yield from _named(tls, "keyFile", config, with_copies=True)
        for folder in _desktop_folders(environ):
            yield from _of_desktop(folder)

    return Fence(_always(), look_up)


def _always() -> list[Path]:
    """/proc has the environment of each server, and so perhaps its token."""
    return [absolute(DEFAULT_DATA_DIR), absolute(WSL_DATA_DIR), Path("/proc")]


def _in_use(settings: Settings) -> Iterator[Place]:
    data = DataDir(settings.data_dir)
    yield from map(Place, (data.root, data.config, data.token, data.catalog))  # any may be a link
    for file in filter(None, (settings.source, settings.catalog_path, settings.tls.key_file)):
        yield Place(file, with_copies=True)


def _desktop_folders(environ: Mapping[str, str]) -> list[Path]:
    homes = {"~/Library/Application Support" if sys.platform == "darwin" else "~/.config"}
    homes.update(filter(None, [environ.get("XDG_CONFIG_HOME")]))
    folders = [absolute(home) / name for home in homes for name in DESKTOP_NAMES]
    if named := environ.get("CONDUCTOR_DESKTOP_DIR"):
        folders.append(absolute(named))
    return folders


def _of_desktop(folder: Path) -> Iterator[Place]:
    yield Place(folder)
    if os.path.lexists(file := folder / "settings.json"):
        yield Place(file)
        yield from _named(_read(file), "dataDir", file)


def _read(file: Path) -> Mapping[str, object]:
    if os.path.exists(file) and not os.path.isfile(file):  # a pipe would never end
        raise Invalid("bad_setting", f"{file} is not a regular file.")
    return read_json(file)


def _named(
    values: Mapping[str, object], key: str, source: object, *, with_copies: bool = False
) -> Iterator[Place]:
    if not (value := str(values.get(key) or "").strip()):
        return
    if "\0" in value or not os.path.isabs(os.path.expanduser(value)):
        raise Invalid(
            "bad_setting",
            f"In {source}, {key} is not an absolute path, so it depends on where the server runs.",
        )
    yield Place(absolute(value), with_copies)


def _through_links(place: Place) -> Iterator[Place]:
    """The name itself, which may be a link, and where it leads."""
    yield place._replace(path=Path(os.path.realpath(place.path.parent), place.path.name))
    yield place._replace(path=Path(os.path.realpath(place.path)))
