"""The parts of a catalog entry that say how to run, resume and read an agent."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from conductor import patterns
from conductor.settings import Table

MAX_ARGUMENT_BYTES = 4096
MAX_PATTERN_BYTES = 200
MAX_RECIPE_ITEMS = 16

KEYS = {
    "enter": "\r",
    "esc": "\x1b",
    "escape": "\x1b",
    "tab": "\t",
    "space": " ",
    "up": "\x1b[A",
    "down": "\x1b[B",
    "right": "\x1b[C",
    "left": "\x1b[D",
}


def os_text(limit: int) -> AfterValidator:
    def check(text: str) -> str:
        if "\0" in text or len(text.encode()) > limit:
            raise ValueError(f"must be at most {limit} bytes, without NUL")
        return text

    return AfterValidator(check)


def _needs_text(pattern: str) -> str:
    if patterns.search(pattern, ""):
        raise ValueError("must not match an empty line")
    return pattern


def _id_pattern(pattern: str) -> str:
    if not (pattern.startswith("^") and pattern.endswith("$")):
        raise ValueError("must be anchored with ^ and $")
    dashed = ["-" + filler * length for filler in "a0-" for length in range(64)]
    if any(patterns.search(pattern, sample) for sample in dashed):
        raise ValueError("must not match an id that begins with a dash")
    return pattern


def _not_ours(name: str) -> str:
    if name.startswith("CONDUCTOR_"):
        raise ValueError("must not be one of Conductor's own variables")
    return name


def _names_the_id(arguments: list[str]) -> list[str]:
    if arguments and (arguments.count("{id}") != 1 or " ".join(arguments).count("{id}") != 1):
        raise ValueError("must hold {id} once, as a whole argument")
    return arguments


def _as_keys(keys: object) -> object:
    """One string is a key's name, or else the keys themselves."""
    if isinstance(keys, str):
        return [keys] if keys.lower() in KEYS else re.findall(r"(?s)\x1b[\[O][A-Z]|.", keys)
    return keys


Argument = Annotated[str, os_text(MAX_ARGUMENT_BYTES)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=128)]
Pattern = Annotated[str, os_text(MAX_PATTERN_BYTES), AfterValidator(_needs_text)]
Words = Annotated[str, Field(max_length=200)]
RecipeArguments = Annotated[
    list[Annotated[str, Field(min_length=1), os_text(MAX_ARGUMENT_BYTES)]],
    Field(max_length=MAX_RECIPE_ITEMS),
]
IdArguments = Annotated[RecipeArguments, AfterValidator(_names_the_id)]


class Verbatim(Table):
    model_config = ConfigDict(str_strip_whitespace=False)  # arguments and patterns mean it


class Signal(Verbatim):
    """How an agent says that it wants a person, beside OSC 7501 and `conductor notify`."""

    kind: Literal["hook", "bell", "pattern", "none"]
    pattern: Pattern | None = None
    tool_events: bool = False  # also the hooks that an adapter leaves out for their number

    @model_validator(mode="before")
    @classmethod
    def _from_kind(cls, value: object) -> object:
        return {"kind": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _has_its_pattern(self) -> Self:
        if self.kind == "pattern" and not self.pattern:
            raise ValueError('of the kind "pattern" needs a "pattern"')
        return self


class Yolo(Verbatim):
    args: RecipeArguments = Field(default=[])
    env: dict[Annotated[Variable, AfterValidator(_not_ours)], Argument] = Field(
        default={}, max_length=MAX_RECIPE_ITEMS
    )

    def __bool__(self) -> bool:
        return bool(self.args or self.env)


class SessionRecipe(Verbatim):
    start_args: IdArguments = Field(default=[])
    resume_args: IdArguments = Field(default=[])
    own_args: RecipeArguments = Field(default=[])  # with these the user picks the conversation
    new_id: Literal["uuid", "name"] = "uuid"
    id_from: Literal["hook", ""] = ""
    id_policy: Literal["latest", "lowest"] = "latest"
    id_pattern: Annotated[Pattern, AfterValidator(_id_pattern)] = r"^[A-Za-z0-9][\w.-]{0,199}$"

    def __bool__(self) -> bool:
        return bool(self.resume_args)

    @model_validator(mode="after")
    def _can_learn_the_id(self) -> Self:
        if self.model_dump(exclude_defaults=True) and not (
            self.resume_args and (self.start_args or self.id_from)
        ):
            raise ValueError('needs "resumeArgs", and "startArgs" or "idFrom" to learn the id')
        return self

    def accepts(self, conversation: str) -> bool:
        """An id becomes an argument, so it must never read as a flag."""
        return bool(re.match("[A-Za-z0-9]", conversation)) and bool(
            patterns.search(self.id_pattern, conversation)
        )


class Answer(Verbatim):
    label: str = Field(min_length=1, max_length=80)
    keys: Annotated[list[Annotated[str, os_text(40)]], BeforeValidator(_as_keys)] = Field(
        default=[], max_length=8
    )
    confirm: Pattern | None = None  # a second dialog, which only asks whether we meant it

    @property
    def strokes(self) -> list[str]:
        return [KEYS.get(key.lower(), key) for key in self.keys]


class Question(Verbatim):
    prompt: Pattern
    footer: Pattern | None = None
    words: Words = ""
    subject: Pattern | None = None
    preview: Pattern | None = None  # a highlighted choice explains itself in the subject's place
    answers: list[Answer] = Field(default=[], max_length=9)
    anytime: bool = False


class ScreenRules(Verbatim):
    input: Pattern | None = None
    cursor: bool = False  # the input box has the focus only while the cursor is shown
    early: bool = False  # the input box is drawn before the agent is ready, which it reports
    ready: Pattern | None = None  # or it shows that by drawing this
    busy: Pattern | None = None
