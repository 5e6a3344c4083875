"""What the app starts its server with, and where the app keeps its own files."""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator

from conductor.errors import Invalid
from conductor.json_files import read_json
from conductor.paths import absolute, write_private
from conductor.settings import Table, validated

FILE = "settings.json"


def _whole(path: str) -> str:
    """It is a path of the server's machine, which on Windows is not this one."""
    if path and (not path.startswith(("/", "~")) or not path.isprintable()):
        raise ValueError("must be a path that begins with / or ~")
    return path


WholePath = Annotated[str, AfterValidator(_whole)]


class Preferences(Table):
    """What is empty or None is left to the server's config file."""

    data_dir: WholePath = ""
    allowed_roots: tuple[WholePath, ...] = ()
    default_cwd: WholePath = ""
    yolo: bool | None = None
    reach: Literal["off", "auto", "manual"] | None = None
    publish: bool | None = None
    switchyard: str = ""
    switchyard_token: str = ""
    distribution: str = ""
    windows_folders: bool = False

    def variables(self) -> dict[str, str]:
        """As the server's environment has them."""
        values = {
            "CONDUCTOR_ALLOWED_ROOTS": self.allowed_roots or None,
            "CONDUCTOR_DEFAULT_CWD": self.default_cwd or None,
            "CONDUCTOR_YOLO": self.yolo,
            "CONDUCTOR_REACH": self.reach,
            "CONDUCTOR_RENDEZVOUS": self.publish,
            "CONDUCTOR_RENDEZVOUS_SERVER": self.switchyard or None,
            "CONDUCTOR_RENDEZVOUS_TOKEN": self.switchyard_token or None,
        }
        return {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in values.items()
            if value is not None
        }


def own_folder() -> Path:
    """No session serves it: see conductor.workspace.files.fence."""
    if named := os.environ.get("CONDUCTOR_DESKTOP_DIR"):
        return absolute(named)
    usual = {"darwin": "~/Library/Application Support", "win32": os.environ.get("APPDATA")}
    configs = usual.get(sys.platform) or os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    return absolute(configs) / "conductor-desktop"


def load(folder: Path) -> Preferences:
    file = folder / FILE
    return validated(Preferences, read_json(file), str(file)) if file.exists() else Preferences()


def save(folder: Path, preferences: Preferences) -> None:
    text = preferences.model_dump_json(by_alias=True, exclude_defaults=True, indent=2)
    try:
        write_private(folder / FILE, f"{text}\n".encode())
    except OSError as error:
        raise Invalid("bad_setting", f"Cannot write {folder / FILE}: {error.strerror}.") from None
