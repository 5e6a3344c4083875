"""What is said of a conflict, to agents and in events."""

from conductor.commons.radar.conflicts import Conflict, Side
from conductor.protocol import plain
from conductor.wording import some_of

MAX_NAMED = 5  # conflicts in one message
MAX_LINE_CHARS = 600


def raised(conflict: Conflict, key: str) -> str:
    return _line(f"With {conflict.other_side(key).name} in {some_of(conflict.paths)}")


def cleared(conflict: Conflict, key: str) -> str:
    other = conflict.other_side(key).name
    if conflict.resolved:
        return _line(f"It merges cleanly with {other} again in {some_of(conflict.paths)}")
    return _line(f"The conflict with {other} is no longer watched")


def between(conflict: Conflict) -> str:
    """For an event that is neither side's."""
    sides, files = f"{conflict.ours.name} and {conflict.theirs.name}", some_of(conflict.paths)
    if not conflict.cleared_at:
        return _line(f"Between {sides} in {files}")
    if conflict.resolved:
        return _line(f"{sides} merge cleanly again in {files}")
    return _line(f"The conflict between {sides} is no longer watched")


def warning(conflicts: list[Conflict], key: str) -> str:
    """One line. Both sides get one, so it must not make both give way, or either reach over."""
    others = [conflict.other_side(key) for conflict in conflicts]
    clashes = [
        _line(f"with {_clash(conflict, other)}")
        for conflict, other in zip(conflicts[:MAX_NAMED], others, strict=False)
    ]
    if more := conflicts[MAX_NAMED:]:
        clashes.append(f"and with {len(more)} more")
    sentences = [
        f"Conductor radar: if merged now, your work would conflict {'; '.join(clashes)}.",
        "Nothing has been merged or changed. `conductor commons conflicts` shows the hunks.",
    ]
    if any(not other.root for other in others):
        sentences.append("Bring your branch up to date with its base before it is landed.")
    if any(other.root for other in others):
        sentences.append(
            "Leave other worktrees alone, and keep the changes that your task needs. "
            "If the overlap cannot be avoided, say so when you report."
        )
    return " ".join(sentences)


def _clash(conflict: Conflict, other: Side) -> str:
    if not other.root:
        return f"the base branch {other.branch} in {some_of(conflict.paths)}"
    branch = f" (on {other.branch})" if other.branch not in ("", other.name) else ""
    return f"{other.name}{branch} in {some_of(conflict.paths)}"


def _line(text: str) -> str:
    return plain(text, MAX_LINE_CHARS)
