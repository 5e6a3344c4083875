"""A real nginx on loopback, with the manual's configuration."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

from tests.support.waiting import PATIENCE_S, eventually

MANUAL = Path(__file__).parents[2] / "docs/deploying.md"
TEMPORARY = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


class Nginx:
    """It listens from the start, so that a server can be told its address before it is `lead`."""

    def __init__(self, folder, base):
        self._folder, self._base, self._process = folder, base, None
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._socket.setblocking(False)
        self.origin = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.url = self.origin + base

    def lead_to(self, server, *, strips=False):
        location = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
        location = location.replace("/agents/", f"{self._base}/")
        location = location.replace("Prefix /agents", f"Prefix {self._base or '/'}")
        location = location.replace("http://127.0.0.1:8080", server.url + "/" * strips)
        config = self._folder / "nginx.conf"
        config.write_text(f"""
            daemon off; pid nginx.pid; events {{}}
            http {{
                access_log access.log;
                {"".join(f"{kind}_temp_path {kind};" for kind in TEMPORARY)}
                server {{ listen {self.origin.removeprefix("http://")}; {location} }}
            }}
        """)
        # As a namespace's root it would try to become a user that the namespace lacks.
        nginx = ["unshare", "--user", shutil.which("nginx") or "/usr/sbin/nginx"]
        self._process = subprocess.Popen(
            [*nginx, "-p", self._folder, "-c", config, "-e", "stderr"],
            env={"NGINX": f"{self._socket.fileno()};"},  # how it inherits a listening socket
            pass_fds=[self._socket.fileno()],
        )
        eventually((self._folder / "access.log").exists, "nginx to start")

    def paths(self):
        """Of all that it was asked for."""
        return re.findall(r'"[A-Z]+ (\S+)', (self._folder / "access.log").read_text())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()
        if self._process:
            self._process.terminate()
            self._process.wait(PATIENCE_S)
