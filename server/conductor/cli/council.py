"""`conductor council`."""

import sys
from argparse import Namespace
from collections.abc import Callable

from conductor.cli import council_words as words
from conductor.cli import destination, prose
from conductor.cli.asking import given
from conductor.cli.councils import Councils
from conductor.protocol import Message

WAIT_S = 60  # in one request


def run(options: Namespace) -> int:
    councils, waits = Councils(destination.chosen(options)), getattr(options, "wait", False)
    answer, in_words = _ask(councils, options)
    if waits:
        answer, in_words = _follow(councils, answer), words.status
    if options.json:
        prose.write_json(answer)
    else:
        prose.write(prose.harmless(in_words(answer)))
    return int(waits and answer["status"] not in ("consensus", "accepted"))


def _ask(councils: Councils, options: Namespace) -> tuple[Message, Callable[[Message], str]]:
    """The answer, and how to put it into words."""
    one = getattr(options, "id", "")
    verbs: dict[str, tuple[Callable[[], Message], Callable[[Message], str]]] = {
        "start": (lambda: councils.start(options.cwd, _terms(options)), lambda c: c["id"]),
        "list": (councils.all, words.listing),
        "status": (lambda: councils.status(one), words.status),
        "inject": (lambda: councils.inject(one, prose.read_text(options.message)), words.injected),
        "abort": (lambda: councils.abort(one), words.standing),
        "review": (lambda: councils.review(one), lambda r: words.review(r, diff=options.diff)),
        "accept": (lambda: councils.accept(one), words.standing),
        "reject": (
            lambda: councils.reject(one, prose.read_text(options.feedback), resume=options.resume),
            words.standing,
        ),
        "resume": (
            lambda: councils.resume(one, options.max_rounds, options.max_budget),
            words.standing,
        ),
        "transcript": (lambda: councils.transcript(one), lambda t: t["markdown"].rstrip()),
        "remove": (lambda: councils.remove(one), words.removed),
    }
    ask, in_words = verbs[options.verb]
    return ask(), in_words


def _terms(options: Namespace) -> Message:
    """A flag wins over the file."""
    return (prose.read_object(options.terms) if options.terms else {}) | given(
        task=prose.read_text(options.task),
        agents=options.agent and [*map(_councillor, options.agent)],
        maxRounds=options.max_rounds,
        agentTimeoutMs=options.timeout and options.timeout * 60_000,
        maxTurnsPerAgent=options.max_turns,
        maxBudgetUsd=options.max_budget,
        defaultPermissionMode=options.permission_mode,
        hold=options.hold or None,
    )


def _councillor(argument: str) -> Message:
    seat, _, persona = argument.partition("=")
    name, engine, model = (*seat.split(":", 2), "", "")[:3]
    return given(name=name, engine=engine or None, model=model or None, persona=persona)


def _follow(councils: Councils, council: Message) -> Message:
    if council["status"] == "running":
        print(f"Waiting for council {council['id']}. Ctrl-C leaves it at work.", file=sys.stderr)
    while council["status"] == "running":
        council = councils.status(council["id"], WAIT_S)
    return council
