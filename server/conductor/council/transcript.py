"""A council's whole proceedings, as Markdown."""

import asyncio
from collections.abc import Iterator

from conductor.council.council import Council, Message, Part
from conductor.turns.documents import inert


async def markdown(council: Council) -> str:
    return await asyncio.to_thread(inert, "\n\n".join(_blocks(council)) + "\n")


def _blocks(council: Council) -> Iterator[str]:
    yield f"# Council {council.id}"
    yield (
        f"Started {council.created_at:%Y-%m-%d %H:%M} UTC in `{council.project}`, "
        f"on `{council.target}` at `{council.base[:12]}`."
    )
    yield from ("## Task", _quoted(council.terms.task), "## Councillors")
    yield "\n".join(
        f"- **{agent.name}** ({' '.join(filter(None, (agent.engine, agent.model)))}) "
        + " ".join(agent.persona.split())
        for agent in council.agents
    )
    for each in council.rounds:
        yield f"## Round {each.number}{': planning' if each.planning else ''}"
        yield from (_message(m) for m in council.messages if m.round == each.number)
        for name, part in each.parts.items():
            yield from _part(name, part)
    if council.undelivered:
        yield "## Not yet delivered"
        yield from map(_message, council.undelivered)
    yield "## Outcome"
    yield f"The council {council.standing}. {council.failure}".strip()
    if cost := council.usage().get("costUsd"):
        yield f"It has cost {'at least ' * council.has_unknown_cost}${cost:.2f}."
    yield from (f"Kept `{left.branch}`. {left.reason}" for left in council.leftovers)


def _part(name: str, part: Part) -> Iterator[str]:
    if not (part.reply and (vote := part.vote)):
        yield f"### {name}: no reply"
        return
    yield f"### {name}: {'YES' if vote.yes else 'NO'}"
    if vote.reason:
        yield f"Counted as NO. {vote.reason}"
    if part.finished:
        yield _quoted(part.reply.text)


def _message(message: Message) -> str:
    heading = "Rejected by" if message.kind == "rejection" else "Message from"
    return f"### {heading} {message.by}\n\n{_quoted(message.text)}"


def _quoted(text: str) -> str:
    """So that its own headings and open code blocks end with it."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())
