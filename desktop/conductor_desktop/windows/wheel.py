"""This installation, packed as a wheel again, so that WSL runs the very same version."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path

import conductor
import conductor_desktop
from conductor.paths import shipped

PROJECT = f"conductor_workbench-{conductor.__version__}"
NAME = f"{PROJECT}-py3-none-any.whl"
SHIPPED = ("catalog", "hooks", "skills", "web")

_WHEEL = "Wheel-Version: 1.0\nGenerator: conductor\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def fingerprint() -> str:
    """Differs between any two builds, even of one version, and takes no reading of the files."""
    return _digest(PROJECT.encode() + _metadata("RECORD"))


def pack() -> bytes:
    about = f"{PROJECT}.dist-info"
    files = dict(_files())
    files |= {f"{about}/{name}": _metadata(name) for name in ("METADATA", "entry_points.txt")}
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{about}/RECORD"] = "".join([*record, f"{about}/RECORD,,\n"]).encode()
    with io.BytesIO() as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return packed.getvalue()


def _files() -> Iterator[tuple[str, bytes]]:
    folders = {each.__name__: Path(each.__path__[0]) for each in (conductor, conductor_desktop)}
    folders |= {f"conductor/_shipped/{name}": shipped(name) for name in SHIPPED}
    for place, folder in folders.items():
        for file in folder.rglob("*"):
            if file.is_file() and file.suffix != ".pyc":
                yield f"{place}/{file.relative_to(folder).as_posix()}", file.read_bytes()


def _metadata(name: str) -> bytes:
    return (distribution("conductor-workbench").read_text(name) or "").encode()


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
