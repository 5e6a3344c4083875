"""Plans and reviews as requests, for the commands and the MCP tools."""

import os
from dataclasses import dataclass

from conductor.cli.asking import given, segment
from conductor.cli.client import Client
from conductor.cli.conclave.caller import directory, new_key
from conductor.protocol import Message


@dataclass
class Studies:
    client: Client
    kind: str  # "plan" or "review"

    def start(self, cwd: str, terms: Message) -> Message:
        here = {"projectDir": directory(cwd), "env": dict(os.environ), "key": new_key()}
        return dict(self.client.ask("POST", f"/api/{self.kind}s", given(**terms) | here))

    def all(self) -> Message:
        return dict(self.client.ask("GET", f"/api/{self.kind}s"))

    def status(self, study_id: str, wait_s: float = 0) -> Message:
        return dict(self.client.ask("GET", f"{self._path(study_id)}?wait={wait_s}"))

    def abort(self, study_id: str) -> Message:
        return dict(self.client.ask("POST", f"{self._path(study_id)}/abort"))

    def _path(self, study_id: str) -> str:
        return f"/api/{self.kind}s/{segment(study_id)}"
