"""`conductor keys`."""

from argparse import Namespace

from conductor.cli import prose
from conductor.cli.asking import segment
from conductor.cli.remote import named_server, requester
from conductor.cli.tables import moment, table
from conductor.paths import absolute
from conductor.protocol import Message


def run(options: Namespace) -> int:
    request = requester(options)
    if options.verb == "create":
        cwd = options.cwd or ""
        body = {
            "name": options.name,
            "cwd": cwd if named_server(options) else str(absolute(cwd or ".")),
            "permissionMode": options.permission_mode,
        }
        prose.write(request("POST", "/api/keys", body)["key"])
    elif options.verb == "revoke":
        key = request("DELETE", f"/api/keys/{segment(options.name)}")
        prose.write(f"Revoked {key['name']}")
    elif options.json:
        prose.write_json(request("GET", "/api/keys"))
    else:
        prose.write(_listing(request("GET", "/api/keys")["keys"]))
    return 0


def _listing(keys: list[Message]) -> str:
    if not keys:
        return "There are no API keys. Make one with `conductor keys create NAME`."
    rows = (
        [
            *(key["name"], f"sk-…{key['ending']}", key["permissionMode"], key["cwd"]),
            key["usedAt"] and moment(key["usedAt"]),
        ]
        for key in keys
    )
    return table(("NAME", "KEY", "MODE", "DIRECTORY", "LAST USED"), rows)
