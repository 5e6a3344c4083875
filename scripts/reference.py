"""Write the tables of settings, routes and MCP tools into docs/, between their markers."""

import json
import re
from pathlib import Path

from conductor.agents.adapters.base import DIRECTING_TOOLS
from conductor.app import routes
from conductor.cli.mcp import TOOLS
from conductor.settings import all_settings

DOCS = Path(__file__).resolve().parent.parent / "docs"


def table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def settings_table() -> str:
    rows = []
    for key, variable, field in all_settings():
        unset = field.default in (None, [], {}, "")
        default = "" if unset else f"`{json.dumps(field.default, default=str)}`"
        rows.append([f"`{'.'.join(key)}`", f"`{variable}`", default, field.description or ""])
    return table(["Key", "Variable", "Default", "Meaning"], rows)


def routes_table() -> str:
    rows = [
        [f"`{method.upper()} {path}`", " ".join(operation["description"].split())]
        for path, methods in routes().openapi()["paths"].items()
        for method, operation in methods.items()
    ]
    return table(["Route", "What it does"], rows)


def tools_table() -> str:
    rows = []
    for tool in TOOLS:
        first_sentence = re.split(r"(?<=\.) ", " ".join(tool.__doc__.split()))[0]
        asks = "Yes" if tool.__name__ in DIRECTING_TOOLS else ""
        rows.append([f"`{tool.__name__}`", asks, first_sentence])
    return table(["Tool", "Asks you", "What the agent is told"], rows)


def pages() -> dict[Path, str]:
    """Each page that has a generated table, as it should read."""
    tables = {
        "configuration.md": settings_table(),
        "protocol.md": routes_table(),
        "mcp.md": tools_table(),
    }
    between = re.compile(r"(?<=<!-- generated -->\n).*(?=<!-- end -->)", re.DOTALL)
    return {
        DOCS / name: text.join(between.split((DOCS / name).read_text()))
        for name, text in tables.items()
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
