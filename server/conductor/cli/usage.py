"""The subcommands and their flags."""

import argparse
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from conductor import __version__
from conductor.agents import engines
from conductor.agents.engines.options import FIXED, OPTIONS, flag
from conductor.cli import council_usage, project_usage, upkeep_usage
from conductor.cli.commons import usage as commons
from conductor.reports import EVENTS, OPS, STATES


def _command(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    description = f"{summary[0].upper()}{summary[1:]}."
    sub: argparse.ArgumentParser = commands.add_parser(name, help=summary, description=description)
    sub.add_argument(
        "--data-dir", metavar="DIR", help="default: $CONDUCTOR_DATA_DIR, or ~/.conductor"
    )
    return sub


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="conductor", description="A self-hosted workbench for coding agents."
    )
    top.add_argument("--version", action="version", version=f"conductor {__version__}")
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    command = partial(_command, commands)

    serve = _listening(command("serve", "run the server"))
    serve.add_argument("--switchyard", action="store_true", help="be a switchyard")
    serve.add_argument("--open", action="store_true", help="open a signed-in browser")
    serve.add_argument("--yolo", action="store_true", help="skip agents' permission prompts")
    serve.add_argument("--examples", action="store_true", help="add the example crews")
    serve.add_argument("--on-demand", action="store_true", help=argparse.SUPPRESS)

    yard = _listening(command("switchyard", "introduce viewers to hosts, and relay for them"))
    yard.set_defaults(command="serve", switchyard=True, open=False, on_demand=False)
    _describe_host(command("host", "run a command here, and publish it to a server"))

    open_ = command("open", "open the workbench in a signed-in browser")
    open_.add_argument("--print", action="store_true", help="print the one-time address instead")

    desktop = command("desktop", "open the workbench in a window of its own")
    desktop.add_argument("invite", nargs="?", help="a conductor: invite to open")
    desktop.add_argument(
        "--launcher", choices=("install", "remove"), help="its entry among your applications"
    )

    attach = command("attach", "use a session from this terminal")
    attach.add_argument("session", nargs="?", help="its id, the start of its id, or its name")

    shutdown = command("shutdown", "stop the server and leave the sessions running")
    shutdown.add_argument("--sessions", action="store_true", help="stop the sessions too")

    doctor = command("doctor", "check this installation")
    doctor.add_argument("--config", metavar="FILE", help="the settings to check")

    upkeep_usage.describe(commands, command)

    hooks = command("hooks", "put Conductor's hooks in agents' own configuration, or take them out")
    hooks.add_argument("action", choices=("install", "status", "uninstall"))
    hooks.add_argument("adapter", nargs="?", help="an agent's adapter, or all")
    hooks.add_argument("--home", metavar="DIR", help="another home directory of yours")

    crews = _with_server(command("crews", "list the saved crews, or export or import one"))
    crews.add_argument("action", nargs="?", choices=("export", "import"))
    crews.add_argument("subject", nargs="?", metavar="ID|FILE", help="- is standard input")
    crews.add_argument("--ids", action="store_true", help="list the ids alone")

    up = _with_server(command("up", "launch a saved crew"))
    up.add_argument("crew", help="its id")
    up.add_argument("--name", help="a name for the run")
    up.add_argument("--open", action="store_true", help="open the run's page")

    _describe_usage(_with_server(command("usage", "show the tokens and cost of agents' turns")))
    project_usage.describe(commands, command)
    council = commands.add_parser("council", help="agents that plan, work and vote in rounds")
    council_usage.describe(council, _directing)
    _describe_keys(commands.add_parser("keys", help="API keys for the OpenAI-compatible endpoint"))
    _describe_crew(commands.add_parser("crew", help="form a crew from inside a session"))
    _describe_session(commands.add_parser("session", help="named headless sessions, and the inbox"))
    _describe_notify(commands.add_parser("notify", help="report from inside a session"))
    commons.describe(commands.add_parser("commons", help=commons.SUMMARY))
    commands.add_parser("skill", help="print the skill that teaches an agent to report")
    commands.add_parser("mcp", help="serve reports, crews, conclave and sessions as MCP tools")
    return top


def _listening(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    command.add_argument("--listen", metavar="HOST:PORT", help="default: 127.0.0.1:8080")
    command.add_argument("--config", metavar="FILE", help="a JSON file of settings")
    command.add_argument(
        "--print-listen", action="store_true", help="print one JSON line once listening"
    )
    command.add_argument(
        "--exit-on-stdin-close", action="store_true", help="stop when standard input closes"
    )
    return command


def _describe_host(host: argparse.ArgumentParser) -> None:
    host.usage = "%(prog)s [options] -- COMMAND [ARGUMENT ...]"
    host.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND")
    host.add_argument("--server", metavar="URL", help="default: $CONDUCTOR_SERVER, or this one")
    host.add_argument("--token", help="default: $CONDUCTOR_HOST_TOKEN")
    host.add_argument("--name", default="", help="default: this directory's")
    host.add_argument("--agent", metavar="ID", default="", help="the catalog entry that it is")
    host.add_argument("--link", choices=("view", "control"), help="print a link, good for 2 hours")
    for name, summary in {
        "--no-local": "do not use this terminal",
        "--relay-only": "never connect to a viewer directly",
        "--insecure": "allow http:// to another machine",
        "--switchyard": "refuse a server that is not one",
        "--server-is-mine": "the workbench of a server on this machine is yours",
    }.items():
        host.add_argument(name, action="store_true", help=summary)
    host.add_argument("--stun", metavar="URL", action="append", help="in place of the server's")
    host.add_argument("--ice-udp-port", metavar="FIRST-LAST", help="UDP ports for direct viewers")
    host.add_argument("--ice-public-ip", metavar="IP", help="an address that forwards those here")
    host.add_argument(
        "--signal-pattern", metavar="RE2", default="", help="its last line as it waits"
    )
    host.add_argument("--server-config", metavar="FILE", help="this machine's server's settings")
    host.add_argument("--file-view", choices=("view", "control", "off"), help="who may read files")
    host.add_argument("--file-edit", choices=("control", "off"), help="who may edit them")


def _directing(commands: Any, name: str, summary: str) -> argparse.ArgumentParser:
    return _with_server(_command(commands, name, summary), "CONDUCTOR_API_URL")


def _with_server(
    command: argparse.ArgumentParser, variable: str = "CONDUCTOR_SERVER"
) -> argparse.ArgumentParser:
    command.add_argument("--server", metavar="URL", help=f"default: ${variable}, or this one")
    command.add_argument("--token", help="default: $CONDUCTOR_WORKBENCH_TOKEN")
    command.add_argument("--insecure", action="store_true", help="allow http:// to another machine")
    return command


def _describe_usage(usage: argparse.ArgumentParser) -> None:
    usage.set_defaults(command="spending")
    usage.add_argument("--days", metavar="N", type=int, help="the last N days; default: 30")
    usage.add_argument("--since", metavar="YYYY-MM-DD", help="the first day")
    usage.add_argument("--until", metavar="YYYY-MM-DD", help="the last day; default: today")
    usage.add_argument("--by", choices=("day", "agent", "run", "session", "turn"))
    usage.add_argument("--json", action="store_true", help="print the answer as JSON")


def _describe_keys(keys: argparse.ArgumentParser) -> None:
    verbs = keys.add_subparsers(dest="verb", metavar="VERB", required=True)
    create = _with_server(_command(verbs, "create", "make a key, and print it this once"))
    create.add_argument("name")
    create.add_argument("-d", "--cwd", metavar="DIR", help="default: this directory")
    modes = ("plan", "acceptEdits", "bypassPermissions")
    create.add_argument("--permission-mode", choices=modes, default="plan", help="default: plan")
    listing = _with_server(_command(verbs, "list", "list the keys"))
    listing.add_argument("--json", action="store_true", help="print the answer as JSON")
    _with_server(_command(verbs, "revoke", "end a key and its conversations")).add_argument("name")


def _quiet_outside(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--quiet",
        nargs="?",
        choices=("true", "false"),
        help="with false, say so if this is not a session",
    )


def _describe_crew(crew: argparse.ArgumentParser) -> None:
    verbs = crew.add_subparsers(dest="verb", metavar="VERB", required=True)

    def verb(name: str, summary: str) -> argparse.ArgumentParser:
        sub = verbs.add_parser(name, help=summary)
        sub.add_argument("--json", action="store_true", help="print the answer as JSON")
        _quiet_outside(sub)
        return sub

    create = verb("create", "save and launch a crew in this session's directory")
    create.add_argument("file", help="the crew as JSON; - is standard input")
    create.add_argument("--self", metavar="NAME", help="the member that this session becomes")
    create.add_argument("--open", action="store_true", help="offer the run in the workbench")
    verb("add", "add a member to this session's run").add_argument("file", help="as JSON")
    verb("status", "show this session's run")
    link = verb("link", "make a view link to this session")
    link.add_argument("--ttl", default="2h", help="default: 2h; at most 1d")
    link.add_argument("--label", default="")


def _describe_session(session: argparse.ArgumentParser) -> None:
    verbs = session.add_subparsers(dest="verb", metavar="VERB", required=True)

    def verb(name: str, summary: str, *, of_one: bool = True) -> argparse.ArgumentParser:
        sub = _directing(verbs, name, summary)
        sub.add_argument("--json", action="store_true", help="print the answer as JSON")
        if of_one:
            sub.add_argument("name", help="a session's name or id")
        return sub

    start = verb("start", "make a named session", of_one=False)
    start.add_argument("name", nargs="?")
    start.add_argument("-d", "--cwd", metavar="DIR", default=".", help="default: this directory")
    start.add_argument("-e", "--engine", choices=engines.NAMES, default=engines.NAMES[0])
    _add_options(start, OPTIONS)

    send = verb("send", "give it a message, and print its answer")
    send.add_argument("message", help="or - to read it from standard input")
    send.add_argument("--plan", action="store_true", help="plan, and change nothing, this turn")
    send.add_argument("-s", "--stream", action="store_true", help="print as the agent writes")
    send.add_argument("-t", "--timeout", metavar="MS", type=float, default=300_000)
    _add_options(send, ["model", "effort"])

    switch = verb("switch", "change its model, tools or caps for later turns")
    _add_options(switch, [name for name in OPTIONS if name not in FIXED])
    verb("cancel", "stop its running and queued turns")
    verb("stop", "end it").add_argument("--children", action="store_true", help="and its children")
    verb("resume", "bring a stopped one back, with its conversation")
    verb("list", "list the headless sessions", of_one=False)
    status = verb("status", "show its options, figures and latest result")
    status.add_argument("--turn", metavar="N", type=int, help="that turn's result instead")
    grep = verb("grep", "search its transcript")
    grep.add_argument("pattern", help="an RE2 pattern; case is ignored")
    grep.add_argument("-n", "--limit", metavar="N", type=int, default=50)
    compact = verb("compact", "have it shorten its conversation")
    compact.add_argument("--summary", metavar="TEXT", default="", help="what to keep")
    verb("take-over", "go on with its conversation in the agent's own terminal")
    verb("hand-back", "end that terminal, and let its turns run again")

    verb("team-list", "list the sessions that it can message")
    team_send = verb("team-send", "send a message from it to another session")
    team_send.add_argument("teammate", help="a name or id, or * for every other session")
    team_send.add_argument("message", help="or - to read it from standard input")
    team_send.add_argument("--summary", metavar="TEXT", default="")
    inbox = verb("inbox", "show its unread messages")
    inbox.add_argument("--all", action="store_true", help="those that were read too")
    inbox.add_argument(
        "--mark-read", action="store_true", help="so that its agent is not sent them"
    )


def _add_options(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    """Under their names in the API, and only if they are given."""
    for name in names:
        option = OPTIONS[name]
        how: dict[str, Any] = {"metavar": option.metavar}
        how["type"] = {"count": _number(int), "amount": _number(float)}.get(option.kind, str)
        if name == "worktree":
            how |= {"nargs": "?", "const": True}
        elif option.kind == "switch":
            how = {"action": "store_true"}
        flags = filter(None, (option.short, flag(name)))
        parser.add_argument(*flags, dest=name, default=argparse.SUPPRESS, help=option.help, **how)


def _number(kind: type) -> Callable[[str], object]:
    def number(text: str) -> object:
        return kind(text) if text else None  # "" takes the option away

    return number


def _describe_notify(notify: argparse.ArgumentParser) -> None:
    """For --help alone: cli/notify.py reads these flags itself."""
    notify.description = "Report from inside a session. Outside one, do nothing."
    notify.add_argument("--state", choices=STATES)
    notify.add_argument("--event", choices=EVENTS)
    notify.add_argument("--message", metavar="TEXT")
    notify.add_argument("--choices", metavar="'A|B|C'", help="answers to offer as buttons")
    notify.add_argument("--url", help="an artifact's address")
    notify.add_argument("--to", metavar="NAME", help="whom a handoff is for")
    notify.add_argument("--op", choices=OPS, help="what was done to a file")
    notify.add_argument("--path", help="that file")
    notify.add_argument("--hook", metavar="ADAPTER", help="read an agent's hook payload instead")
    _quiet_outside(notify)
