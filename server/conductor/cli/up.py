"""`conductor up`."""

from argparse import Namespace
from urllib.parse import urlencode

from conductor.cli.crews import crew_path
from conductor.cli.open import show
from conductor.cli.prose import write
from conductor.cli.remote import named_server, requester


def run(options: Namespace) -> int:
    request = requester(options)
    launched = request("POST", f"{crew_path(options.crew)}/launch", {"name": options.name})
    write(f"run {launched['id']}\n{launched['url']}")
    if launched["viewLink"]:
        write(f"view {launched['viewLink']}")
    if options.open:
        sign_in, _, code = request("POST", "/api/sign-in-codes")["url"].partition("#")
        if server := named_server(options):
            sign_in = f"{server.rstrip('/')}/sign-in"
        query = urlencode({"next": f"/runs/{launched['id']}"})
        show(f"{sign_in}?{query}#{code}")
    return 0
