"""Plans and reviews as requests, for the commands and the MCP tools."""

import os
from dataclasses import dataclass
from urllib.parse import quote

from conductor.cli.client import Client
from conductor.cli.conclave.caller import directory, new_key
from conductor.protocol import Message


@dataclass
class Studies:
    client: Client
    kind: str  # "plan" or "review"

    def start(self, cwd: str, terms: Message) -> Message:
        """Terms that are None are left to the server."""
        body = {name: value for name, value in terms.items() if value is not None}
        body |= {"projectDir": directory(cwd), "env": dict(os.environ), "key": new_key()}
        return dict(self.client.ask("POST", f"/api/{self.kind}s", body))

    def all(self) -> Message:
        return dict(self.client.ask("GET", f"/api/{self.kind}s"))

    def status(self, study_id: str, wait_s: float = 0) -> Message:
        return dict(self.client.ask("GET", f"{self._path(study_id)}?wait={wait_s}"))

    def abort(self, study_id: str) -> Message:
        return dict(self.client.ask("POST", f"{self._path(study_id)}/abort"))

    def _path(self, study_id: str) -> str:
        return f"/api/{self.kind}s/{quote(study_id, safe='', errors='replace')}"
