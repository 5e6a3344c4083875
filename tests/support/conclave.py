"""The `conclave` and `conductor session` commands, run as a shell would, against one server."""

import json
import re
import subprocess
import sys
from pathlib import Path

from tests.support.waiting import PATIENCE_S, eventually

CONCLAVE = str(Path(sys.executable).with_name("conclave"))
STUB_HARNESS = Path(__file__).with_name("stub_harness.py")


def stub_harnesses(folder):
    """A folder for PATH."""
    folder.mkdir(exist_ok=True)
    for name in ("claude", "codex", "cursor-agent"):
        (folder / name).write_text(
            f'#!/bin/sh\nexec {sys.executable} -S -X utf8 {STUB_HARNESS} {name} "$@"\n'
        )
        (folder / name).chmod(0o755)
    return folder


class Shell:
    def __init__(self, server, cwd, env):
        self.server, self.cwd, self.env = server, cwd, env
        self.started = []

    @classmethod
    def with_stubs(cls, server, folder):
        path = f"{stub_harnesses(folder / 'stubs')}:{server.env['PATH']}"
        (folder / "work").mkdir(exist_ok=True)
        return cls(server, folder / "work", server.env | {"PATH": path})

    def having(self, **variables):
        other = Shell(self.server, self.cwd, self.env | variables)
        other.started = self.started
        return other

    def inside(self, session):
        """As that terminal's agent."""
        return self.having(**self.server.variables(session) | {"PATH": self.env["PATH"]})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            with process:
                process.kill()

    def start(self, *arguments, command=None, **streams):
        """`conclave`, of the server's installation, unless another command is given."""
        command = command or Path(self.server.command).with_name("conclave")
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.cwd, "env": self.env} | pipes | streams
        self.started.append(subprocess.Popen([command, *arguments], **options))
        return self.started[-1]

    def run(self, *arguments, stdin=b"", command=None):
        """The exit code, standard output and standard error."""
        process = self.start(*arguments, command=command, stdin=subprocess.PIPE)
        output, errors = process.communicate(stdin, 3 * PATIENCE_S)
        return process.returncode, output.decode(), errors.decode()

    def says(self, *arguments, **how):
        code, output, errors = self.run(*arguments, **how)
        assert (code, errors) == (0, ""), (output, errors)
        return output.removesuffix("\n")

    def refuses(self, *arguments, **how):
        """The one line of its complaint."""
        code, output, errors = self.run(*arguments, **how)
        assert (code, output, errors.count("\n")) == (1, "", 1), (output, errors)
        return errors.strip()

    def spawn(self, message, *flags, harness="claude"):
        line = self.says("spawn", "--harness", harness, message, *flags)
        match = re.fullmatch(rf"SPAWNED id=(\S+) harness={harness} session=\S+", line)
        assert match, line
        return match[1]

    def answer(self, child):
        """The text of its next result, which must be a success."""
        head, _, text = self.says("wait", child).partition("\n")
        assert head.startswith(f"DONE id={child} turn="), head
        return text

    def child(self, name):
        children = json.loads(self.says("list", "--all", "--json"))["children"]
        return next(child for child in children if child["id"] == name)

    def settled(self, name):
        """Its line of the list, once nothing runs."""
        return eventually(lambda: (c := self.child(name))["status"] != "busy" and c, "its turns")

    def release(self, name):
        (self.cwd / name).touch()

    def session(self, *arguments, **how):
        return self.says("session", *arguments, command=self.server.command, **how)

    def session_json(self, *arguments):
        return json.loads(self.session(*arguments, "--json"))

    def session_refuses(self, *arguments):
        return self.refuses("session", *arguments, command=self.server.command)
