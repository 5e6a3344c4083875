"""For what only PowerShell can do without further packages."""

import re

from conductor_desktop import programs


def quoted(text: object) -> str:
    """PowerShell takes typographic quotes for plain ones."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", str(text)) + "'"


def run(script: str) -> None:
    strict = f"$ErrorActionPreference = 'Stop'; {script}"
    programs.run(["powershell.exe", "-NoProfile", "-NonInteractive", "-Command", strict])
