"""Comments on lines, and reviews, as a viewer sends them."""

from dataclasses import replace
from typing import NamedTuple

from conductor import protocol
from conductor.errors import ConductorError, Forbidden, Invalid
from conductor.protocol import Message
from conductor.session.chat import checked
from conductor.session.files.reader import Operation, Reader
from conductor.session.files.threads import for_files
from conductor.session.quotes import Quote
from conductor.transport.parcels import Parcel
from conductor.wording import counted
from conductor.workspace.files.policy import Policy

MAX_REVIEW_COMMENTS = 50


class Comment(NamedTuple):
    quote: Quote
    text: str


async def comment(reader: Reader, request: Parcel) -> Parcel:
    """A card in the chat. With `ask` it is typed first, so that a refusal leaves no card."""
    chatter, outcome = reader.chatter, ""
    chatter.take_turn()
    [(quote, text)] = await for_files.run(_read, reader, [request.fields])
    if request.fields.get("ask") is True:
        outcome = await chatter.type(quote.prompt(text, to_shell=chatter.to_shell))
    line = chatter.post(text, quote, sent=bool(outcome))
    return Parcel({"line": line.id, "outcome": outcome})


async def review(reader: Reader, request: Parcel) -> Parcel:
    """Many comments as one prompt, and a card for each."""
    chatter, given = reader.chatter, request.fields.get("comments")
    chatter.take_turn()
    if not (isinstance(given, list) and 0 < len(given) <= MAX_REVIEW_COMMENTS):
        raise Invalid("bad_review", f"A review has 1 to {MAX_REVIEW_COMMENTS} comments.")
    comments = await for_files.run(_read, reader, given)
    summary = protocol.text(request.fields, "text").strip()
    summary = summary and checked(summary)
    parts = [f"A review, with {counted(len(comments), 'comment')}. Please address each.", summary]
    for number, (quote, text) in enumerate(comments, 1):
        parts.append(f"{number}. {quote.prompt(text, to_shell=chatter.to_shell)}")
    outcome = await chatter.type("\n\n".join(filter(None, parts)))
    if summary:
        chatter.post(summary, None, sent=True)
    for quote, text in comments:
        chatter.post(text, quote, sent=True)
    return Parcel({"outcome": outcome})


def _read(reader: Reader, given: list[Message]) -> list[Comment]:
    policy, rules = reader.policy, reader.desk.rules
    if not all(isinstance(fields, dict) for fields in given):
        raise Invalid("bad_comment", "A comment is a JSON object.")
    comments, for_guests = [], replace(policy, view_only=True)
    for fields in given:
        quote = Quote.read(fields)
        policy.require_name(quote.path)
        guarded = rules.view != "view" or _is_refused(for_guests, quote)
        text = checked(protocol.text(fields, "text"))
        comments.append(Comment(replace(quote, guarded=guarded), text))
    return comments


def _is_refused(policy: Policy, quote: Quote) -> bool:
    try:
        policy.require_name(quote.path)
        policy.require_contents("\n".join(quote.lines).encode())
        with policy.open(f"./{quote.path}"):
            return False
    except ConductorError as error:  # a file that has been deleted goes by its name
        return isinstance(error, Forbidden)


OPERATIONS: dict[str, Operation] = {"comment": comment, "review": review}
