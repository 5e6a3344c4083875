"""`conductor serve`."""

import gc
import json
import logging
import os
import shlex
import sys
import threading
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from conductor import __version__, data_dir, logs, settings
from conductor.cli import lock
from conductor.cli.client import Client, sessions_run_on
from conductor.cli.open import show
from conductor.errors import Conflict, Invalid
from conductor.paths import DataDir, absolute
from conductor.settings import Settings
from conductor.store import restoring

if TYPE_CHECKING:
    from conductor.serving.addresses import Addresses

LOCK_WAIT_S = 0.5  # a command that only checks the lock holds it for a moment
SWITCH_S = 0.0005  # how long a busy thread may keep the event loop waiting; Python's own is 5 ms

T = TypeVar("T")
log = logging.getLogger("conductor")


def _named_config(options: Namespace) -> Path | None:
    named = options.config or os.environ.get("CONDUCTOR_CONFIG")
    if not named and getattr(options, "on_demand", False):
        # Its token and its roots must not lapse because a command happened to start the server.
        note = Client(options.data_dir).data.last_config
        with suppress(OSError):
            named = os.fsdecode(note.read_bytes())
        if named and not os.path.exists(named):  # noqa: PTH110 (Path.exists may raise)
            raise Invalid(
                "bad_setting",
                f"`conductor serve` last read {named}, which is gone. Put it back, or "
                f"remove {note} to start without it.",
            )
    return absolute(named) if named else None


def load_settings(options: Namespace) -> Settings:
    flags = {"listen": getattr(options, "listen", None), "dataDir": options.data_dir}
    flags |= {name: "true" for name in ("yolo", "examples") if getattr(options, name, False)}
    flags["switchyard.enabled"] = "true" if getattr(options, "switchyard", False) else None
    given = {key: value for key, value in flags.items() if value}
    return settings.load(_named_config(options), given, os.environ)


def run(options: Namespace) -> int:
    if options.on_demand and os.fork():  # leave the caller's process tree
        os._exit(0)
    chosen = load_settings(options)
    if undone := _undo_restore(DataDir(chosen.data_dir)):
        chosen = load_settings(options)  # their file may have come back
    with logs.kept(chosen) as output:
        if undone:
            log.warning("A restore was cut short. The data is again as it was before that")
        return _serve(chosen, options, output)


def _undo_restore(data: DataDir) -> bool:
    """One that was killed has left a mixture of two sets of data."""
    if not os.path.lexists(data.restoring) or (held := lock.acquire(data, LOCK_WAIT_S)) is None:
        return False
    with data_dir.as_problem(data):
        restoring.undo(data)
    os.close(held)
    return True


def _serve(chosen: Settings, options: Namespace, output: logs.Handler) -> int:
    data = DataDir(chosen.data_dir)
    data_dir.prepare(data)
    if options.open and _open_running(data):
        return 0

    gc.disable()  # what starting makes is kept for good: searching it only delays start and exit
    import uvloop

    from conductor import server  # slow, so whatever can do without it comes first

    def on_started(started: server.Started) -> None:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(SWITCH_S)
        if options.on_demand:
            output.divert(data.log)  # which lets go of the caller
        addresses = started.addresses
        log.info(
            "Conductor %s is at %s, with its data in %s", __version__, addresses.own, data.root
        )
        if tls := addresses.edge.listening:
            log.info("HTTPS listens on %s", tls)
        if adopted := len(started.running.sessions.at_work):
            log.info("Running sessions adopted: %d", adopted)
        _warn(chosen, addresses)
        if options.print_listen:
            line = {"listen": str(addresses.listening), "publicUrl": addresses.public}
            line |= {"tlsListen": str(tls)} if tls else {}
            generated = {} if chosen.workbench_token else {"workbenchToken": started.token}
            print(json.dumps({**line, "pid": os.getpid(), "version": __version__, **generated}))
            sys.stdout.flush()
        if options.exit_on_stdin_close:
            _in_background(_after_stdin_closes, started.shut_down)
        if chosen.switchyard.enabled:
            log.info("It is a switchyard, which launches nothing")
        elif options.open:
            code, _ = started.running.sign_ins.codes.issue()
            _in_background(show, addresses.sign_in_url(code))
        else:
            token = (
                "the workbench token" if chosen.workbench_token else f"the token in {data.token}"
            )
            log.info("Sign in with %s, or with %s", _command("open", data), token)

    _claim(data, take_over=not options.on_demand)
    if not options.on_demand:
        data_dir.jot(data.last_config, os.fsencode(_named_config(options) or ""))
    running = uvloop.run(server.serve(chosen, on_demand=options.on_demand, on_started=on_started))
    log.info("Stopped. %s", sessions_run_on(running))
    return 0


def _command(verb: str, data: DataDir) -> str:
    """As it must be typed to reach this server, and not start another."""
    found = Client(None).data.root == data.root
    return f"`conductor {verb}{'' if found else f' --data-dir {shlex.quote(str(data.root))}'}`"


def _warn(chosen: Settings, addresses: "Addresses") -> None:
    if not addresses.loopback_only:
        log.warning("Listening on %s over plain HTTP: trust that network", addresses.listening)
    if chosen.yolo:
        log.warning("Yolo is on: agents act without asking, as this user")


def _open_running(data: DataDir) -> bool:
    """If `serve` already runs, whoever asks again for a browser gets one."""
    client = Client(data.root)
    if not (other := client.describe()) or other["onDemand"]:
        return False
    log.info("A server for %s already runs at %s. Opening that one", data.root, other["url"])
    show(client.sign_in_url())
    return True


def _claim(data: DataDir, *, take_over: bool) -> None:
    """Take the lock, from a server that a command started on demand if need be."""
    client = Client(data.root)
    while lock.acquire(data, LOCK_WAIT_S) is None:
        if other := client.describe():
            if not (take_over and other["onDemand"]):
                raise Conflict(
                    "already_running",
                    f"A server for {data.root} already runs at {other['url']} "
                    f"(process {other['pid']}). Use it with {_command('open', data)}, "
                    f"stop it with {_command('shutdown', data)}, or name another --data-dir.",
                )
            client.shut_down()


def _in_background(work: Callable[[T], None], argument: T) -> None:
    threading.Thread(target=work, args=(argument,), daemon=True).start()


def _after_stdin_closes(action: Callable[[], None]) -> None:
    with suppress(OSError):
        while os.read(0, 4096):
            pass
    action()
