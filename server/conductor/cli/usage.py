"""The subcommands and their flags."""

import argparse

from conductor import __version__
from conductor.reports import EVENTS, STATES


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="conductor", description="A self-hosted workbench for coding agents."
    )
    top.add_argument("--version", action="version", version=f"conductor {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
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
    serve.add_argument("--yolo", action="store_true", help="skip agents' permission prompts")
    serve.add_argument("--on-demand", action="store_true", help=argparse.SUPPRESS)

    open_ = command("open", "open the workbench in a signed-in browser")
    open_.add_argument("--print", action="store_true", help="print the one-time address instead")

    attach = command("attach", "use a session from this terminal")
    attach.add_argument("session", nargs="?", help="its id, the start of its id, or its name")

    shutdown = command("shutdown", "stop the server and leave the sessions running")
    shutdown.add_argument("--sessions", action="store_true", help="stop the sessions too")

    doctor = command("doctor", "check this installation")
    doctor.add_argument("--config", metavar="FILE", help="the settings to check")

    hooks = command("hooks", "put Conductor's hooks in agents' own configuration, or take them out")
    hooks.add_argument("action", choices=("install", "status", "uninstall"))
    hooks.add_argument("adapter", nargs="?", help="an agent's adapter, or all")
    hooks.add_argument("--home", metavar="DIR", help="another home directory of yours")

    _describe_notify(commands.add_parser("notify", help="report from inside a session"))
    commands.add_parser("skill", help="print the skill that teaches an agent to report")
    commands.add_parser("mcp", help="serve the same reports as MCP tools, on standard input")
    return top


def _describe_notify(notify: argparse.ArgumentParser) -> None:
    """For --help alone: cli/notify.py reads these flags itself."""
    notify.description = "Report from inside a session. Outside one, do nothing."
    notify.add_argument("--state", choices=STATES)
    notify.add_argument("--event", choices=EVENTS)
    notify.add_argument("--message", metavar="TEXT")
    notify.add_argument("--choices", metavar="'A|B|C'", help="answers to offer as buttons")
    notify.add_argument("--url", help="an artifact's address")
    notify.add_argument("--to", metavar="NAME", help="whom a handoff is for")
    notify.add_argument("--hook", metavar="ADAPTER", help="read an agent's hook payload instead")
