"""The commons' answers in words, for the commands and the MCP tools."""

from __future__ import annotations

from conductor.cli.commons.output import painted
from conductor.wording import ago, counted, shortened, span

TYPE_CHECKING = False  # importing typing is slow
if TYPE_CHECKING:
    from conductor.protocol import Message

BRIEF_CHARS = 200
BRIEF_ROWS = 20

_LEVELS = {
    "hard": ("red", "Conflict: another agent has a claim here."),
    "soft": ("yellow", "Conflict: another agent has worked here lately."),
    "elsewhere": ("cyan", "No conflict here. Go on; the work may collide when it is merged."),
    "stale": ("dim", "Free: the claim here has expired."),
    "clear": ("green", "Clear."),
}


def _quote(text: str, *, full: bool) -> str:
    return " ".join(text.split()) if full else shortened(text, BRIEF_CHARS)


def _some(rows: list[str], *, full: bool, indent: str = "") -> list[str]:
    if full or len(rows) <= BRIEF_ROWS:
        return rows
    more = f"{indent}… and {len(rows) - BRIEF_ROWS} more. --full lists them."
    return [*rows[:BRIEF_ROWS], painted(more, "dim")]


# Overlaps


def verdict(answer: Message, *, full: bool = False) -> str:
    colour, words = _LEVELS[answer["level"]]
    rows = [_overlap(overlap, full=full) for overlap in answer["overlaps"]]
    omitted = [f"  … and {answer['omitted']} more."] if full and answer["omitted"] else []
    return "\n".join([painted(words, colour), *_some(rows, full=full, indent="  "), *omitted])


def _overlap(overlap: Message, *, full: bool) -> str:
    other, level = overlap["participant"], overlap["level"]
    did = "claimed" if overlap["kind"] == "claim" else "worked on"
    where = f", in {overlap['root']}" if level == "elsewhere" else ""
    lines = [
        f"  {painted(level, _LEVELS[level][0])} {overlap['path']}: {painted(other['name'], 'bold')}"
        f" {did} {overlap['area']} {ago(overlap['ageSeconds'])}{where}"
    ]
    for label, text in {"reason": overlap["reason"], "task": other["task"]}.items():
        lines += [f"    {label}: {_quote(text, full=full)}"] if text else []
    return "\n".join(lines)


def claimed(answer: Message) -> str:
    claim = answer["claim"]
    words = f"Claimed {claim['area']} for {span(claim['ttlSeconds'])}, renewed while you work."
    return words if answer["level"] == "clear" else f"{words}\n{verdict(answer)}"


def released(answer: Message) -> str:
    if answer["released"]:
        return f"Released {answer['glob']}."
    return f"You have no claim on {answer['glob']} in this checkout."


def done(answer: Message) -> str:
    words = f"Done. Released {counted(len(answer['released']), 'claim')}."
    elsewhere = ", ".join(answer["stillIn"])
    return f"{words} You are still at work in {elsewhere}." if elsewhere else words


def preflight(answer: Message, *, full: bool) -> str:
    checked = f"Checked {counted(len(answer['paths']), 'path')} ({answer['source']})."
    return f"{checked} {verdict(answer, full=full)}"


# Facts and activity


def fact(known: Message, *, full: bool = False) -> str:
    notes = [known["by"], ago(known["ageSeconds"]), known["path"]]
    notes += [f"tag {tag}" for tag in known["tags"]]
    if known["supersededBy"]:
        notes.append(f"superseded by #{known['supersededBy']}")
    if known["forgottenAt"]:
        reason = _quote(known["forgottenReason"], full=full)
        notes.append(f"forgotten by {known['forgottenBy']}: {reason}")
    text = known["text"].replace("\n", "\n    ") if full else _quote(known["text"], full=False)
    pin = painted("pinned ", "cyan") if known["pinned"] else ""
    about = painted(f"({', '.join(filter(None, notes))})", "dim")
    return f"#{known['id']} {pin}{text} {about}"


def facts(answer: Message, *, full: bool) -> str:
    rows = [fact(known, full=full) for known in answer["facts"]]
    return "\n".join(_some(rows, full=full)) or "No facts."


def _entry(entry: Message, *, full: bool) -> str:
    what = " ".join(filter(None, (entry["kind"], entry["path"])))
    what += " (seen by git)" if entry["guessed"] else ""
    summary = f": {_quote(entry['summary'], full=full)}" if entry["summary"] else ""
    age = painted(f"{ago(entry['ageSeconds']):>8}", "dim")
    return f"{age}  {entry['name']}  {what}{summary}"


def activity(answer: Message, *, full: bool) -> str:
    return "\n".join(_entry(entry, full=full) for entry in answer["activity"]) or "No activity."


# Status


def status(answer: Message, *, full: bool) -> str:
    """Empty if nothing matters."""
    live = {someone["key"] for someone in answer["participants"]}
    left = [claim for claim in answer["claims"] if claim["participant"]["key"] not in live]
    more = [f"… and {answer['moreFacts']} more. `facts` lists them."] if answer["moreFacts"] else []
    sections = {
        f"At work in {answer['repository']['name']}": [
            row for other in answer["participants"] for row in _other(other, answer, full=full)
        ],
        "Left behind": [f"{c['participant']['name']} {_claim(c, full=full)}" for c in left],
        "Recent activity": [_entry(entry, full=full) for entry in answer["activity"]],
        "Facts": [fact(known, full=full) for known in answer["facts"]] + more,
    }
    if full or any(sections.values()):
        sections["You"] = _some([_claim(own, full=full) for own in answer["yourClaims"]], full=full)
    lines = [
        line
        for title, rows in sections.items()
        for line in [painted(title, "bold")] * bool(rows) + [f"  {row}" for row in rows]
    ]
    if answer["repository"]["disabled"] and (lines or full):
        lines.insert(0, painted("This commons is disabled.", "yellow"))
    return "\n".join(lines) or ("Nobody else is at work here." if full else "")


def _other(other: Message, answer: Message, *, full: bool) -> list[str]:
    roots = [where["root"] for where in other["checkouts"]]
    notes = [other["harness"], f"seen {ago(other['ageSeconds'])}"]
    notes += [f"in {' and '.join(roots)}"] if roots != [answer["root"]] else []
    notes += [f"scratchpad #{where['pad']}" for where in other["checkouts"] if where["pad"]]
    about = painted(f"({', '.join(filter(None, notes))})", "dim")
    task = f": {_quote(other['task'], full=full)}" if other["task"] else ""
    held = [claim for claim in answer["claims"] if claim["participant"]["key"] == other["key"]]
    claims = _some([f"  {_claim(claim, full=full)}" for claim in held], full=full, indent="  ")
    return [f"{painted(other['name'], 'cyan')} {about}{task}", *claims]


def _claim(claim: Message, *, full: bool) -> str:
    reason = f": {_quote(claim['reason'], full=full)}" if claim["reason"] else ""
    stale = " (expired)" if claim["level"] == "stale" else ""
    return f"claimed {claim['area']} {ago(claim['ageSeconds'])}{stale}{reason}"
