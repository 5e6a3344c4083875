"""Pads in the database. Each function is all or part of one transaction."""

from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from sqlmodel import col, delete, func, select

from conductor.commons.activity import has_words
from conductor.commons.pads.rows import Action, Body, Pad, Revision, State
from conductor.commons.pads.text import lines_of
from conductor.commons.visit import Actor
from conductor.errors import Conflict, NotFound
from conductor.session.state import now
from conductor.store.database import Transaction

MAX_HISTORY_BYTES = 20_000_000  # of the bodies in one answer
ALWAYS_KEPT = 100  # a pad's newest revisions, however old

States = Literal[State, "all"]

_WAY_BACK = {"archived": " `restore` brings it back.", "trash": " `recover` brings it back."}
_WORDS = {"active": "active", "archived": "archived", "trash": "in the trash"}


class Change(NamedTuple):
    """What it leaves as None stays as it is."""

    action: Action
    title: str | None = None
    body: str | None = None
    state: State | None = None


def get(db: Transaction, repo: str, pad_id: int) -> Pad:
    if not (pad := db.get(Pad, (repo, pad_id))):
        raise NotFound("no_pad", f"This repository has no scratchpad {pad_id}.")
    return pad


def expect(pad: Pad, states: tuple[State, ...], revision: int | None) -> Pad:
    """The pad, if it is in one of these states and at that revision."""
    if pad.state not in states:
        words = f"Scratchpad {pad.id} is {_WORDS[pad.state]}, not {_WORDS[states[0]]}."
        raise Conflict("pad_state", words + _WAY_BACK.get(pad.state, ""))
    if revision not in (None, pad.revision):
        raise Conflict(
            "stale_revision",
            f"Revision {revision} is stale: scratchpad {pad.id} is at revision {pad.revision}, by "
            f"{pad.updated_by}. Nothing was changed. Read it again, and then repeat your change.",
        )
    return pad


def body(db: Transaction, pad: Pad, revision: int) -> str:
    if not 1 <= revision <= pad.revision:
        message = f"Scratchpad {pad.id} has no revision {revision}. Its newest is {pad.revision}."
        raise NotFound("no_revision", message)
    until = select(Body.text).where(Body.repo == pad.repo, Body.pad == pad.id)
    newest = until.where(Body.revision <= revision).order_by(col(Body.revision).desc())
    if not db.get(Revision, (pad.repo, pad.id, revision)):
        message = f"Revision {revision} of scratchpad {pad.id} has been dropped for its age"
        raise NotFound("no_revision", f"{message} (scratchpadRetention).")
    return db.exec(newest.limit(1)).one()


def matching(db: Transaction, repo: str, state: States, words: str, limit: int) -> list[Pad]:
    """Those with every word in their title or body, the last changed first."""
    query = select(Pad).where(Pad.repo == repo).order_by(col(Pad.updated_at).desc())
    if state != "all":
        query = query.where(Pad.state == state)
    if not words:
        return list(db.exec(query.limit(limit)))

    def matches(pad: Pad) -> bool:
        return has_words(words, pad.title, body(db, pad, pad.revision))

    return list(islice(filter(matches, db.exec(query).all()), limit))


def history(db: Transaction, pad: Pad, limit: int, newest: int) -> list[Revision]:
    query = select(Revision).where(Revision.repo == pad.repo, Revision.pad == pad.id)
    query = query.where(Revision.number <= newest).order_by(col(Revision.number).desc())
    return list(db.exec(query.limit(limit)))


def bodies(db: Transaction, pad: Pad, revisions: list[Revision]) -> list[str]:
    """Of as many of them as there is room for."""
    room, found = MAX_HISTORY_BYTES, []
    for revision in revisions:
        if (room := room - revision.size) < 0:
            break
        found.append(body(db, pad, revision.number))
    return found


def new(db: Transaction, repo: str) -> Pad:
    """At revision 0, which `revise` must follow in the same transaction."""
    last = db.exec(select(func.max(Pad.id)).where(Pad.repo == repo)).one()
    return Pad(repo=repo, id=(last or 0) + 1, created_at=now(), updated_at=now())


def revise(db: Transaction, pad: Pad, author: Actor, change: Change, reason: str) -> Pad:
    if change.action == "recover":  # nothing else revises a pad in the trash
        untrashed = db.get_one(Revision, (pad.repo, pad.id, pad.revision - 1))
        change = change._replace(state=untrashed.state)
    pad.revision += 1
    pad.updated_at, pad.updated_by = now(), author.name
    pad.title, pad.state = change.title or pad.title, change.state or pad.state
    if change.body is not None:
        pad.size, pad.lines = len(change.body.encode()), len(lines_of(change.body))
    db.add(pad)
    db.flush()
    if change.body is not None:
        db.add(Body(repo=pad.repo, pad=pad.id, revision=pad.revision, text=change.body))
    db.add(
        Revision(
            repo=pad.repo,
            pad=pad.id,
            number=pad.revision,
            action=change.action,
            title=pad.title,
            state=pad.state,
            size=pad.size,
            actor_key=author.key,
            actor=author.name,
            reason=reason,
            at=pad.updated_at,
        )
    )
    return pad


def drop_revisions(db: Transaction, pad: Pad, before: datetime) -> None:
    """And the texts that no later revision has."""
    revisions = col(Revision.repo) == pad.repo, col(Revision.pad) == pad.id
    texts = col(Body.repo) == pad.repo, col(Body.pad) == pad.id
    kept = (col(Revision.at) >= before) | (col(Revision.number) > pad.revision - ALWAYS_KEPT)
    first = db.exec(select(func.min(Revision.number)).where(*revisions, kept)).one()
    its_text = db.exec(select(func.max(Body.revision)).where(*texts, Body.revision <= first)).one()
    db.exec(delete(Revision).where(*revisions, col(Revision.number) < first))
    db.exec(delete(Body).where(*texts, col(Body.revision) < its_text))
