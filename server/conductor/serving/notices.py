"""The licences of the software that this installation includes. These calls block."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from conductor.paths import shipped

_OURS = "conductor-workbench"
_STANDARD_TEXTS = Path(__file__).with_name("licences")  # each named by its SPDX identifier
_RULE = "=" * 78
_LICENCE_FILE = re.compile(r"(?i)licen[cs]e|copying|notice")
_REQUIREMENT = re.compile(r"([\w.-]+)\s*(?:\[(.*?)\])?(?:.*extra == ['\"]([\w.-]+))?")


@cache
def third_party_notices() -> str:
    packages = _packages()
    standard = sorted({file for package in packages for file in _standard_texts(package)})
    sections = [*_in_pages(), *map(_of_package, packages)]
    sections += [(f"{file.stem} (the standard text)", file.read_text()) for file in standard]
    return "Conductor includes this software, each under its own licence.\n" + "".join(
        f"\n{_RULE}\n{title}\n{_RULE}\n\n{text.strip()}\n" for title, text in sections
    )


def _in_pages() -> Iterator[tuple[str, str]]:
    vendor = shipped("web") / "vendor"
    yield "The pages' libraries and fonts", (vendor / "VERSIONS").read_text()
    for file in sorted(vendor.glob("*/*")):
        if _LICENCE_FILE.search(file.name):
            yield str(file.relative_to(vendor)), file.read_text(errors="replace")


def _packages() -> list[Distribution]:
    """Those that we need, directly or not, and those of our extras that are installed."""
    extras = set(distribution(_OURS).metadata.get_all("Provides-Extra") or ()) - {"dev"}
    found: dict[str, Distribution] = {}
    waiting = [(_OURS, extra) for extra in ("", *extras)]
    for name, extra in waiting:
        with suppress(PackageNotFoundError):  # one for another system
            package = distribution(name)
            found[package.name] = package
            for needed in filter(None, map(_REQUIREMENT.match, package.requires or ())):
                if (needed[3] or "") == extra:
                    wanted = [
                        (needed[1], its.strip()) for its in ["", *(needed[2] or "").split(",")]
                    ]
                    waiting += [each for each in dict.fromkeys(wanted) if each not in waiting]
    return [found[name] for name in sorted(found, key=str.lower) if name != _OURS]


def _of_package(package: Distribution) -> tuple[str, str]:
    title, facts = f"{package.name} {package.version}", package.metadata
    if texts := _own_texts(package):
        return title, "\n\n".join(texts)
    authors = facts.get_all("Author") or facts.get_all("Author-email") or ()
    lines = [*(f"By {author}" for author in authors), _stated(package)]
    if _standard_texts(package):
        lines.append("It comes without the text. The standard one is at the end of this file.")
    return title, "\n".join(lines)


def _own_texts(package: Distribution) -> list[str]:
    return [
        file.read_binary().decode(errors="replace")
        for file in package.files or ()
        if file.parts[0].endswith("-info") and _LICENCE_FILE.search("/".join(file.parts[1:]))
    ]


def _stated(package: Distribution) -> str:
    facts = package.metadata
    classes = [line for line in facts.get_all("Classifier") or () if line.startswith("License")]
    return "\n".join(facts.get_all("License-Expression") or facts.get_all("License") or classes)


def _standard_texts(package: Distribution) -> list[Path]:
    """Of the licences that it only names."""
    named = [] if _own_texts(package) else _stated(package).split()
    return [file for file in _STANDARD_TEXTS.iterdir() if file.stem in named]
