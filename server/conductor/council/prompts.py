"""What a councillor is told in a round: its duty, the task, what has happened, and the charter."""

import re
from pathlib import Path

from conductor.council import votes
from conductor.council.council import SHARED, Council, Part
from conductor.council.terms import MAX_TEXT_BYTES, Councillor
from conductor.errors import Invalid
from conductor.paths import DataDir, shipped
from conductor.text import as_saved
from conductor.wording import clipped

MAX_QUOTED_CHARS = 2000  # of another's reply

_PLANNING = (
    "This is the planning round. Study the project, and put your part of the plan in {plan}, under "
    "a heading with your name. Change no other file. Your vote says whether the plan is ready."
)
_WORKING = (
    "This is a working round. Read {plan}, do your tasks, test them, tick them off, and review "
    "what the others have merged."
)
_VOTING = (
    "End your reply with a line that holds only your vote: `[CONSENSUS: YES]` or "
    "`[CONSENSUS: NO]`, without the backticks.\nA reply without that line is a vote against."
)


def read_charter(data_dir: Path) -> str:
    """The owner's if there is one, as it is now. Blocks."""
    own = DataDir(data_dir).charter
    path = own if own.exists() else shipped("catalog") / own.name
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise Invalid("bad_charter", f"{path} must be at most {MAX_TEXT_BYTES} bytes.")
        return as_saved(path.read_bytes()).replace("\r\n", "\n").strip()
    except OSError as error:
        raise Invalid("bad_charter", f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise Invalid("bad_charter", f"{path} is not UTF-8. Save it as UTF-8.") from None


def for_round(council: Council, agent: Councillor, charter: str) -> str:
    """What is new comes first, since viewers see only the start of a long prompt."""
    current, values = council.round, _placeholders(council, agent)
    duty = _PLANNING if current.planning else _WORKING
    sections = [
        f"# Round {current.number} of at most {council.last_round}",
        duty.format(plan=values["plan"]),
        current.parts[agent.name].notice,
        *(
            f"# {'Rejected by' if m.kind == 'rejection' else 'A message from'} {m.by}\n\n{m.text}"
            for m in council.news_for(agent.name)
        ),
        f"# The task\n\n{council.terms.task}",
        *_last_round(council, agent),
        re.sub(r"\{\{ ?(\w+) ?\}\}", lambda found: values.get(found[1], found[0]), charter),
        f"# Your reply\n\nYou have {council.terms.max_turns_per_agent} steps. Keep one for it.",
        _VOTING,
    ]
    return "\n\n".join(filter(None, sections))


def _placeholders(council: Council, agent: Councillor) -> dict[str, str]:
    others = [other for other in council.agents if other is not agent]
    below = council.place.below
    return {
        "emoji": agent.emoji,
        "name": agent.name,
        "persona": agent.persona,
        "workDir": str(council.worktree(agent.name).path / below),
        "otherBranches": ", ".join(council.worktree(o.name).branch for o in others) or "none",
        "sharedBranch": council.worktree(SHARED).branch,
        "councillors": "\n".join(
            f"- {each.name}: {' '.join(each.persona.split())}" for each in council.agents
        ),
        "plan": str(Path(council.plan).relative_to(below)),
        "reviews": str(Path(council.reviews).relative_to(below)),
    }


def _last_round(council: Council, agent: Councillor) -> list[str]:
    if len(council.rounds) == 1:
        return []
    before = council.rounds[-2]
    told = (_told(name, part, own=name == agent.name) for name, part in before.parts.items())
    return [f"# What happened in round {before.number}", *told]


def _told(name: str, part: Part, *, own: bool) -> str:
    if not (part.reply and (vote := part.vote)):
        return f"{name} was interrupted."
    words = f"{name} voted {'yes' if vote.yes else 'no'}."
    if vote.reason:
        words = f"{name} was counted as no. {clipped(vote.reason, MAX_QUOTED_CHARS)}"
    if own or not part.finished:
        return words
    lines = clipped(votes.without_votes(part.reply.text), MAX_QUOTED_CHARS).splitlines()
    return "\n".join([words, *(f"> {line}" for line in lines)])
