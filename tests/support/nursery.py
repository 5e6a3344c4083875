"""Starts servers by forking a process that has done what is the same in every start.

Each then runs the command's own `main`, with its own arguments, environment and directory.
"""

import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache

RUN_S = 60


class Nursery:
    def __init__(self, home, within=(), constants=None):
        """`within` is a command that becomes the one after it, such as `unshare`.

        `constants` gives its servers other values for some, by their dotted names.
        """
        self._line, theirs = socket.socketpair()
        env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        command = [*within, sys.executable, "-P", __file__, json.dumps(constants or {})]
        with theirs:
            self._process = subprocess.Popen(command, stdin=theirs, cwd=home, env=env)
        self.pid = self._process.pid

    def start(self, command, *, stderr, cwd, env):
        """As Popen would, with pipes for its input and output."""
        (its_in, our_in), (our_out, its_out), (news, its_news) = os.pipe(), os.pipe(), os.pipe()
        order = json.dumps([[*map(str, command)], str(cwd), env]).encode()
        socket.send_fds(self._line, [order], [its_in, its_out, stderr.fileno(), its_news])
        for fd in (its_in, its_out, its_news):
            os.close(fd)
        return Forked(our_in, our_out, news)

    def run(self, command, cwd, env):
        """As subprocess.run would, for a server that says little and does not last."""
        with tempfile.TemporaryFile("w+") as errors:
            server = self.start(command, stderr=errors, cwd=cwd, env=env)
            server.stdin.close()
            with server.stdout:
                if server.poll(RUN_S) is None:
                    server.send_signal(signal.SIGKILL)
                code, output = server.wait(RUN_S), server.stdout.read().decode()
            errors.seek(0)
            return subprocess.CompletedProcess(command, code, output, errors.read())

    def close(self):
        self._line.close()
        self._process.wait()


class Forked:
    """Its parent tells first its id, and then how it has ended."""

    def __init__(self, stdin, stdout, news):
        self.stdin, self.stdout, self._news = os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"), news
        self.pid, self.returncode = self._hear(), None

    def _hear(self):
        return int(os.read(self._news, 16))

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._news], [], [], timeout)[0]:
            self.returncode = self._hear()
            os.close(self._news)
        return self.returncode

    def wait(self, timeout):
        assert self.poll(timeout) is not None, f"the server did not end within {timeout} s"
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def await_order():
    """Returns only in a new server, with what it was ordered to be."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    line = socket.socket(fileno=os.dup(0))
    while True:
        order, fds, *_ = socket.recv_fds(line, 1 << 16, 4)
        if not order:
            os._exit(0)
        if not os.fork():
            break
        for fd in fds:
            os.close(fd)
    line.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    *streams, news = fds
    if pid := os.fork():
        for fd in streams:
            os.close(fd)
        with suppress(BrokenPipeError):
            os.write(news, b"%16d" % pid)
            os.write(news, b"%16d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        os._exit(0)
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
    for fd in fds:
        os.close(fd)
    return json.loads(order)


def warm_up():
    """What every server does alike, whatever its settings: imports, routes and templates."""
    import alembic.command  # noqa: F401
    from fastapi.routing import iter_route_contexts

    import conductor.cli.serve
    import conductor.cli.usage
    import conductor.server
    from conductor.pages.rendering import _templates

    conductor.app.routes = cache(conductor.app.routes)
    for as_switchyard in (False, True):
        list(iter_route_contexts(conductor.app.routes(as_switchyard=as_switchyard).routes))
    for name in _templates.list_templates(["html"]):
        _templates.get_template(name)


def change(constants):
    for path, value in constants.items():
        module_name, _, name = path.rpartition(".")
        module = sys.modules[module_name]
        setattr(module, name, type(getattr(module, name))(value))


if __name__ == "__main__":
    gc.disable()
    warm_up()
    change(json.loads(sys.argv[1]))
    import conductor.cli

    sys.argv, folder, variables = await_order()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    conductor.cli.main()
