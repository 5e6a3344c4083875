"""Someone who types the manual's examples."""

import subprocess
import sys
from pathlib import Path

from tests.support.conclave import stub_harnesses
from tests.support.crews import Repository
from tests.support.server import Server
from tests.support.waiting import PATIENCE_S

# Every turn of these harnesses ends with a vote for which a council waits.
AGREEING = """#!/bin/sh
case "$*" in *--version*) exec {stub} --version;; esac
{{ cat; printf '\\nsay Done. [CONSENSUS: YES]'; }} | {stub} "$@"
"""
OPENCODE = """#!/bin/sh
case "$*" in *--version*) exec echo 1.0.0;; esac
echo '{"type": "text", "sessionID": "ses_1", "part": {"text": "[CONSENSUS: YES]"}}'
"""


class Reader(Server):
    """Their server and their shell, in a repository. The agents on their PATH are stubs."""

    def __init__(self, folder, **config):
        self.programs, self.stubs = folder / "bin", stub_harnesses(folder / "stubs")
        path = f"{self.programs}:{self.stubs}:{Path(sys.executable).parent}:/usr/bin:/bin"
        super().__init__(folder, config=config, env={"PATH": path})
        self.repository = Repository(self, path=self.project)

    def has(self, name, script):
        self.programs.mkdir(exist_ok=True)
        (self.programs / name).write_text(script)
        (self.programs / name).chmod(0o755)

    def has_agreeing_agents(self):
        for name in ("claude", "codex"):
            self.has(name, AGREEING.format(stub=self.stubs / name))
        self.has("opencode", OPENCODE)

    def types(self, script, status=0, **env):
        """What it prints. Every command in it must succeed."""
        done = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", script],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.project,
            env=self.env | env,
            timeout=3 * PATIENCE_S,
            check=False,
        )
        assert done.returncode == status, done.stdout
        return done.stdout

    def get(self, route):
        return self.api.get(f"/api/{route}").raise_for_status().json()
