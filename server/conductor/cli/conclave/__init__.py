"""The `conclave` command. Agents run it all the time, so it imports little."""

import gc
import sys
from argparse import ArgumentParser, HelpFormatter, Namespace
from functools import partial
from typing import Any

from conductor.cli import prose
from conductor.cli.client import Client
from conductor.cli.conclave.verbs import Verbs
from conductor.conclave import lines
from conductor.errors import ConductorError
from conductor.protocol import Message


class _Parser(ArgumentParser):
    """Left to find the width itself, argparse imports shutil and with it three compressors."""

    def __init__(self, **details: Any) -> None:
        super().__init__(formatter_class=partial(HelpFormatter, width=78), **details)


def parser() -> ArgumentParser:
    top = _Parser(prog="conclave", description="Start other coding agents, and talk to them.")
    top.add_argument("--json", action="store_true", help="print the answer as JSON")
    verbs = top.add_subparsers(dest="verb", metavar="verb", required=True)

    spawn = verbs.add_parser("spawn", help="start a child, with the message as its first turn")
    spawn.epilog = "Whatever follows -- is added to the harness's command line, on every turn."
    spawn.add_argument("--harness", required=True, choices=lines.HARNESSES)
    spawn.add_argument("--cwd", metavar="DIR", default=".", help="default: this directory")
    spawn.add_argument("--model", metavar="M", help="for the harness, as it is")
    spawn.add_argument("--effort", metavar="E", help="for the harness, as it is")
    spawn.add_argument("--name", metavar="N", help="the id is this and four hex digits")
    spawn.add_argument("message", nargs="?", help="default: standard input")

    send = verbs.add_parser("send", help="give a child its next turn, or message a live session")
    send.add_argument("to", metavar="id|address")
    send.add_argument("message", nargs="?", help="default: standard input")

    wait = verbs.add_parser("wait", help="print a child's next result, once there is one")
    wait.add_argument("id")
    wait.add_argument("--timeout", metavar="SECONDS", type=float)

    listing = verbs.add_parser("list", help="show this session's children")
    listing.add_argument("--all", action="store_true", help="everyone's")
    verbs.add_parser("cancel", help="stop a child's running and queued turns").add_argument("id")
    verbs.add_parser("doctor", help="test that results can be pushed to this session")
    verbs.add_parser("install", help="give the skill to each harness on PATH")
    return top


def _parse(words: list[str]) -> Namespace:
    end = words.index("--") if "--" in words else len(words)
    ours, after = [word for word in words[:end] if word != "--json"], words[end + 1 :]
    if ours[:1] == ["send"] and not {"-h", "--help"} & set(ours):  # it has no other flags
        ours, after = ["send", *map(prose.shielded, ours[1:] + after)], []
    top = parser()
    options = prose.parse_with_prose(top, ours)
    if after and options.verb != "spawn":
        top.error("only spawn takes arguments after --")
    options.flags, options.json = after, "--json" in words[:end]
    return options


def _run(options: Namespace) -> int:
    def show(told: Message) -> None:
        if options.json:
            prose.write_json(told)
        else:
            prose.write(lines.of(told))

    verbs = Verbs(Client(None))
    match options.verb:
        case "spawn":
            knobs = {key: vars(options)[key] for key in ("name", "model", "effort", "flags")}
            message = prose.read_message(options.message)
            told = verbs.spawn(options.harness, message, options.cwd, knobs, show)
        case "wait":
            told = verbs.wait(options.id, options.timeout, show)
        case "send":
            show(told := verbs.send(options.to, prose.read_message(options.message)))
        case "cancel":
            show(told := verbs.cancel(options.id))
        case "doctor":
            show(told := verbs.doctor())
        case "list":
            told = verbs.children(everyones=options.all)
            if options.json:
                show(told)
            elif text := lines.children(told, with_parent=options.all):
                prose.write(text)
        case _:
            from conductor.cli.conclave import install

            return install.run(as_json=options.json)
    return int(told.get("status") == "failed")


def main() -> None:
    gc.freeze()  # or leaving would search every imported module for garbage
    options = _parse(sys.argv[1:])
    try:
        sys.exit(_run(options))
    except ConductorError as error:
        words = " ".join(error.message.split())
        if words.startswith("No "):  # scripts look for "no child" and the like
            words = f"n{words[1:]}" if ". " in words else f"n{words[1:]}".removesuffix(".")
        print(f"conclave: {words}", file=sys.stderr)
        if options.json and error.code != "not_printed":
            prose.write_json({"error": error.as_json()})
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
