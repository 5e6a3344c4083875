"""The scratchpad verbs and their flags."""

from argparse import ArgumentParser
from functools import partial
from typing import Any

MOVES = {
    "archive": "put it away, when all of its work is done",
    "restore": "make an archived one active again",
    "trash": "move it to the trash, with a reason",
    "recover": "take it out of the trash",
}


def describe(add_verb: Any, verbs: Any) -> None:
    verb = partial(add_verb, verbs)
    summary = "open this repository's scratchpads in a browser"
    page = verb("scratchpads", summary, "dashboard", "view", "ui")
    page.add_argument("--port", type=int, metavar="N", help="say so if the server has another")
    page.add_argument("--no-open", action="store_true", help="print the address instead")
    page.add_argument("--open", choices=("auto", "browser", "cmux"), default="auto")

    pads = verb("scratchpad", "share a Markdown document with other agents")
    action = partial(add_verb, pads.add_subparsers(metavar="ACTION", required=True), dest="action")
    _describe_reading(action)
    _describe_writing(action)


def _of_a_pad(action: ArgumentParser) -> ArgumentParser:
    action.add_argument("id", type=int)
    return action


def _describe_reading(action: Any) -> None:
    listing = action("list", "list them, the last changed first")
    listing.set_defaults(words=[])
    finding = action("find", "list those that have every word")
    finding.add_argument("words", nargs="+")
    states = ("active", "archived", "trash", "all")
    for each in (listing, finding):
        each.add_argument("--state", choices=states, default="active")
        each.add_argument("--limit", type=int, metavar="N", help="default: 50")

    read = _of_a_pad(action("read", "print a short one whole, and a long one's outline"))
    part = read.add_mutually_exclusive_group()
    part.add_argument("--headings", action="store_true", help="only its outline")
    part.add_argument("--section", metavar="HEADING", help="only this section")
    part.add_argument("--tail", type=int, metavar="N", help="only its last lines")
    read.add_argument("--full", action="store_true", help="however long it is")
    read.add_argument("--revision", type=int, metavar="N", help="as it was then")

    history = _of_a_pad(action("history", "list its revisions, newest first"))
    history.add_argument("--limit", type=int, metavar="N", help="default: 100")
    history.add_argument("--full", action="store_true", help="with their texts")
    history.add_argument("--revision", type=int, metavar="N", help="from this one back")


def _describe_writing(action: Any) -> None:
    _of_a_pad(action("use", "attach to it, so that your next claims here belong to it"))
    create = action("create", "make one")
    edit = _of_a_pad(action("edit", "change it in $VISUAL or $EDITOR"))
    append = _of_a_pad(action("append", "add text at its end"))
    replace = _of_a_pad(action("replace", "replace all of its text"))
    section = _of_a_pad(action("edit-section", "replace what is under a heading"))
    rename = _of_a_pad(action("rename", "give it another title"))
    moves = [_of_a_pad(action(*move)) for move in MOVES.items()]

    section.add_argument("heading", nargs="+")
    for each in (create, rename):
        each.add_argument("title", nargs="+")
    for each in (create, append, replace, section):
        each.add_argument("--from", dest="source", metavar="FILE", help="or -; default: a pipe")
    for each in (append, replace, section, rename, *moves):
        words, needed = "the one that you read", each not in moves
        each.add_argument("--revision", type=int, metavar="N", required=needed, help=words)
    for each in (create, edit, append, replace, section, rename, *moves):
        words, needed = "for its history", each.prog.endswith(" trash")
        each.add_argument("--reason", default="", metavar="TEXT", required=needed, help=words)
