"""What a host and a server that it trusts tell each other of a session and its viewers."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, AwareDatetime, Field

from conductor.protocol import MAX_CELLS, Role, Size, plain
from conductor.reports import MAX_MESSAGE_CHARS
from conductor.session.attention.tracker import Attention
from conductor.session.grant import Grant
from conductor.session.replies import Waiting
from conductor.session.session import Session
from conductor.session.state import Activity, State, now
from conductor.transport.registration import Count, Listing, Told, Words
from conductor.workspace.repository.changes import Letter

MAX_CHOICES = 32  # of a menu. The rest are picked in the terminal

Sentence = Annotated[str, AfterValidator(lambda words: plain(words, MAX_MESSAGE_CHARS))]
Text = Annotated[str, AfterValidator(lambda words: plain(words, 4096))]
Cells = Annotated[int, Field(ge=1, le=MAX_CELLS)]
ExitCode = Annotated[int, Field(ge=0, le=255)]

_EPOCH = datetime.fromtimestamp(0, UTC)


def listing(session: Session) -> Listing:
    profile, state = session.profile, session.state
    return Listing(
        name=profile.name,
        agent_id=profile.agent_id,
        agent_name=profile.agent_name,
        folder=profile.cwd.rpartition("/")[2],
        status=state.status,
        state=state.attention.state,
    )


class Details(Listing):
    initials: Annotated[Words, Field(max_length=2)]
    is_plain: bool
    cwd: Text
    args: list[Text] = Field(max_length=64)
    cols: Cells
    rows: Cells
    exit_code: ExitCode | None
    words: Sentence
    subject: Text
    question_id: Words | None
    choices: list[Sentence] = Field(max_length=MAX_CHOICES)
    dialog: bool
    reports_itself: bool
    conversation: Words
    usage: dict[Words, Annotated[float, Field(ge=0, le=1e15)]] = Field(max_length=8)
    waiting: list[tuple[Words, Sentence]] = Field(max_length=32)  # each prompt's id and obstacle
    viewers: Count
    said: Count
    screen: str = Field("", max_length=MAX_CELLS * MAX_CELLS * 2)  # the last one

    @classmethod
    def of(cls, session: Session, screen: str) -> "Details":
        profile, state, knowledge = session.profile, session.state, session.state.knowledge
        facts = vars(state.attention) | dict(listing(session)) | state.size._asdict()
        return cls.model_validate(
            facts
            | {
                "initials": profile.initials,
                "is_plain": session.agent.is_plain,
                "cwd": profile.cwd,
                "args": profile.args[:64],
                "choices": state.attention.choices[:MAX_CHOICES],
                "exit_code": state.exit_code,
                "reports_itself": knowledge.attention.reports_itself,
                "conversation": knowledge.conversation.id,
                "usage": knowledge.usage,
                "waiting": [(prompt.id, prompt.obstacle) for prompt in session.waiting],
                "viewers": session.viewers,
                "said": session.said,
                "screen": screen,
            }
        )

    @property
    def prompts(self) -> list[Waiting]:
        return [Waiting(prompt_id, "", obstacle) for prompt_id, obstacle in self.waiting]

    def apply(self, state: State) -> None:
        state.size = Size(self.cols, self.rows)
        state.status, state.exit_code = self.status, self.exit_code
        state.ended_at = None if state.running else state.ended_at or now()
        knowledge = state.knowledge
        knowledge.usage, knowledge.conversation.id = self.usage, self.conversation
        knowledge.attention.reports_itself = self.reports_itself
        knowledge.attention.shown = Attention(
            self.state, self.words, self.subject, self.question_id, tuple(self.choices), self.dialog
        )


class Particulars(Told):
    """An entry's details. Pages that every session shares rely on their types."""

    state: Words | None = None
    url: Text | None = None
    to: Words | None = None
    by: Text | None = None
    status: Words | None = None
    exit_code: ExitCode | None = None
    question_id: Words | None = None
    answer: Sentence | None = None
    path: Text | None = None
    op: Words | None = None
    tool: Words | None = None
    filed: bool | None = None


class Entry(Told):
    """One of the session's activity. They are numbered, so that none is lost or doubled."""

    seq: Count
    type: Words
    message: Sentence
    at: AwareDatetime
    details: Particulars

    @property
    def activity(self) -> Activity:
        at = min(max(self.at, _EPOCH), now()).astimezone(UTC)
        details = self.details.model_dump(by_alias=True, exclude_none=True)
        return Activity(self.type, self.message, at, details)


class Voucher(Told):
    """A viewer whom the server has admitted."""

    id: Words
    role: Role
    owner: bool
    label: Words

    @classmethod
    def of(cls, grant: Grant) -> "Voucher":
        return cls(id=grant.id, role=grant.role, owner=grant.owner, label=grant.label)


class ChangedFile(Told):
    path: str
    status: Letter
    added: Count | None
    removed: Count | None
    source: str | None = Field(None, alias="from")


class Changes(Told):
    """Of the working directory, as one viewer is shown them."""

    repository: bool
    listed: bool
    note: Text
    files: list[ChangedFile]
    total: Count
