"""What a plan or a review may be asked for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator
from pydantic.alias_generators import to_camel

from conductor.agents import engines
from conductor.agents.engines.options import MAX_VALUE_BYTES, Options, changed
from conductor.agents.recipes import os_text

DEFAULT_REVIEWERS = 5
MAX_NAME_BYTES = 200  # of a model, an effort or a base

# In the order in which they are given out.
ANGLES = {
    "security": "injection, unsafe handling of input, leaked secrets, paths that escape",
    "logic": "wrong conditions, missed cases, off-by-one errors, broken invariants",
    "performance": "needless work, quadratic loops, repeated queries, blocking calls",
    "api": "broken callers, surprising or inconsistent interfaces, unclear contracts",
    "tests": "behaviour that no test covers, tests that cannot fail, flaky tests",
    "types": "unsound casts, missing checks for null, types that lie",
    "concurrency": "races, deadlocks, cancellation, shared state without a guard",
    "errors": "swallowed failures, misleading messages, missing clean-up",
    "dependencies": "needless, unpinned, vulnerable or misused libraries",
    "readability": "misleading names, duplication, dead code, needless complexity",
    "data": "validation, migrations, transactions, loss or corruption",
    "configuration": "unsafe defaults, hard-coded values, differences between environments",
    "scalability": "unbounded growth, single bottlenecks, missing limits",
    "documentation": "documents and comments that are wrong, stale or missing",
    "accessibility": "keyboard use, labels, focus, contrast, screen readers",
    "internationalisation": "encodings, locales, time zones, text that cannot be translated",
    "network": "time-outs, retries, partial responses, certificate checks",
    "authentication": "sign-in, sessions, tokens, missing checks of permission",
    "cryptography": "weak or misused algorithms, randomness, handling of keys",
    "memory": "leaks, unclosed resources, large allocations, unsafe access",
}


def _engine(name: str) -> str:
    if name not in engines.READ_ONLY:
        raise ValueError(
            f"must be one that can be kept from writing: {', '.join(engines.READ_ONLY)}"
        )
    return name


def _angles(names: list[str]) -> list[str]:
    if len(set(names) & ANGLES.keys()) < len(names):
        raise ValueError(f"must name each once at most, from: {', '.join(ANGLES)}")
    return names


def _said(text: str) -> str:
    if not text.strip():
        raise ValueError("has no text")
    return text


Name = Annotated[str, os_text(MAX_NAME_BYTES)]
Prose = Annotated[str, os_text(MAX_VALUE_BYTES)]


class Terms(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    engine: Annotated[str, AfterValidator(_engine)] = "claude"
    model: Name = ""
    effort: Name = ""
    max_budget_usd: float | None = Field(None, gt=0, lt=1e6, description="For each agent.")

    def _options(self, usual: Options) -> Options:
        given = {"model": self.model, "effort": self.effort, "maxBudget": self.max_budget_usd}
        return changed({"readOnly": True} | usual, {k: v for k, v in given.items() if v})


class PlanTerms(Terms):
    kind: Literal["plan"] = "plan"
    task: Annotated[Prose, AfterValidator(_said)]
    timeout_minutes: int = Field(30, ge=1, le=240)

    @property
    def seats(self) -> list[str]:
        return ["planner"]

    @property
    def options(self) -> Options:
        return self._options(dict(engines.load(self.engine).deepest))


class ReviewTerms(Terms):
    kind: Literal["review"] = "review"
    reviewers: int | None = Field(None, ge=1, le=len(ANGLES), description="5, or one an angle.")
    angles: Annotated[list[str], AfterValidator(_angles)] = Field(
        [], description="Those to give out first."
    )
    focus: Prose = ""
    base: Name = Field("", description="Review what has changed since HEAD left this.")
    all: bool = Field(False, description="Review the whole project.")
    timeout_minutes: int = Field(10, ge=5, le=25, description="For each reviewer, in each round.")

    @field_validator("angles")
    @classmethod
    def _has_a_reviewer_each(cls, angles: list[str], so_far: ValidationInfo) -> list[str]:
        if len(angles) > (so_far.data.get("reviewers") or len(angles)):
            raise ValueError('must not outnumber "reviewers"')
        return angles

    @field_validator("all")
    @classmethod
    def _has_no_base(cls, whole: bool, so_far: ValidationInfo) -> bool:
        if whole and so_far.data.get("base"):
            raise ValueError('cannot go with "base"')
        return whole

    @property
    def seats(self) -> list[str]:
        count = self.reviewers or len(self.angles) or DEFAULT_REVIEWERS
        return list(dict.fromkeys([*self.angles, *ANGLES]))[:count]

    @property
    def options(self) -> Options:
        return self._options({})
