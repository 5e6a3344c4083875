"""The flags of the commands that work on a project: its definitions, its plans and its reviews."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from conductor.agents import engines

TAKING_PROSE = ("agents", "skills", "rules", "plan", "review")


def describe(commands: Any, command: Callable[[str, str], ArgumentParser]) -> None:
    """`command` adds one that talks to a server."""
    plan = _study(command("plan", "have an agent explore this project, and write a plan"), "plan")
    plan.add_argument("task", nargs="?", help="what to plan, or - to read it from standard input")

    review = _study(
        command("review", "have several agents review this project's changes"), "review"
    )
    review.add_argument("-n", "--reviewers", metavar="N", type=int, help="1 to 20; default: 5")
    review.add_argument("--angles", metavar="A,B", help="one reviewer for each of these")
    review.add_argument("--focus", metavar="TEXT", help="what all should look at most")
    review.add_argument("--base", metavar="REF", help="review what has changed since this")
    review.add_argument("--all", action="store_true", help="review the whole project")

    _definitions(commands, "agents", "sub-agent", "--prompt")
    skill = _definitions(commands, "skills", "skill", "--prompt")
    skill.add_argument("--trigger", metavar="TEXT", default="", help="when to use it")
    rule = _definitions(commands, "rules", "rule", "--content")
    rule.add_argument(
        "--paths", metavar="GLOB", action="append", default=[], help="files that it is for"
    )
    rule.add_argument("--condition", metavar="TEXT", default="", help="when it holds")


def _in_a_project(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument("-d", "--cwd", metavar="DIR", default=".", help="default: this directory")
    parser.add_argument("--json", action="store_true", help="print the answer as JSON")
    return parser


def _study(parser: ArgumentParser, kind: str) -> ArgumentParser:
    _in_a_project(parser).set_defaults(command="study", kind=kind)
    parser.add_argument("-e", "--engine", choices=engines.READ_ONLY, help="default: claude")
    parser.add_argument("-m", "--model", help="a model's name or alias")
    parser.add_argument("--effort", metavar="LEVEL", help="low, medium, high or max")
    parser.add_argument("--timeout", metavar="MINUTES", type=int, help="for each turn")
    parser.add_argument("--max-budget", metavar="USD", type=float, help="for each agent")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--detach", action="store_true", help="print its id, and do not wait")
    instead.add_argument("--status", metavar="ID", help="show one as it is now")
    instead.add_argument("--wait", metavar="ID", help="wait for one, and print its result")
    instead.add_argument("--abort", metavar="ID", help="stop one")
    instead.add_argument("--list", action="store_true", help="list them, newest first")
    return parser


def _definitions(commands: Any, kind: str, noun: str, body_flag: str) -> ArgumentParser:
    """Returns the parser of `create`."""
    parser = commands.add_parser(kind, help=f"list this project's {noun}s, or make one")
    parser.set_defaults(command="definitions", kind=kind)
    verbs = parser.add_subparsers(dest="verb", metavar="VERB", required=True)
    _in_a_project(verbs.add_parser("list", help=f"list those in .claude/{kind}"))
    create = _in_a_project(verbs.add_parser("create", help="write a new one there"))
    create.add_argument("name")
    create.add_argument("--description", metavar="TEXT", default="", help="what it is for")
    create.add_argument(
        body_flag, dest="body", metavar="TEXT", default="", help="its text; - is standard input"
    )
    return create
