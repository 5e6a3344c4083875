"""`conductor crew`: what an agent may do for its own session. The MCP tools do the same."""

import os
import re
import sys
from argparse import Namespace

from conductor.cli.client import Client
from conductor.cli.prose import read_object, write, write_json
from conductor.cli.reporting import OUTSIDE
from conductor.errors import Invalid
from conductor.protocol import Message
from conductor.wording import UNIT_SECONDS


def run(options: Namespace) -> int:
    if not in_a_session():
        if options.quiet == "false":
            print(f"conductor: {OUTSIDE}", file=sys.stderr)
        return 0
    match options.verb:
        case "create":
            answer = form(read_object(options.file), options.self, offer=options.open)
        case "add":
            answer = ask("POST", "run/members", read_object(options.file))
        case "status":
            answer = ask("GET", "run")
        case _:
            answer = link(options.ttl, options.label)
    if options.json:
        write_json(answer)
    else:
        write(answer["url"] if options.verb == "link" else described(answer))
    return 0


def in_a_session() -> bool:
    return bool(Client(None).token)


def ask(method: str, rest: str, body: object = None) -> Message:
    client = Client(None)
    client.ensure_server()
    path = f"/api/sessions/{os.environ['CONDUCTOR_SESSION_ID']}/{rest}"
    return dict(client.patiently(method, path, body))


def form(crew: Message, own_name: str | None, *, offer: bool) -> Message:
    given = {"self": own_name, "open": offer}
    return ask("POST", "crew", crew | {key: value for key, value in given.items() if value})


def link(ttl: str, label: str) -> Message:
    parts = re.findall(r"([0-9]{1,9})([dhms])", ttl)
    seconds = sum(int(number) * UNIT_SECONDS[unit] for number, unit in parts)
    if "".join(map("".join, parts)) != ttl or not 0 < seconds <= UNIT_SECONDS["d"]:
        raise Invalid("usage", "The ttl must be a duration of a day at most, such as 90m or 2h.")
    return ask("POST", "links/agent", {"ttlSeconds": seconds, "label": label})


def described(run: Message) -> str:
    lines = [f"run {run['id']} {run['status']}", run["url"]]
    for member in run["members"]:
        start = member["start"]
        waits = f"after {start['member']}" if start["when"] == "after" else start["when"]
        state = waits if member["status"] == "pending" else member["ending"] or member["attention"]
        facts = member["name"], member["agentId"], member["status"], state, member["branch"]
        lines.append("\t".join(fact or "-" for fact in facts))
    return "\n".join(lines)
