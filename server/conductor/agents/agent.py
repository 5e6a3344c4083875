"""One entry of the catalog. Built-in agents are written in the same form as anyone's."""

import os
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from conductor.agents.adapters import NAMES
from conductor.agents.recipes import (
    Answer,
    Argument,
    Pattern,
    Question,
    ScreenRules,
    SessionRecipe,
    Signal,
    Variable,
    Verbatim,
    Yolo,
    os_text,
)
from conductor.protocol import plain
from conductor.settings import EnvName

MAX_ARGUMENTS = 32
MAX_ENV_VALUE_BYTES = 16384
MAX_SITE_BYTES = 200


def _is_a_list(command: object) -> object:
    if isinstance(command, str):
        raise ValueError('must be a valid list, such as ["claude", "--model", "opus"]')
    return command


def _names_a_program(command: list[str]) -> list[str]:
    if not command[0].strip():
        raise ValueError("must begin with a program")
    return command


def _site(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.scheme == "https" and parts.hostname and parts.port != 0
    except ValueError:
        sound = False
    if url and not (sound and "@" not in parts.netloc and url.split() == [url]):
        raise ValueError("must be an https:// address with a host, and no user name or spaces")
    return url


def _known_adapter(name: str) -> str:
    if name and name not in NAMES:
        raise ValueError(f"must be one of {', '.join(NAMES)}")
    return name


class Agent(Verbatim):
    id: str = Field(pattern=r"^[a-z0-9-]{1,32}$")
    name: str = Field(default="", max_length=60)
    initials: str = Field(default="", max_length=2)
    description: str = Field(default="", max_length=200)
    command: Annotated[
        list[Argument],
        Field(min_length=1, max_length=MAX_ARGUMENTS),
        BeforeValidator(_is_a_list),
        AfterValidator(_names_a_program),
    ]
    allow_args: bool = False
    cwd: Argument = ""
    env: dict[Variable, Annotated[str, os_text(MAX_ENV_VALUE_BYTES)]] = Field(
        default={}, max_length=32
    )
    env_passthrough: list[EnvName] = Field(default=[], max_length=32)
    icon: str = Field(default="i-lucide-bot", pattern=r"^[a-z0-9][a-z0-9:-]{0,63}$")
    site: Annotated[str, os_text(MAX_SITE_BYTES), AfterValidator(_site)] | None = None
    adapter: Annotated[str, AfterValidator(_known_adapter)] = ""
    probe: bool = True
    signal: Signal | None = None
    yolo: Yolo = Yolo()
    session: SessionRecipe = SessionRecipe()
    trust_prompt: Pattern | None = None
    trust_answers: list[Answer] = Field(default=[], max_length=9)
    questions: list[Question] = Field(default=[], max_length=32)
    screen: ScreenRules = ScreenRules()

    @property
    def argv(self) -> list[str]:
        """Its command, with a `~` before the program expanded."""
        return [os.path.expanduser(self.command[0]), *self.command[1:]]  # noqa: PTH111

    @property
    def title(self) -> str:
        return plain(self.name).strip() or self.id

    @property
    def badge(self) -> str:
        """Two letters that stand for the agent in a list."""
        first, *rest = self.title.split()
        return self.initials or (first[0] + rest[0][0] if rest else first[:2]).upper()

    @property
    def signal_kind(self) -> str:
        return self.signal.kind if self.signal else "hook" if self.adapter else "bell"

    @property
    def is_plain(self) -> bool:
        """A shell, say: its bell means nothing, and what is typed into it runs."""
        return self.signal_kind == "none"

    @property
    def dialogs(self) -> list[Question]:
        if not self.trust_prompt:
            return self.questions
        trust = Question(
            prompt=self.trust_prompt, words="Trust this folder?", answers=self.trust_answers
        )
        return [trust, *self.questions]
