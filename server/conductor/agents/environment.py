"""The environment that an agent starts in, and finding its program there. These calls block."""

import os
import shutil
import sys
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from conductor.agents.agent import Agent
from conductor.agents.identity import without_identity
from conductor.errors import Invalid
from conductor.paths import absolute

# What every program needs to be at home: the account, the locale, the network and its keys.
INHERITED = """
    HOME USER LOGNAME SHELL TMPDIR TZ EDITOR VISUAL PAGER BROWSER XDG_*
    LANG LANGUAGE LC_*
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSH_AUTH_SOCK GNUPGHOME DBUS_SESSION_BUS_ADDRESS DISPLAY WAYLAND_DISPLAY XAUTHORITY
    WSL_DISTRO_NAME WSL_INTEROP
""".split()  # noqa: SIM905

# The authorities to trust, without which no request gets past a company's proxy.
CERTIFICATES = """
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE
""".split()  # noqa: SIM905

# Where a version manager keeps the programs that its shims on PATH stand for. None is a secret.
TOOL_FOLDERS = """
    ASDF_DIR ASDF_DATA_DIR ASDF_CONFIG_FILE MISE_DATA_DIR MISE_CONFIG_DIR VOLTA_HOME NVM_DIR
    FNM_DIR NODENV_ROOT PYENV_ROOT RBENV_ROOT RUSTUP_HOME CARGO_HOME
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_CACHE_HOME
""".split()  # noqa: SIM905

# Where installers put agents. A service's PATH has none of them.
USUAL_PLACES = """
    ~/.local/bin ~/.claude/local ~/.opencode/bin ~/.npm-global/bin ~/.bun/bin ~/.volta/bin
    ~/.cargo/bin ~/bin /opt/homebrew/bin /usr/local/bin /usr/bin /bin
""".split()  # noqa: SIM905

TERMINAL = {"TERM": "xterm-256color", "COLORTERM": "truecolor"}


def environment(
    agent: Agent, passthrough: Iterable[str], server: Mapping[str, str]
) -> dict[str, str]:
    """The server's environment, filtered, under the agent's own `env`."""
    wanted = [*INHERITED, *CERTIFICATES, *TOOL_FOLDERS, *passthrough, *agent.env_passthrough]
    env = {
        name: value
        for name, value in without_identity(server).items()
        if any(fnmatchcase(name, pattern) for pattern in wanted)
        and not name.startswith("CONDUCTOR_")
    }
    if not env.keys() & {"LANG", "LC_ALL", "LC_CTYPE"}:
        env["LANG"] = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
    return env | TERMINAL | {"PATH": _search_path(server.get("PATH", ""))} | agent.env


def _search_path(path: str) -> str:
    """A relative entry is dropped: it would let a repository supply the agent's program."""
    given = [entry for entry in path.split(os.pathsep) if entry.startswith("/")]
    usual = [str(absolute(place)) for place in USUAL_PLACES]
    return os.pathsep.join(dict.fromkeys([*given, *filter(os.path.isdir, usual)]))


def find_program(agent: Agent, env: Mapping[str, str], cwd: Path) -> str:
    program = agent.command[0]
    if "/" in program:
        path = cwd / os.path.expanduser(program)  # noqa: PTH111 (Path's raises for ~nobody)
        found, searched = shutil.which(path), f"{path} is not an executable file"
    else:
        places = env["PATH"].replace(os.pathsep, ", ")
        found, searched = shutil.which(program, path=env["PATH"]), f'"{program}" is not in {places}'
    if not found:
        raise Invalid(
            "agent_not_found",
            f"{agent.title} is not installed here: {searched}. "
            "Install it, or give its full path on the Agents page.",
        )
    return str(found)
