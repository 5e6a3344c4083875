"""Someone who has an empty home, an installation and the README, and sets nothing of ours."""

import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import real_agents
from tests.support.server import Server
from tests.support.waiting import eventually

INSTALLED = real_agents.CACHE / "installed"


class Newcomer(Server):
    """Their server, which has none of the tests' settings and stubs. `venv` is where it is from."""

    def __init__(self, folder, venv, model, *, trusting=False):
        super().__init__(folder, command=str(venv / "bin/conductor"))
        self.venv, self._opened = venv, folder / "opened"
        browser = folder / "browser"
        browser.write_text(f'#!/bin/sh\necho "$1" > {self._opened}\n')
        browser.chmod(0o755)
        trusted = [str(self.project)] if trusting else []
        self.env = real_agents.configure(self.home, model.url, trusted) | {
            "HOME": str(self.home),
            "PATH": f"{venv}/bin:{real_agents.search_path()}",
            "LANG": "C.UTF-8",
            "BROWSER": str(browser),
        }

    def says(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done
        return done.stdout

    def open(self):
        """`conductor open`. Returns the address that the browser is given."""
        self._opened.write_text("")
        self.says("open")
        return self._connect()

    def make_run(self):
        """The same by `make run`, in the clone. Port 8080 may be another test's."""
        self._opened.write_text("")
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                ["make", "run", f"ARGS=--listen 127.0.0.1:{self.port}"],
                cwd=self.venv.parent,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
            )
        return self._connect()

    def shut_down(self):
        said = self.says("shutdown")
        if self.process:
            assert self.wait() == 0
        return said

    def _connect(self):
        address = eventually(lambda: self._opened.read_text().strip(), "a browser to be opened")
        self.url = address.partition("/sign-in")[0]
        self.port = int(self.url.rpartition(":")[2])
        self.token = (self.data / "workbench-token").read_text().strip()
        if self.api:
            self.api.close()
        self.api = self.client(self.token)
        return address

    def __exit__(self, *details):
        super().__exit__(*details)
        if self.api:
            self.api.close()
        log = self.data / "server.log"
        assert not log.exists() or "Traceback" not in log.read_text(), log.read_text()


def _link_or_copy(source, target):
    try:
        Path(target).hardlink_to(source)
    except OSError:
        shutil.copy2(source, target)


def install(source, venv):
    """Put an installation's files in place of those of `venv`, as an installer would offline."""
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    shutil.rmtree(venv / "lib")
    shutil.copytree(source / "lib", venv / "lib", copy_function=_link_or_copy)
    for name in ("conductor", "conclave"):
        script = Path(shutil.copy(source / "bin" / name, venv / "bin"))
        script.write_text(f"#!{venv}/bin/python\n" + script.read_text().partition("\n")[2])
