"""libghostty-vt behind a small typed interface. Nothing else imports pyghostty.

This reaches below pyghostty's public class, to its C bindings and to the packing of a cell, which
is why the package is pinned to one version.
"""

from conductor.terminal.ghostty.cells import MAX_LINK_BYTES
from conductor.terminal.ghostty.emulator import (
    AUTOWRAP,
    CELL_HEIGHT_PIXELS,
    CELL_WIDTH_PIXELS,
    ORIGIN,
    Emulator,
    Row,
)

__all__ = [
    "AUTOWRAP",
    "CELL_HEIGHT_PIXELS",
    "CELL_WIDTH_PIXELS",
    "MAX_LINK_BYTES",
    "ORIGIN",
    "Emulator",
    "Row",
]
