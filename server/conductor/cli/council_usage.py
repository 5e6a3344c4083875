"""The verbs and flags of `conductor council`."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any

from conductor.agents.engines.options import MODES


def describe(council: ArgumentParser, command: Callable[[Any, str, str], ArgumentParser]) -> None:
    """`command` adds a verb that talks to a server."""
    verbs = council.add_subparsers(dest="verb", metavar="VERB", required=True)

    def verb(name: str, summary: str, *, of_one: bool = True) -> ArgumentParser:
        sub = command(verbs, name, summary)
        sub.add_argument("--json", action="store_true", help="print the answer as JSON")
        if of_one:
            sub.add_argument("id", help="the council's")
        return sub

    _describe_start(verb("start", "start a council on this project", of_one=False))
    verb("list", "list the councils", of_one=False)
    status = verb("status", "show its rounds, votes and cost")
    status.add_argument("--wait", action="store_true", help="once it has ended")
    inject = verb("inject", "give every councillor a message in the next round")
    inject.add_argument("message", help="or - to read it from standard input")
    verb("abort", "stop its councillors, and keep their worktrees")
    review = verb("review", "show what it has changed, its plan, and what is not merged")
    review.add_argument("--diff", action="store_true", help="with the changed lines")
    verb("accept", "keep its work, and remove its plan, reviews, worktrees and branches")
    reject = verb("reject", "put your feedback in its plan")
    reject.add_argument("feedback", help="or - to read it from standard input")
    reject.add_argument("--resume", action="store_true", help="and have it go on at once")
    _add_limits(verb("resume", "give it more rounds"))
    verb("transcript", "print every round, message and vote as Markdown")
    verb("remove", "forget it, and keep whatever work your branch lacks")


def _describe_start(start: ArgumentParser) -> None:
    start.add_argument("task", help="or - to read it from standard input")
    start.add_argument("-d", "--cwd", metavar="DIR", default=".", help="default: this directory")
    start.add_argument(
        "-a",
        "--agent",
        metavar="NAME[:ENGINE[:MODEL]][=PERSONA]",
        action="append",
        help="a councillor; default: Planner, Generator and Evaluator, on claude",
    )
    start.add_argument("--terms", metavar="FILE", help="councillors and limits, as the API's JSON")
    _add_limits(start)
    start.add_argument("--timeout", metavar="MINUTES", type=int, help="of a turn; default: 30")
    start.add_argument("--max-turns", metavar="N", type=int, help="steps in a turn; default: 30")
    start.add_argument("--permission-mode", choices=MODES, help="default: bypassPermissions")
    start.add_argument("--hold", action="store_true", help="merge into your branch only on accept")
    start.add_argument("--wait", action="store_true", help="until it has ended")


def _add_limits(verb: ArgumentParser) -> None:
    verb.add_argument("--max-rounds", metavar="N", type=int, help="from now; at first 15")
    verb.add_argument("--max-budget", metavar="USD", type=float, help="for each councillor, in all")
