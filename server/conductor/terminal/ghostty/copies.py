"""Copies of a terminal, which can be read without disturbing it."""

from typing import Any

from conductor.terminal.ghostty.bindings import GhosttyError, ffi, lib
from conductor.terminal.ghostty.memory import POINTERS, allocated, new_value, owned


def clone_whole(handle: Any) -> Any:
    try:
        with allocated(lib.ghostty_snapshot_encode_alloc, handle) as encoded:
            return _decode(lib.ghostty_snapshot_decoder_decode, *encoded)
    except GhosttyError:
        return None


def clone_screens(handle: Any) -> Any:
    """The screens are encoded before the scrollback, so stop as soon as they can be decoded."""
    encoded, clone = b"", None

    def take(_: Any, data: Any, size: int) -> bool:
        nonlocal encoded, clone
        if clone is None:
            encoded += ffi.buffer(data, size)
            clone = _decode(lib.ghostty_snapshot_decoder_ready, encoded, len(encoded))
        return clone is None

    callback = ffi.callback(POINTERS["GhosttyWriterFn"].item, take)
    lib.ghostty_snapshot_encode(handle, {"write": callback, "userdata": ffi.NULL})
    return clone


def _decode(decode: Any, encoded: Any, size: int) -> Any:
    clone = new_value("GhosttyTerminal")
    new, free = lib.ghostty_snapshot_decoder_new_buf, lib.ghostty_snapshot_decoder_free
    with owned("GhosttySnapshotDecoder", new, free, encoded, size) as decoder:
        return None if decode(decoder[0], clone) else clone[0]
