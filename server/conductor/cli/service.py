"""`conductor service install|status|uninstall`."""

import os
import sys
import time
from argparse import Namespace
from fnmatch import fnmatchcase

from conductor import data_dir
from conductor.agents.catalog import Catalog
from conductor.agents.environment import CERTIFICATES, TOOL_FOLDERS
from conductor.agents.hook_files import own_binary
from conductor.agents.identity import without_identity
from conductor.cli import lock
from conductor.cli.client import START_TIMEOUT_S, Client
from conductor.cli.managers import MANAGERS, Job, Manager
from conductor.cli.serve import load_settings
from conductor.errors import Conflict, Unavailable
from conductor.paths import DataDir, abbreviate
from conductor.settings import Settings

# A manager gives a service none of these as the user has them. No secret is among them.
CARRIED = (
    *("PATH", "SHELL", "LANG", "EDITOR", "VISUAL", "CLAUDE_CONFIG_DIR", "CODEX_HOME"),
    *TOOL_FOLDERS,
    *CERTIFICATES,
    "CONDUCTOR_DESKTOP_DIR",  # without it and XDG_CONFIG_HOME it would serve that app's secrets
)


def run(options: Namespace) -> int:
    manager = MANAGERS[options.manager or ("launchd" if sys.platform == "darwin" else "systemd")]()
    if options.action == "install":
        _install(manager, options)
    elif not manager.file.exists():
        print("The service is not installed.")
        return int(options.action == "status")
    elif options.action == "uninstall":
        manager.uninstall()
        print(f"Stopped the service and removed {abbreviate(manager.file)}. No session was ended.")
    else:
        pid = manager.pid()
        state = f"runs as process {pid}" if pid else f"is not running. See `{manager.log_command}`"
        print(f"The service of {abbreviate(manager.file)} {state}.")
        return int(not pid)
    return 0


def _install(manager: Manager, options: Namespace) -> None:
    settings = load_settings(options)
    job = _job(settings, options.listen)
    if options.print:
        print(manager.text(job), end="")
        return
    data_dir.prepare(job.data)
    client = Client(job.data.root)
    if (other := client.describe()) and not other["onDemand"] and other["pid"] != manager.pid():
        words = "Stop it with `conductor shutdown`, which leaves its sessions running."
        raise Conflict("already_running", f"A server already runs at {other['url']}. {words}")
    manager.install(job)
    print(f"Wrote {abbreviate(manager.file)}. Conductor is at {_address(manager, client)}.")
    if names := _left_behind(settings):
        print(f"The service does not have this shell's {', '.join(names)}.")
        print("Put settings in the config file, and an agent's keys in its env on the Agents page.")
    if manager.advice:
        print(manager.advice)


def _job(settings: Settings, listen: str | None) -> Job:
    binary = own_binary()
    command = [str(binary)] if binary else [sys.executable, "-P", "-m", "conductor"]
    command += ["serve", "--data-dir", str(settings.data_dir)]
    data = DataDir(settings.data_dir)
    if settings.source not in (None, data.config):  # that one is found, and may be removed
        command += ["--config", str(settings.source)]
    command += ["--listen", listen] if listen else []
    env = {name: value for name in CARRIED if (value := os.environ.get(name))}
    return Job(command, env, data)


def _address(manager: Manager, client: Client) -> str:
    deadline = time.monotonic() + START_TIMEOUT_S
    while (pid := manager.pid()) and time.monotonic() < deadline:
        if (server := client.describe()) and server["pid"] == pid:
            return str(server["url"])
        time.sleep(10 * lock.POLL_S)
    words = f"The service is installed, but its server did not start. See `{manager.log_command}`."
    raise Unavailable("no_server", words)


def _left_behind(settings: Settings) -> list[str]:
    """Variables that a server started in this shell would use or hand to its agents."""
    patterns = ["CONDUCTOR_*", "*_PROXY", "*_proxy", *settings.env_passthrough]
    patterns += [pattern for agent in Catalog(settings) for pattern in agent.env_passthrough]
    return sorted(
        name
        for name in without_identity(os.environ)
        if any(fnmatchcase(name, pattern) for pattern in patterns)
        and name not in (*CARRIED, "CONDUCTOR_CONFIG", "CONDUCTOR_DATA_DIR")
    )
