"""What the agents themselves wrote down. The server has no part in it."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any


class Records:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read_bytes: Counter[str] = Counter()
        self.starts: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by an agent's name
        self.printed: Counter[str] = Counter()  # lines
        self.quits: dict[str, int] = {}  # exit codes
        self.prompts: Counter[tuple[str, str]] = Counter()  # by name and tag
        self.turns: dict[str, list[dict[str, Any]]] = defaultdict(list)  # by tag

    def refresh(self) -> None:
        for path in self._folder.iterdir():
            if path.stat().st_size > (start := self._read_bytes[path.name]):
                whole_lines = path.read_bytes()[start:].rpartition(b"\n")[0]
                self._read_bytes[path.name] += len(whole_lines) + bool(whole_lines)
                for line in whole_lines.splitlines():
                    self._take(*json.loads(line))

    def _take(self, name: str, kind: str, value: Any) -> None:
        match kind:
            case "start":
                self.starts[name].append(value)
            case "printed":
                self.printed[name] = value
            case "quit":
                self.quits[name] = value
            case "prompt":
                self.prompts.update((name, tag) for tag in value)
            case "turn":
                self.turns[name].append(value)
