"""A switchyard of replicas, with a real PostgreSQL, Redis and nginx of its own on loopback."""

import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.support.hosting import HOST_TOKEN
from tests.support.server import Server
from tests.support.waiting import PATIENCE_S, eventually

PASSWORD = "zq-pass@word"
OPERATORS_TOKEN = "the-operators-token"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(*names):
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", *folders])
    found = next(filter(None, (shutil.which(name, path=path) for name in names)), None)
    assert found, f"This needs {' or '.join(names)}."
    return found


class Daemon:
    """It runs as a plain user, as PostgreSQL insists, so its folder is not under pytest's."""

    STOP = signal.SIGTERM

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="conductor-test-"))
        self.port = free_port()
        self.process = None
        self._prefix, self._user = [], {}
        if os.geteuid() == 0 and Path("/proc/self/uid_map").read_text().split()[2] == "1":
            self._prefix = ["unshare", "--map-user=65534"]  # a plain user, who only looks like root
        elif os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def spawn(self, *command):
        with (self.folder / "log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            words = [*self._prefix, *map(str, command)]
            env = {"PATH": os.defpath}
            return subprocess.Popen(words, cwd=self.folder, env=env, **streams, **self._user)

    def start(self):
        def ready():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(OSError, psycopg.OperationalError), self.connect():
                return True

        self.process = self.spawn(*self.command())
        eventually(ready, f"{type(self).__name__} to start")
        return self

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def stop(self):
        self.process.send_signal(self.STOP)
        self.process.send_signal(signal.SIGCONT)
        self.process.wait(PATIENCE_S)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Daemon):
    STOP = signal.SIGINT

    def __init__(self):
        super().__init__()
        self.url = f"postgresql://yard:{quote(PASSWORD)}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(PASSWORD)
        flags = "--no-sync", "--no-locale", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password"
        made = self.spawn(program("initdb"), "-D", "data", "-U", "yard", *flags)
        assert made.wait(PATIENCE_S) == 0, (self.folder / "log").read_text()

    def command(self):
        return program("postgres"), "-D", "data", "-F", "-h", "127.0.0.1", "-p", self.port, "-k", ""

    def connect(self):
        return psycopg.connect(self.url)

    def ask(self, statement):
        with self.connect() as connection:
            answer = connection.execute(statement)
            return answer.fetchall() if answer.description else None

    def tables(self):
        names = self.ask("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {name: self.ask(f"SELECT * FROM {name}") for (name,) in names}


class Redis(Daemon):
    STOP = signal.SIGKILL

    @property
    def url(self):
        return f"redis://:{quote(PASSWORD)}@127.0.0.1:{self.port}"

    def command(self):
        where = "--bind", "127.0.0.1", "--port", self.port
        server = program("redis-server", "valkey-server")
        return server, *where, "--requirepass", PASSWORD, "--save", ""


class Balancer(Daemon):
    """nginx, as docs/replicas.md sets it up. It prefers the first replica, so tests know which."""

    def __init__(self, first, *others):
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"
        manual = Path(__file__).parents[2] / "docs" / "replicas.md"
        location = re.search(r"location / \{.*?\}", manual.read_text(), re.DOTALL)[0]
        spares = "".join(f"server 127.0.0.1:{each.port} backup;" for each in others)
        kinds = "client_body", "proxy", "fastcgi", "uwsgi", "scgi"
        (self.folder / "nginx.conf").write_text(
            f"""daemon off; master_process off; pid nginx.pid; events {{}}
            http {{
              access_log off; {"".join(f"{kind}_temp_path {kind};" for kind in kinds)}
              upstream switchyard {{ server 127.0.0.1:{first.port}; {spares} }}
              server {{ listen 127.0.0.1:{self.port}; {location} }}
            }}"""
        )

    def command(self):
        return program("nginx"), "-p", self.folder, "-c", "nginx.conf", "-e", "stderr"


class Yard(ExitStack):
    def __init__(self, folder, database, broker):
        super().__init__()
        self.folder, self.database, self.broker = folder, database, broker

    def replica(self, name, limits=None, **config):
        """Not yet started."""
        config = {
            "switchyard": {"enabled": True, **(limits or {})},
            "hostTokens": [HOST_TOKEN],
            "trustedProxies": ["127.0.0.1"],
            "databaseUrl": self.database.url,
            "brokerUrl": self.broker.url,
        } | config
        env = {"CONDUCTOR_WORKBENCH_TOKEN": OPERATORS_TOKEN}
        return self.enter_context(Server(self.folder / name, config=config, env=env))

    def pair(self, limits=None, **config):
        replicas = [self.replica(name, limits, **config).start() for name in ("one", "two")]
        for replica in replicas:
            reports(replica, replicas=2)
        return replicas


def status(replica):
    return replica.api.get("/api/switchyard/status").json()


def reports(replica, **figures):
    eventually(lambda: status(replica).items() >= figures.items(), f"a status with {figures}")
