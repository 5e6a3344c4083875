"""The verbs that the command and the MCP tools share."""

from collections.abc import Sequence

from conductor.cli.commons import lines
from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Told
from conductor.wording import seconds_in

FULL_ENTRIES = 5000


def status(caller: Caller, *, full: bool = False) -> Told:
    answer = caller.get("status", full=full)
    return Told(answer, lines.status(answer, full=full))


def task(caller: Caller, intent: str) -> Told:
    answer = caller.post("task", intent=intent)
    return Told(answer, f"Task set. The others know you as {answer['participant']['name']}.")


def claim(caller: Caller, glob: str, reason: str = "", ttl: str | None = None) -> Told:
    seconds = None if ttl is None else seconds_in(ttl)
    answer = caller.post("claim", glob=glob, reason=reason, ttlSeconds=seconds)
    return Told(answer, lines.claimed(answer), int(answer["conflict"]))


def release(caller: Caller, glob: str) -> Told:
    answer = caller.post("release", glob=glob)
    return Told(answer, lines.released(answer))


def check(caller: Caller, paths: list[str], *, touch: bool = True, full: bool = False) -> Told:
    body = {"paths": paths, "touch": touch}
    answer = caller.post_quickly("check", **body) or caller.post("check", **body)
    return Told(answer, lines.verdict(answer, full=full), int(answer["conflict"]))


def done(caller: Caller) -> Told:
    answer = caller.post("done")
    return Told(answer, lines.done(answer))


def fact(
    caller: Caller,
    text: str,
    *,
    pin: bool | None = None,
    path: str = "",
    tags: Sequence[str] = (),
    update: int | None = None,
) -> Told:
    each = [tag for several in tags for tag in several.split(",")]
    answer = caller.post("facts", text=text, pin=pin, path=path, tags=each, update=update)
    instead = "" if update is None else f" It supersedes #{update}."
    return Told(answer, f"Kept as fact #{answer['fact']['id']}.{instead}")


def facts(
    caller: Caller,
    words: str = "",
    *,
    path: str = "",
    tag: str = "",
    retired: bool = False,
    full: bool = False,
) -> Told:
    answer = caller.get("facts", words=words, path=path, tag=tag, all=retired)
    return Told(answer, lines.facts(answer, full=full))


def forget(caller: Caller, number: int, reason: str = "", *, undo: bool = False) -> Told:
    if undo:
        return Told(caller.post(f"facts/{number}/recall"), f"Fact #{number} stands again.")
    answer = caller.post(f"facts/{number}/forget", reason=reason)
    return Told(answer, f"Forgot fact #{number}. `forget --undo {number}` brings it back.")


def log(caller: Caller, kind: str, path: str, summary: str) -> Told:
    answer = caller.post("activity", kind=kind, path="" if path == "-" else path, summary=summary)
    return Told(answer, f"Logged: {answer['kind']} {answer['path']}".rstrip())


def activity(
    caller: Caller,
    words: str = "",
    *,
    kind: str = "",
    path: str = "",
    since: str | None = None,
    full: bool = False,
) -> Told:
    seconds, limit = None if since is None else seconds_in(since), FULL_ENTRIES if full else None
    answer = caller.get(
        "activity", words=words, kind=kind, path=path, sinceSeconds=seconds, limit=limit
    )
    return Told(answer, lines.activity(answer, full=full))
