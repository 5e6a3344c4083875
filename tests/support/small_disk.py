"""Servers whose data is on a small filesystem that only they see. Linux only; needs no root."""

from contextlib import contextmanager
from pathlib import Path

from bench.soak.disk import Disk
from tests.support.nursery import Nursery
from tests.support.server import Server


class SmallDisk(Disk):
    """Its `path` shows its files outside the servers' namespace."""

    def __init__(self, folder):
        self._mount = folder
        mount = f'mount -t tmpfs -o size=16m small {folder} && exec "$@"'
        namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
        self._nursery = Nursery(folder.parent, within=namespace)
        super().__init__(Path(f"/proc/{self._nursery.pid}/root{folder}"))

    def close(self):
        self._nursery.close()

    @contextmanager
    def server(self, folder, **options):
        with Server(folder, data=self._mount / folder.name, **options) as server:
            server.nursery = self._nursery
            try:
                yield server.start()
            finally:
                self.free()
                server.api.post("/api/shutdown", json={"sessions": True})
                server.wait()
