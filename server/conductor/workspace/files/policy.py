"""The one policy that decides what may be read, listed and written."""

from dataclasses import dataclass
from pathlib import Path

from conductor.workspace.files.fence import Fence


@dataclass(frozen=True)
class Policy:
    root: Path
    fence: Fence
    view_only: bool
