"""Councils as requests, for `conductor council` and the MCP tools."""

from dataclasses import dataclass

from conductor.cli.asking import segment
from conductor.cli.conclave.caller import new_key
from conductor.cli.destination import Destination, path_at, surroundings
from conductor.errors import Invalid
from conductor.protocol import Message


@dataclass
class Councils:
    client: Destination

    def start(self, cwd: str, terms: Message) -> Message:
        here = {"projectDir": path_at(self.client, cwd)} | surroundings(self.client)
        return dict(self.client.ask("POST", "/api/councils", terms | here | {"key": new_key()}))

    def all(self) -> Message:
        return dict(self.client.ask("GET", "/api/councils"))

    def status(self, council_id: str, wait_s: float = 0) -> Message:
        return self._ask("GET", council_id, f"?wait={wait_s}")

    def inject(self, council_id: str, message: str) -> Message:
        return self._ask("POST", council_id, "/inject", {"message": message, "key": new_key()})

    def abort(self, council_id: str) -> Message:
        return self._ask("POST", council_id, "/abort")

    def review(self, council_id: str) -> Message:
        return self._ask("GET", council_id, "/review")

    def accept(self, council_id: str) -> Message:
        return self._ask("POST", council_id, "/accept")

    def reject(self, council_id: str, feedback: str, *, resume: bool) -> Message:
        body = {"feedback": feedback, "resume": resume, "key": new_key()}
        return self._ask("POST", council_id, "/reject", body)

    def resume(self, council_id: str, rounds: int | None, budget_usd: float | None) -> Message:
        body = {"maxRounds": rounds, "maxBudgetUsd": budget_usd}
        return self._ask("POST", council_id, "/resume", body)

    def transcript(self, council_id: str) -> Message:
        return self._ask("GET", council_id, "/transcript?json=true")

    def remove(self, council_id: str) -> Message:
        return self._ask("DELETE", council_id)

    def _ask(self, method: str, council_id: str, rest: str = "", body: object = None) -> Message:
        if not council_id:
            raise Invalid("usage", "The id is empty. `conductor council list` shows them.")
        path = f"/api/councils/{segment(council_id)}{rest}"
        return dict(self.client.ask(method, path, body))
