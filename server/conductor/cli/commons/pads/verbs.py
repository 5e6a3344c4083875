"""The scratchpad verbs that the command and the MCP tools share."""

from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Told
from conductor.cli.commons.pads import lines


def find(caller: Caller, words: str = "", state: str = "active", limit: int | None = None) -> Told:
    answer = caller.get("pads", words=words, state=state, limit=limit)
    return Told(answer, lines.listed(answer))


def create(caller: Caller, title: str, text: str, reason: str = "") -> Told:
    answer = caller.post("pads", title=title, text=text, reason=reason)
    return Told(answer, lines.standing(answer))


def read(caller: Caller, pad: int, **part: object) -> Told:
    """It tells what was read. The text itself is `lines.content` of its answer."""
    answer = caller.get(f"pads/{pad}", **part)
    return Told(answer, lines.about(answer))


def history(caller: Caller, pad: int, limit: int | None, newest: int | None, *, full: bool) -> Told:
    answer = caller.get(f"pads/{pad}/history", limit=limit, revision=newest, full=full)
    return Told(answer, lines.history(answer))


def use(caller: Caller, pad: int) -> Told:
    answer = caller.post(f"pads/{pad}/use")
    words = "You are attached, and your next claims here belong to it."
    return Told(answer, f"{lines.standing(answer)} {words}")


def revise(
    caller: Caller, pad: int, action: str, revision: int | None, reason: str, **change: str
) -> Told:
    answer = caller.post(f"pads/{pad}/{action}", revision=revision, reason=reason, **change)
    return Told(answer, lines.standing(answer))
