"""The answers about scratchpads in words, for the commands and the MCP tools."""

from datetime import UTC, datetime

from conductor.cli.commons.lines import BRIEF_CHARS
from conductor.cli.commons.output import painted
from conductor.protocol import Message
from conductor.wording import ago, shortened


def _named(pad: Message) -> str:
    state = "" if pad["state"] == "active" else f" ({pad['state']})"
    return f'#{pad["id"]} "{pad["title"]}"{state}'


def _ago(moment: str) -> str:
    return ago((datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds())


def standing(answer: Message) -> str:
    return f"Scratchpad {_named(answer['pad'])} is at revision {answer['pad']['revision']}."


def listed(answer: Message) -> str:
    return "\n".join(map(_row, answer["pads"])) or "No scratchpads."


def _row(pad: Message) -> str:
    notes = f"revision {pad['revision']} by {pad['updatedBy']}, {_ago(pad['updatedAt'])}"
    if users := ", ".join(someone["name"] for someone in pad["attached"]):
        notes += f"; used by {users}"
    return f"{_named(pad)} {painted(f'({notes})', 'dim')}"


def about(reading: Message) -> str:
    """What goes with the text: above all the revision, which a write must name."""
    pad, revision, omitted = reading["pad"], reading["revision"], reading["omitted"]
    words = f"Scratchpad {_named(pad)}, revision {revision}"
    words += "." if revision == pad["revision"] else f" of {pad['revision']}."
    if reading["form"] == "outline":
        words += " It is long, so this is its outline. Read a section, the tail, or in full."
    if omitted:
        what = "lines" if reading["form"] == "section" else "headings"
        words += f" The last {omitted} {what} are left out, unless it is read in full."
    return words


def content(reading: Message) -> str:
    if reading["text"] is not None:
        return str(reading["text"])
    return "".join(map(_heading, reading["headings"])) or "It has no headings.\n"


def _heading(heading: Message) -> str:
    first, last = heading["line"], heading["line"] + heading["lines"] - 1
    return f"{'#' * heading['level']} {heading['text']}  (lines {first}-{last})\n"


def history(answer: Message) -> str:
    revisions, rows = answer["revisions"], [standing(answer)]
    for each in revisions:
        reason = f": {shortened(each['reason'], BRIEF_CHARS)}" if each["reason"] else ""
        number = painted(f"r{each['number']}", "cyan")
        rows.append(f"{number} {each['action']} by {each['actor']}, {_ago(each['at'])}{reason}")
        if each["text"]:
            rows += [f"    {line}" for line in each["text"].removesuffix("\n").split("\n")]
    if not revisions:
        rows.append("Those revisions have been dropped for their age (scratchpadRetention).")
    elif older := revisions[-1]["number"] - 1:
        rows.append(painted(f"There are older ones, from revision {older} back.", "dim"))
    return "\n".join(rows)
