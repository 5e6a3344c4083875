"""pyghostty's library and declarations, without parsing those at every start.

Parsing them is most of what a keeper costs to start. So cffi writes them out once, and that is
kept beside Python's own bytecode. Where it cannot be kept, each start writes them out anew.
"""

import io
import marshal
import os
import zlib
from contextlib import redirect_stdout, suppress
from importlib.util import cache_from_source, find_spec
from pathlib import Path
from typing import Any

import _cffi_backend

# cffi cannot pass a union by value, so a struct of the same layout stands in.
_OUR_TYPES = "typedef struct { int tag; size_t row; uint64_t padding; } ConductorScroll;"


class GhosttyError(RuntimeError):
    pass


def check(result: int, what: str) -> None:
    if result:
        raise GhosttyError(f"{what} failed: {result}")


def function_as(name: str, signature: str) -> Any:
    return ffi.cast(signature, ffi.addressof(lib, name))


def _written_out() -> bytes:
    import pyghostty._ffi

    source = io.StringIO()
    pyghostty.ffi.cdef(_OUR_TYPES, override=True)
    pyghostty.ffi.set_source("declarations", None)
    with redirect_stdout(io.StringIO()):
        pyghostty.ffi.emit_python_code(source)
    source.write(f"\nlib = ffi.dlopen({pyghostty._ffi._libpath()!r})\n")
    return marshal.dumps(compile(source.getvalue(), "declarations", "exec"))


def _cache() -> Path:
    """Its name changes with whatever its content depends on."""
    package = getattr(find_spec("pyghostty"), "origin", __file__)  # if missing, importing says so
    made_from = [_cffi_backend.__version__, package, os.environ.get("PYGHOSTTY_LIB")]
    made_from += [Path(file).stat().st_mtime_ns for file in (package, __file__)]
    return Path(cache_from_source(__file__)).with_suffix(f".{zlib.crc32(repr(made_from).encode())}")


def _load(cache: Path) -> tuple[Any, Any]:
    try:
        code = marshal.loads(cache.read_bytes())
    except (OSError, EOFError, ValueError):
        code = marshal.loads(content := _written_out())
        with suppress(OSError):
            cache.parent.mkdir(parents=True, exist_ok=True)
            (draft := Path(f"{cache}.{os.getpid()}")).write_bytes(content)
            draft.replace(cache)
    names: dict[str, Any] = {}
    exec(code, names)
    return names["ffi"], names["lib"]


ffi, lib = _load(_cache())
