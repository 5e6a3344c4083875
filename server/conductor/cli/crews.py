"""`conductor crews`: listing, exporting and importing the saved crews."""

import json
from argparse import Namespace
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from conductor.cli.prose import read_object, write
from conductor.cli.remote import requester
from conductor.errors import Invalid
from conductor.protocol import Message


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
    else:
        for crew in _every_crew(requester(options)):
            members = ", ".join(member["name"] for member in crew["members"])
            write(crew["id"] if options.ids else f"{crew['id']}\t{crew['name']}\t{members}")
    return 0


def crew_path(crew_id: str) -> str:
    return f"/api/crews/{quote(crew_id, safe='', errors='replace')}"


def _every_crew(request: Callable[..., Any]) -> Iterator[Message]:
    offset = 0
    while page := request("GET", f"/api/crews?offset={offset}")["crews"]:
        yield from page
        offset += len(page)
