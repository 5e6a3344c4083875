"""Markdown that quotes agents and guests, made safe for whichever program opens it."""

import re

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_TAG = re.compile(r"<(?=[A-Za-z/!?])")
_CODE_OR_TAG = re.compile(rf"(`[^`]+`)|{_TAG.pattern}")


def inert(markdown: str) -> str:
    """Without control characters, and with its HTML as text. Code stays as it is. It blocks."""
    text = _CONTROLS.sub("", markdown)
    if not _TAG.search(text):
        return text
    lines = text.split("\n")
    for number in _lines_with_html(text):
        lines[number] = _CODE_OR_TAG.sub(lambda found: found[1] or "&lt;", lines[number])
    text = "\n".join(lines)
    # Stray backticks can pass for code. Such a text has all of its tags escaped, code or not.
    return _TAG.sub("&lt;", text) if _lines_with_html(text) else text


def _lines_with_html(text: str) -> list[int]:
    from markdown_it import MarkdownIt  # slow to load

    return [
        number
        for block in MarkdownIt().parse(text)
        if block.map and any(t.type.startswith("html") for t in (block, *(block.children or ())))
        for number in range(*block.map)
    ]
