"""Stand-ins for Windows' programs. The distribution is a scratch home on this machine."""

import json
import shlex
import sys

from tests.support.desktop import lines_of, script

LISTING = "  NAME      STATE           VERSION\r\n* Ubuntu    Running         2\r\n"

_RECORD = "import json, sys; print(json.dumps(sys.argv[1:]))"
_WSL = """
if [ "$1" = --list ]; then cat {folder}/listing; exit $(cat {folder}/status); fi
[ "$1 $3 $4 $5" = '--distribution --cd ~ --exec' ] || exit 64
shift 5
cd {home} && exec env -i {variables} "$@"
"""


class Windows:
    """Put `programs` on the PATH."""

    def __init__(self, folder, server):
        self.folder, self.home = folder, server.home
        self.programs = folder / "System32"
        inside = folder / "bin"
        variables = {name: server.env[name] for name in ("HOME", "LANG", "CONDUCTOR_CONFIG")}
        variables |= {"PATH": f"{inside}:/usr/bin:/bin:/mnt/c/npm", "SHELL": "/bin/sh"}
        variables |= {"PIP_NO_INDEX": "1"}
        words = shlex.join(f"{name}={value}" for name, value in variables.items())
        self.stub("wsl.exe", _WSL.format(folder=folder, home=self.home, variables=words))
        script(inside / "wslpath", 'echo "$2"')
        script(inside / "hostname", "echo 127.0.0.3 127.0.0.4")
        self.python = inside / "python3"
        self.lists(LISTING)

    def lists(self, text, status=0):
        (self.folder / "listing").write_text(text, "utf-16-le", newline="")
        (self.folder / "status").write_text(str(status))

    def stub(self, name, text=""):
        record = f"{sys.executable} -S -c '{_RECORD}' \"$@\" >> {self.folder}/{name}.calls"
        script(self.programs / name, f"{record}\n{text}")

    def calls(self, name):
        return [json.loads(line) for line in lines_of(self.folder / f"{name}.calls")]
