"""The `conductor` command. Each subcommand is a module, imported only when it runs."""

import argparse
import sys
from importlib import import_module

from conductor import __version__
from conductor.errors import ConductorError


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="conductor", description="A self-hosted workbench for coding agents."
    )
    top.add_argument("--version", action="version", version=f"conductor {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        sub.add_argument(
            "--data-dir", metavar="DIR", help="default: $CONDUCTOR_DATA_DIR, or ~/.conductor"
        )
        return sub

    serve = command("serve", "run the server")
    serve.add_argument("--listen", metavar="HOST:PORT", help="default: 127.0.0.1:8080")
    serve.add_argument("--config", metavar="FILE", help="a JSON file of settings")
    serve.add_argument("--open", action="store_true", help="open a signed-in browser")
    serve.add_argument(
        "--print-listen", action="store_true", help="print one JSON line once listening"
    )
    serve.add_argument(
        "--exit-on-stdin-close", action="store_true", help="stop when standard input closes"
    )
    serve.add_argument("--on-demand", action="store_true", help=argparse.SUPPRESS)

    open_ = command("open", "open the workbench in a signed-in browser")
    open_.add_argument("--print", action="store_true", help="print the one-time address instead")

    attach = command("attach", "use a session from this terminal")
    attach.add_argument("session", nargs="?", help="its id, the start of its id, or its name")

    shutdown = command("shutdown", "stop the server and leave the sessions running")
    shutdown.add_argument("--sessions", action="store_true", help="stop the sessions too")

    doctor = command("doctor", "check this installation")
    doctor.add_argument("--config", metavar="FILE", help="the settings to check")
    return top


def main() -> None:
    options = parser().parse_args()
    try:
        sys.exit(import_module(f"conductor.cli.{options.command}").run(options))
    except ConductorError as error:
        for line in error.message.splitlines():
            print(f"conductor: {line}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
