"""The verbs and their flags."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from typing import Any, NoReturn

from conductor.cli.commons.pads import usage as pads
from conductor.cli.prose import parse_with_prose
from conductor.errors import Invalid

SUMMARY = "see what other agents do in this repository, and tell them what you do"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        words = message.replace("\0", "").replace("\\x00", "")
        raise Invalid("usage", f"{words[0].upper()}{words[1:]}. See `{self.prog} --help`.")


def parse(words: list[str]) -> Namespace:
    return parse_with_prose(describe(_Parser(prog="conductor commons")), words)


def describe(top: ArgumentParser) -> ArgumentParser:
    top.description = f"{SUMMARY.capitalize()}."
    _add_common_flags(top).set_defaults(session="", data_dir=None, color=None)
    verbs = top.add_subparsers(metavar="VERB", required=True)
    for describe_some in (_describe_work, _describe_knowledge, _describe_upkeep):
        describe_some(partial(add_verb, verbs))
    pads.describe(add_verb, verbs)
    return top


def add_verb(verbs: Any, name: str, summary: str, *aliases: str, dest: str = "verb") -> Any:
    description = f"{summary[0].upper()}{summary[1:]}."
    verb = verbs.add_parser(name, aliases=aliases, help=summary, description=description)
    verb.set_defaults(**{dest: name})
    return _add_common_flags(verb)


def _add_common_flags(parser: ArgumentParser) -> ArgumentParser:
    """They may stand before the verb or after it."""
    add = partial(parser.add_argument_group("with any verb").add_argument, default=SUPPRESS)
    add("--session", metavar="ID", help="who you are; default: $CONDUCTOR_COMMONS_SESSION")
    add("--json", action="store_true", help="print the answer as JSON")
    add("--color", action=BooleanOptionalAction, help="default: on a terminal")
    add("--data-dir", metavar="DIR", help="default: $CONDUCTOR_DATA_DIR, or ~/.conductor")
    return parser


def _with_full(verb: ArgumentParser) -> ArgumentParser:
    verb.add_argument("--full", action="store_true", help="shorten nothing")
    return verb


def _describe_work(verb: Any) -> None:
    _with_full(verb("status", "show who else is at work here, on what, and what is known"))
    _with_full(verb("watch", "keep showing the status as it changes"))
    verb("task", "say what you mean to do").add_argument("intent", nargs="+")

    claim = verb("claim", "claim what you will edit; exits 1 if it overlaps, and still claims")
    claim.add_argument("glob", help="a file, a folder or a glob")
    claim.add_argument("--reason", default="", metavar="TEXT")
    claim.add_argument("--ttl", metavar="DURATION", help="as 90s, 30m, 2h or 1d; default: 30m")
    verb("release", "give up a claim of yours").add_argument("glob")

    check = _with_full(verb("check", "exit 1 if another agent is at work on a path"))
    check.add_argument("paths", nargs="+", metavar="path")
    check.add_argument("--no-touch", action="store_true", help="do not renew your presence")

    ready = _with_full(verb("preflight", "check what you are about to commit or push"))
    ready.add_argument("paths", nargs="*", metavar="path")
    ready.add_argument("--staged", action="store_true", help="the paths in the index")
    ready.add_argument("--upstream", action="store_true", help="those of @{upstream}...HEAD")
    ready.add_argument("--base", metavar="REF", help="those of REF...HEAD")
    ready.add_argument("--operation", choices=("commit", "push", "pr"), default="commit")
    ready.add_argument("--fail-on", choices=("soft", "hard", "never"), default="soft")
    _with_full(verb("conflicts", "show what would conflict if merged now; exits 1 if yours would"))
    verb("done", "leave this checkout, and free your claims in it")


def _describe_knowledge(verb: Any) -> None:
    fact = verb("fact", "keep something that is worth knowing here", "note")
    fact.add_argument("text", nargs="+")
    fact.add_argument("--pin", action=BooleanOptionalAction, help="show it first, always")
    fact.add_argument("--path", default="", metavar="GLOB", help="what it is about")
    fact.add_argument("--tag", action="append", default=[], help="may be repeated")
    fact.add_argument("--update", type=int, metavar="ID", help="the fact that it supersedes")

    facts = _with_full(verb("facts", "list the facts, pinned first", "notes"))
    facts.add_argument("words", nargs="*")
    facts.add_argument("--all", action="store_true", help="the superseded and forgotten too")
    facts.add_argument("--path", default="")
    facts.add_argument("--tag", default="")

    forget = verb("forget", "retire a fact; nothing is deleted")
    forget.add_argument("id", type=int)
    forget.add_argument("reason", nargs="*")
    forget.add_argument("--undo", action="store_true", help="bring it back")

    log = verb("log", "say what you have done")
    log.add_argument("kind", help="edit, create, delete, run, test, read or note")
    log.add_argument("path", help="- for none")
    log.add_argument("summary", nargs="+")

    activity = _with_full(verb("activity", "list what has been done, newest first"))
    activity.add_argument("words", nargs="*")
    activity.add_argument("--kind", default="")
    activity.add_argument("--path", default="")
    activity.add_argument("--since", metavar="DURATION")


def _describe_upkeep(verb: Any) -> None:
    init = verb("init", "teach the commons to agents, in CLAUDE.md and AGENTS.md")
    deinit = verb("deinit", "take out what init put in")
    for each, hooks in ((init, False), (deinit, True)):
        scope = each.add_mutually_exclusive_group()
        scope.add_argument("--project", action="store_true", help="in this checkout; the default")
        scope.add_argument("--global", dest="everywhere", action="store_true", help="in your home")
        each.add_argument(
            "--hooks", action=BooleanOptionalAction, default=hooks, help="the edit hooks too"
        )
    deinit.add_argument("--purge", action="store_true", help="delete this repository's commons")

    config = verb("config", "show this repository's settings, or change one")
    config.add_argument("key", nargs="?")
    config.add_argument("seconds", nargs="?", type=int)
    verb("enable", "let this commons be written again")
    verb("disable", "make writes to this commons do nothing")
    verb("doctor", "show which commons this is, and who you are taken for")
    hook = verb("hook", "for an agent's hooks: warn before an edit, or record it after")
    hook.add_argument("moment", choices=("pre-edit", "post-edit"))
