"""The `conductor` command. Each subcommand is a module, imported only when it runs."""

import os
import sys
from importlib import import_module

from conductor.cli import printing
from conductor.errors import ConductorError, Invalid


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["notify"] and arguments[1:2] not in (["-h"], ["--help"]):
        from conductor.cli import notify  # ahead of argparse, which takes as long as all of it

        return notify.main(arguments[1:])
    from conductor.cli.project_usage import TAKING_PROSE

    if arguments[:1] == ["commons"]:
        from conductor.cli import commons

        return commons.main(arguments[1:])
    from conductor.cli.prose import parse_with_prose
    from conductor.cli.usage import parser

    if arguments and arguments[0] in ("session", "council", *TAKING_PROSE):
        options = parse_with_prose(parser(), arguments)
    else:
        options = parser().parse_args(arguments)
    return int(import_module(f"conductor.cli.{options.command}").run(options))


def _run_here(arguments: list[str]) -> int:
    """Tidy, for one, takes a directory from under the shells that are in it."""
    try:
        return _run(arguments)
    except FileNotFoundError:
        try:
            os.getcwd()  # noqa: PTH109 (pathlib is slow to import)
        except FileNotFoundError:
            words = "The current directory has been removed. Change to another."
            raise Invalid("cwd_missing", words) from None
        raise
    except PermissionError as error:
        if not error.filename:
            raise
        words = f"Cannot use {error.filename}: {error.strerror}. Check who owns it and its folders."
        raise Invalid("not_permitted", words) from None


def main() -> None:
    try:
        status = _run_here(sys.argv[1:])
        printing.flush()
        sys.exit(status)
    except ConductorError as error:
        from conductor.cli.prose import harmless  # a failed turn's message is its agent's

        for line in harmless(error.message).splitlines():
            print(f"conductor: {line}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
