"""`conductor open`."""

import os
import sys
import webbrowser
from argparse import Namespace

from conductor.cli.client import Client


def run(options: Namespace) -> int:
    client = Client(options.data_dir)
    client.ensure_server()
    url = client.sign_in_url()
    if options.print:
        print(url)
    else:
        show(url)
    return 0


def show(url: str) -> None:
    # With no screen, webbrowser would take this terminal over with a text browser.
    screens = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    has_screen = sys.platform == "darwin" or any(map(os.environ.get, screens))
    if not (has_screen and webbrowser.open(url)):
        print(
            f"Open this in a browser. It signs in once, within 5 minutes:\n{url}", file=sys.stderr
        )
