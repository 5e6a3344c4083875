"""`conductor shutdown`."""

from argparse import Namespace

from conductor.cli.client import Client, sessions_run_on
from conductor.terminal.wire import SOCKET_FILE
from conductor.wording import counted


def run(options: Namespace) -> int:
    client = Client(options.data_dir)
    if not client.describe():
        if not (options.sessions and any(client.data.sessions.rglob(SOCKET_FILE))):
            print(f"No server is running for {client.data.root}.")
            return 0
        client.ensure_server()  # the sessions have outlived theirs
    answer = client.shut_down(sessions=options.sessions)
    if stopped := answer["stopped"]:
        print(f"Stopped the server and {counted(stopped, 'session')}.")
    else:
        print(f"Stopped the server. {sessions_run_on(answer['running'])}")
    return 0
