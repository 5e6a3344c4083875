"""`conductor crews`: listing, exporting and importing the saved crews."""

import json
import re
import threading
from argparse import Namespace
from contextlib import suppress

from conductor.cli.asking import every, segment
from conductor.cli.client import Client
from conductor.cli.prose import read_object, write
from conductor.cli.remote import named_server, requester
from conductor.errors import ConductorError, Invalid

IDS_WAIT_S = 2

_ID = re.compile(r"[a-z0-9][a-z0-9-]{0,63}")


def run(options: Namespace) -> int:
    if options.action and not options.subject:
        wanted = "a crew's id" if options.action == "export" else "a file, or -"
        raise Invalid("usage", f"`conductor crews {options.action}` needs {wanted}.")
    if options.action == "import":
        crew = read_object(options.subject)
        write(requester(options)("POST", "/api/crews/import", crew)["id"])
    elif options.action == "export":
        crew = requester(options)("GET", crew_path(options.subject))
        del crew["createdAt"], crew["updatedAt"]
        write(json.dumps(crew, indent=2, ensure_ascii=False))
    elif options.ids and named_server(options):
        write("".join(f"{crew_id}\n" for crew_id in ids_at_once(options)), end="")
    else:
        for crew in every(requester(options), "/api/crews", "crews"):
            members = ", ".join(member["name"] for member in crew["members"])
            write(crew["id"] if options.ids else f"{crew['id']}\t{crew['name']}\t{members}")
    return 0


def ids_at_once(options: Namespace) -> list[str]:
    """For completing a word: it starts no server, and has none if one does not answer soon."""
    found: list[str] = []

    def fetch() -> None:
        with suppress(ConductorError, LookupError, TypeError):
            local = Client(options.data_dir, options.token or "").request
            request = requester(options) if named_server(options) else local
            crews = every(request, "/api/crews", "crews")
            found.extend([crew["id"] for crew in crews if _ID.fullmatch(crew["id"])])

    fetching = threading.Thread(target=fetch, daemon=True)
    fetching.start()
    fetching.join(IDS_WAIT_S)
    return found[:]


def crew_path(crew_id: str) -> str:
    return f"/api/crews/{segment(crew_id)}"
