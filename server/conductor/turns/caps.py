"""Spend and step caps, for the engines that do not keep to them by themselves."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from conductor.agents.engines.base import Engine
from conductor.agents.engines.options import Options
from conductor.agents.engines.reader import Reader, Spent
from conductor.errors import Invalid, Limited
from conductor.settings import Price

MAX_STREAM_BYTES = 256 * 1024 * 1024


@dataclass(frozen=True)
class Caps:
    engine: Engine
    options: Options
    prices: list[Price]

    @property
    def _price(self) -> Price | None:
        ours = (price for price in self.prices if price.engine == self.engine.name)
        return next((p for p in ours if fnmatchcase(self.options.get("model", ""), p.model)), None)

    def check(self) -> None:
        """Refuse options that could not be honoured."""
        self.engine.check(self.options)
        if "maxBudget" in self.options and not (self.engine.tells_cost or self._price):
            raise Invalid(
                "option_unsupported",
                f"{self.engine.name} tells no cost, so --max-budget needs a price for its model. "
                "Give one in headless.prices.",
            )

    def require_funds(self, usage: Spent) -> None:
        if words := self.overspent(usage):
            raise Limited("budget_spent", words)

    def priced(self, usage: Spent, before: Spent) -> Spent:
        """With a cost worked out from the turn's tokens, if the engine tells none."""
        if self.engine.tells_cost or not (price := self._price):
            return usage
        read, written = (
            usage.get(key, 0) - before.get(key, 0) for key in ("inputTokens", "outputTokens")
        )
        cost = (read * price.input + written * price.output) / 1e6
        return usage | {"costUsd": before.get("costUsd", 0) + cost}

    def breach(self, reader: Reader, usage: Spent, stream_bytes: int) -> str:
        """Why the running turn must be stopped, if it must. One that has its answer never is."""
        if stream_bytes > MAX_STREAM_BYTES:
            return f"The agent printed more than {MAX_STREAM_BYTES} bytes in one turn."
        if self.engine.keeps_limits:
            return ""
        if (limit := self.options.get("maxTurns")) and reader.tool_calls > limit:
            return f"The turn was stopped at its limit of {limit} tool calls (--max-turns)."
        goes_on = reader.entries and reader.entries[-1].kind in ("tool", "output")
        return self.overspent(usage) if goes_on else ""

    def overspent(self, usage: Spent) -> str:
        spent, budget = usage.get("costUsd", 0), self.options.get("maxBudget")
        if not budget or spent < budget:
            return ""
        return f"The session has spent ${spent:.4f}, and its limit is ${budget:g} (--max-budget)."
