"""`conductor notify`. Hooks run it all the time, so it parses its own flags and imports little."""

import json
import os
import sys

from conductor.cli.payload import standard_input
from conductor.cli.reporting import OUTSIDE, Reporter
from conductor.errors import ConductorError, Invalid
from conductor.protocol import MISREADINGS
from conductor.reports import STATES, Report, checked, located

VALUED = (
    *("--state", "--event", "--message", "--choices", "--url", "--to"),
    *("--op", "--path", "--hook", "--then"),
)


def main(arguments: list[str]) -> int:
    options, rest = _parse(arguments)
    reporter = Reporter.from_environment()
    if "hook" in options:
        return _hook(options, rest, reporter)
    if not reporter:  # outside a session, so that it is safe in any script
        if options.get("quiet") == "false":
            print(f"conductor: {OUTSIDE}", file=sys.stderr)
        return 0
    if rest:
        raise Invalid("usage", f'"{rest[0]}" is not understood. See `conductor notify --help`.')
    reporter.send(_from_flags(options))
    return 0


def _parse(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    options, rest, words = {}, [], iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in VALUED:
            options[flag[2:]] = value if equals else next(words, "")
        elif flag == "--quiet":
            options["quiet"] = value
        elif word in ("true", "false") and options.get("quiet") == "":
            options["quiet"] = word
        elif word == "--unless-wired":
            options["unless-wired"] = ""
        elif word[2:] in ("claude", "codex"):
            options["hook"] = word[2:]
        else:
            rest.append(word)
    return options, rest


def _from_flags(options: dict[str, str]) -> Report:
    fields: dict[str, object] = dict(options)
    if options.get("event") in STATES and options["event"] != "error":
        fields["state"] = fields.pop("event")
    if "choices" in options:
        fields["choices"] = options["choices"].split("|")
        fields.setdefault("state", "needs_input")
    if not (fields.get("state") or fields.get("event")):
        raise Invalid("usage", "Give --state or --event. See `conductor notify --help`.")
    return located(checked(fields), os.curdir)


def _hook(options: dict[str, str], rest: list[str], reporter: Reporter | None) -> int:
    """Whatever the payload, the hook succeeds. Only the commons' warnings are ever printed."""
    name, _, event = options["hook"].partition(":")
    if reporter and event == "pre-edit":
        from conductor.cli.commons import hook

        return hook.run(event)
    payload = os.fsencode(rest[-1]) if rest else standard_input()
    twice = "unless-wired" in options and os.environ.get("CONDUCTOR_NOTIFY_WIRED") == name
    if reporter and not twice:
        from conductor.agents import adapters

        try:
            report = checked(adapters.load(name).read(event, json.loads(payload or b"{}")))
            if report:
                reporter.send(report | {"hook": name})
        except (ConductorError, ImportError, OSError, *MISREADINGS):
            pass
    if "then" in options:
        import subprocess

        theirs = [*json.loads(options["then"]), *rest]
        try:
            return subprocess.run(theirs, input=b"" if rest else payload, check=False).returncode
        except OSError as error:
            raise Invalid("not_run", f"Cannot run {theirs[0]}: {error.strerror}.") from None
    return 0
