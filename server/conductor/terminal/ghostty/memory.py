"""C values and the library's objects, each freed by whoever owns it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from conductor.terminal.ghostty.bindings import check, ffi, lib

_TYPES = """
    GhosttyCell GhosttyCellsView GhosttyColorRgb GhosttyFormatter
    GhosttyFormatterTerminalOptions GhosttyGridRef GhosttyRenderState
    GhosttyRenderStateRowIterator GhosttyRow GhosttySelection GhosttySnapshotDecoder
    GhosttyStyle GhosttyTerminal GhosttyTerminalCompressionResult GhosttyTerminalModeConfig
    GhosttyTerminalScreen GhosttyTerminalWritePtyFn GhosttyWriterFn bool size_t uint16_t
    uint8_t*
"""
POINTERS = {name: ffi.typeof(f"{name}*") for name in _TYPES.split()}


def new_value(ctype: str, value: object = None) -> Any:
    """A pointer to a new C value, which Python frees."""
    return ffi.new(POINTERS[ctype], value)


@contextmanager
def owned(ctype: str, new: Any, free: Any, *arguments: Any) -> Iterator[Any]:
    """A pointer to an object of the library's, which is freed on the way out."""
    pointer = new_value(ctype)
    check(new(ffi.NULL, pointer, *arguments), f"making a {ctype}")
    try:
        yield pointer
    finally:
        free(pointer[0])


@contextmanager
def allocated(produce: Any, source: Any) -> Iterator[tuple[Any, int]]:
    """The address and size of bytes that the library allocates, which are freed on the way out."""
    data, size = new_value("uint8_t*"), new_value("size_t")
    check(produce(source, ffi.NULL, data, size), "describing the terminal")
    try:
        yield data[0], size[0]
    finally:
        lib.ghostty_free(ffi.NULL, data[0], size[0])


def sized(ctype: str) -> Any:
    """A new struct of the kind that begins with its own size."""
    return new_value(ctype, [ffi.sizeof(POINTERS[ctype].item)])


def sized_throughout(ctype: str) -> Any:
    """The same, for one that holds further such structs."""

    def sizes(struct: Any) -> dict[str, Any]:
        inner = {name: sizes(f.type) for name, f in struct.fields if f.type.kind == "struct"}
        return inner | ({"size": ffi.sizeof(struct)} if "size" in dict(struct.fields) else {})

    return new_value(ctype, sizes(POINTERS[ctype].item))
