"""From a scratchpad verb's flags to the function that does it."""

import os
from argparse import Namespace

from conductor.cli.commons.caller import Caller
from conductor.cli.commons.output import Output, Told
from conductor.cli.commons.pads import drafts, lines, page, verbs
from conductor.cli.commons.pads.usage import MOVES
from conductor.errors import Conflict, Invalid

# The MCP tool of each action, where it has another name.
_TOOLS = {"find": "list", "edit": "replace", "edit-section": "edit_section"}
_TOOLS |= dict.fromkeys(MOVES, "move")


def run(options: Namespace, output: Output) -> int:
    action = options.action if options.verb == "scratchpad" else "list"
    caller = Caller(f"scratchpad_{_TOOLS.get(action, action)}", options.session, options.data_dir)
    if options.verb == "scratchpads":
        return output.show(
            page.show(caller, None if options.no_open else options.open, options.port)
        )
    told = _do(caller, options)
    if action != "read" or output.as_json:
        return output.show(told)
    output.remark(told.text())
    text = lines.content(told.answer)  # exact for a file or a pipe, so that it can be written back
    output.write(Told({}, text.removesuffix("\n") + "\n").text() if os.isatty(1) else text)
    return 0


def _do(caller: Caller, o: Namespace) -> Told:
    match o.action:
        case "list" | "find":
            return verbs.find(caller, " ".join(o.words), o.state, o.limit)
        case "create":
            return verbs.create(caller, " ".join(o.title), drafts.read(o.source), o.reason)
        case "read":
            part = {"headings": o.headings, "section": o.section, "tail": o.tail}
            return verbs.read(caller, o.id, **part, full=o.full, revision=o.revision)
        case "history":
            return verbs.history(caller, o.id, o.limit, o.revision, full=o.full)
        case "use":
            return verbs.use(caller, o.id)
        case "edit":
            return _edit(caller, o.id, o.reason)
        case "append" | "replace":
            change = {"text": _text(o.source)}
        case "edit-section":
            change = {"text": _text(o.source), "heading": " ".join(o.heading)}
        case "rename":
            change = {"title": " ".join(o.title)}
        case _:
            change = {}
    return verbs.revise(caller, o.id, o.action, o.revision, o.reason, **change)


def _text(source: str | None) -> str:
    """A forgotten pipe must not empty a pad."""
    if not (text := drafts.read(source)) and source is None:
        raise Invalid("empty_text", "There is no text. Pipe it in, or give --from FILE.")
    return text


def _edit(caller: Caller, pad: int, reason: str) -> Told:
    opened = verbs.read(caller, pad, full=True).answer
    if opened["pad"]["state"] != "active":
        raise Conflict("pad_state", f"{lines.standing(opened)} Only an active one can be edited.")
    with drafts.edited(opened["text"], f"scratchpad-{pad}") as text:
        if text == opened["text"]:
            return Told({"pad": opened["pad"]}, f"Nothing was changed. {lines.standing(opened)}")
        return verbs.revise(caller, pad, "replace", opened["revision"], reason, text=text)
