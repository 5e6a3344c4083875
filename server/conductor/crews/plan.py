"""A crew's plan, and everything that can be wrong with one by itself."""

import re
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from conductor.agents.agent import MAX_ARGUMENTS
from conductor.agents.recipes import Argument, Verbatim, os_text
from conductor.errors import Invalid
from conductor.protocol import MAX_NAME_CHARS, plain
from conductor.session.typist.prompts import one_line
from conductor.settings import describe

MAX_MEMBERS = 12
MAX_GOAL_CHARS = 2000
MAX_PROMPT_CHARS = 4000
MAX_TYPED_BYTES = 32756
MAX_ARGUMENT_BYTES = 8192  # of one member's, together
MAX_FILE_BYTES = 1024 * 1024

_GOAL = re.compile(r"\$GOAL(?![A-Za-z0-9_])|\$\{GOAL\}")
_NOT_PART_OF_A_PLAN = ("id", "createdAt", "updatedAt")  # so that an answer can be sent back
_NO_NUL = os_text(MAX_FILE_BYTES)


class Spot(NamedTuple):
    """Where in a plan a flaw is."""

    key: str  # as in its JSON
    member: str | None = None  # the name of the member whose key it is


class Flaw(Invalid):
    def __init__(self, message: str, spots: Iterable[Spot] = ()) -> None:
        super().__init__("invalid_crew", message)
        self.spots = list(spots)


def flaw(words: str, member: str = "", *, key: str = "") -> Flaw:
    message = f'Member "{plain(member)}": {words}' if member else words
    return Flaw(message, [Spot(key, member or None)] if key else [])


def _joined(flaws: list[Flaw]) -> Flaw:
    spots = (spot for each in flaws for spot in each.spots)
    return Flaw(" ".join(each.message for each in flaws), spots)


def _fit_for_a_branch(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name) or ".." in name or name.endswith((".", ".lock")):
        raise ValueError(
            'becomes a branch\'s name, so it takes only letters, digits, "_", "-" and single dots, '
            'begins with a letter or a digit, and does not end in "." or ".lock"'
        )
    return name


def _not_too_many_bytes(args: list[str]) -> list[str]:
    if sum(len(word.encode()) for word in args) > MAX_ARGUMENT_BYTES:
        raise ValueError(f"must be at most {MAX_ARGUMENT_BYTES} bytes in all")
    return args


def _has_words(name: str) -> str:
    if not (name := plain(name)):
        raise ValueError("must not be empty")
    return name


Name = Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(_has_words)]


class Start(Verbatim):
    when: Literal["immediately", "after", "manual"] = "immediately"
    member: str | None = Field(None, description="With `after`: whose `done` it waits for.")

    @model_validator(mode="before")
    @classmethod
    def _after_if_it_names_one(cls, raw: Any) -> Any:
        named = isinstance(raw, dict) and raw.get("member")
        return {"when": "after"} | raw if named else raw


class Role(Verbatim):
    name: Annotated[str, Field(max_length=MAX_NAME_CHARS), AfterValidator(_fit_for_a_branch)]
    agent_id: str = Field(max_length=32)
    prompt: Annotated[str, Field(max_length=MAX_PROMPT_CHARS), _NO_NUL] = ""
    args: Annotated[
        list[Annotated[str, _NO_NUL]],
        Field(max_length=MAX_ARGUMENTS),
        AfterValidator(_not_too_many_bytes),
    ] = Field([])
    start: Start = Start.model_validate({})

    @property
    def leader(self) -> str:
        """The member that it starts after, if any."""
        return (self.start.when == "after" and self.start.member) or ""

    def typed(self, goal: str) -> str:
        return one_line(_GOAL.sub(lambda _: goal, self.prompt))

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, raw: Any) -> Any:
        return _given(raw)


class Plan(Verbatim):
    name: Name
    goal: Annotated[str, Field(max_length=MAX_GOAL_CHARS), _NO_NUL] = ""
    cwd: Argument = Field("", description="Empty means the server's default.")
    isolation: Literal["worktree", "shared"] = "shared"
    setup: Argument = Field("", description="A shell command that each new worktree runs first.")
    yolo: bool | None = Field(None, description="Left out, the server's setting decides.")
    open_run: bool = Field(True, description="Whether Launch goes on to the run's page.")
    view_link: bool = Field(False, description="Whether a launch makes a view link, for 8 hours.")
    members: list[Role] = Field(min_length=1, max_length=MAX_MEMBERS)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_none=True)

    def changed(self, **values: object) -> "Plan":
        """The keys are those of its JSON."""
        return Plan.model_validate(self.as_json() | values)

    @model_validator(mode="wrap")
    @classmethod
    def _in_our_words(cls, raw: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(raw, dict):
            raw = {key: v for key, v in _given(raw).items() if key not in _NOT_PART_OF_A_PLAN}
        try:
            plan = validate(raw)
        except ValidationError as error:
            raise _joined([_worded(mistake, raw) for mistake in error.errors()]) from None
        if flaws := list(_flaws(plan)):
            raise _joined(flaws)
        return plan


def circle(leaders: dict[str, str], name: str) -> list[str]:
    """The members through which this one waits for itself, beginning with it. Or none."""
    path = [name]
    while (leader := leaders.get(path[-1])) and leader not in path:
        path.append(leader)
    return path if leader == name else []


def _given(raw: Any) -> Any:
    return {key: v for key, v in raw.items() if v is not None} if isinstance(raw, dict) else raw


def _worded(mistake: ErrorDetails, raw: Any) -> Flaw:
    match mistake["loc"]:
        case ("members", int(index), *within):
            given = raw["members"][index]
            name = given.get("name") if isinstance(given, dict) else None
            who = name.strip() if isinstance(name, str) else ""
            words = describe(mistake | {"loc": tuple(within)}, Role)
            message = flaw(words, who).message if who else f"Member {index + 1}: {words}"
            return Flaw(message, (Spot(str(key), who) for key in within[:1]))
    return Flaw(describe(mistake, Plan), (Spot(str(key)) for key in mistake["loc"][:1]))


def _flaws(plan: Plan) -> Iterator[Flaw]:
    if plan.setup.strip() and plan.isolation != "worktree":
        yield flaw(
            '"setup" runs in each new worktree, so "isolation" must be "worktree".', key="setup"
        )
    leaders = {role.name: role.leader for role in plan.members}
    seen: set[str] = set()
    for role in plan.members:
        if role.name.casefold() in seen:  # as on file systems that ignore case
            yield flaw('"name" is another member\'s too.', role.name, key="name")
        elif not seen.intersection(map(str.casefold, loop := circle(leaders, role.name))) and loop:
            chain = " after ".join([*loop, role.name])
            words = f'"start" goes round in a cycle, so it never starts: {chain}.'
            yield flaw(words, role.name, key="start")
        seen.add(role.name.casefold())
        if role.start.when == "after" and role.leader not in leaders:
            words = f'"start.member" must be one of {", ".join(leaders)}.'
            yield flaw(words, role.name, key="start")
        if len(role.typed(plan.goal).encode()) > MAX_TYPED_BYTES:
            words = f'"prompt" is over {MAX_TYPED_BYTES} bytes with the goal in it.'
            yield flaw(words, role.name, key="prompt")
