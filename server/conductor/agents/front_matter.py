"""Markdown that begins with YAML between two lines of dashes."""

import re
import sys
from collections.abc import Mapping

import yaml

from conductor.text import as_saved

_BLOCK = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_PLAIN_LINE = re.compile(r"^([\w-]+): +(.*\S)", re.MULTILINE)


def document(fields: Mapping[str, str | list[str]], body: str) -> str:
    """Fields that are empty are left out."""
    lines = [f"{key}: {_value(value)}\n" for key, value in fields.items() if value]
    head = f"---\n{''.join(lines)}---\n\n" if lines or body.startswith("---") else ""
    return head + body.replace("\r\n", "\n").strip("\n") + "\n"


def _value(value: str | list[str]) -> str:
    """On one line, and without "---", at which Claude Code ends the block even inside quotes."""
    quoted: str = yaml.safe_dump(
        value, default_style='"', default_flow_style=True, allow_unicode=True, width=sys.maxsize
    )
    return quoted.strip().replace("---", r"-\x2d\x2d")


def fields_of(content: bytes) -> dict[str, object]:
    """People write `description: Use when: …`, which is not YAML, so its lines are read instead."""
    text = as_saved(content, "replace").replace("\r\n", "\n")
    if not (block := _BLOCK.match(text)):
        return {}
    try:
        fields = yaml.load(block[1], yaml.BaseLoader)  # in which every value is text
    except (yaml.YAMLError, RecursionError):
        return dict(_PLAIN_LINE.findall(block[1]))
    return fields if isinstance(fields, dict) else {}
