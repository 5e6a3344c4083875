"""`conductor commons conflicts`: what the radar sees, with the hunks as git would mark them."""

from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Told, painted
from conductor.protocol import Message

BRIEF_FILES = 20


def conflicts(caller: Caller, *, full: bool = False) -> Told:
    answer = caller.get("conflicts")
    found, lines = answer["conflicts"], []
    if not (yours := any(conflict["yours"] for conflict in found)):
        lines.append(_all_clear(answer))
    for conflict in found:
        lines += _conflict(conflict, full=full)
    for spot in answer["blindSpots"]:
        lines.append(painted(": ".join(filter(None, (spot["root"], spot["reason"]))), "yellow"))
    return Told(answer, "\n".join(lines), int(yours))


def _all_clear(answer: Message) -> str:
    if answer["root"] in answer["watched"]:
        return painted("No conflict was found in this checkout.", "green")
    return (
        "This checkout is not watched. The radar watches those in which someone is at work "
        "(`task` says that you are), but not a main checkout that is alone."
    )


def _conflict(conflict: Message, *, full: bool) -> list[str]:
    """Others' conflicts are named without their hunks, unless all is asked for."""
    ours, theirs, files = conflict["ours"], conflict["theirs"], conflict["files"]
    title = f"{_side(ours)} conflicts with {_side(theirs)}"
    lines = [painted(title, "red" if conflict["yours"] else "bold")]
    for file in files if full else files[:BRIEF_FILES]:
        lines.append(f"  {file['path']} ({file['kind']})")
        if full or conflict["yours"]:
            lines += (f"    {line}" for line in _hunks(file, ours["name"], theirs["name"]))
    if not full and files[BRIEF_FILES:]:
        lines.append(painted(f"  … and {len(files) - BRIEF_FILES} more. --full lists them.", "dim"))
    return lines


def _side(side: Message) -> str:
    if not side["root"]:
        return f"its base, {side['branch']}"
    return f"{side['name']} ({side['branch'] or 'no branch'}, in {side['root']})"


def _hunks(file: Message, ours: str, theirs: str) -> list[str]:
    lines = []
    for hunk in file["hunks"]:
        lines += [painted(f"<<<<<<< {ours}, line {hunk['line']}", "cyan"), *hunk["ours"]]
        lines += [painted("=======", "cyan"), *hunk["theirs"]]
        lines.append(painted(f">>>>>>> {theirs}{' (cut short)' * hunk['cut']}", "cyan"))
    if file["moreHunks"]:
        lines.append(painted(f"… and {file['moreHunks']} more.", "dim"))
    return lines
