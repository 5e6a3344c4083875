"""Writing a value for an agent that is configured in TOML. An adapter may import this."""

import json


def toml(value: str | list[str]) -> str:
    """As JSON that keeps its Unicode, but for DEL, which only TOML must have escaped."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
