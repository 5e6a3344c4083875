"""A desktop of a test's own (Xvfb, Openbox, a session bus, a tray), and the app on it."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from tests.support.offline import interfaces_up
from tests.support.waiting import PATIENCE_S, eventually

BUS_CONFIG = """<busconfig><listen>unix:tmpdir=/tmp</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def lines_of(path):
    return path.read_text().split("\n")[:-1] if path.exists() else []


class Screen(ExitStack):
    def __init__(self, folder):
        super().__init__()
        assert interfaces_up() == {"lo"}, "Run these with `make test-real`, which cuts the network."
        self.folder = folder
        self.env = {"HOME": str(folder), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}

    def start(self):
        # Its one socket is abstract, and so belongs to this network namespace.
        xvfb = ["Xvfb", "-displayfd", "1", "-nolisten", "unix", "-noreset", "-screen", "0"]
        self.env["DISPLAY"] = f":{self._first_line(*xvfb, '1440x900x24')}"
        (config := self.folder / "bus.conf").write_text(BUS_CONFIG)
        bus = self._first_line("dbus-daemon", f"--config-file={config}", "--print-address")
        self.env |= {"DBUS_SESSION_BUS_ADDRESS": bus, "DBUS_SYSTEM_BUS_ADDRESS": bus}
        self._first_line("openbox", "--sm-disable", "--startup", "echo ready")
        log = self.enter_context((self.folder / "notifications").open("w"))
        service = Path(__file__).with_name("notification_service.py")
        self._notifier = self._spawn(sys.executable, service, stdin=subprocess.PIPE, stdout=log)
        return self

    def add_tray(self):
        self._spawn("trayer", "--edge", "bottom", "--align", "left", "--widthtype", "request")
        eventually(lambda: self.xdotool("search", "--class", "trayer"), "the tray")

    def _spawn(self, *command, **streams):
        process = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL, **streams)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def _first_line(self, *command):
        return self._spawn(*command, stdout=subprocess.PIPE).stdout.readline().decode().strip()

    def xdotool(self, *words):
        done = subprocess.run(["xdotool", *words], env=self.env, capture_output=True, check=False)
        return done.stdout.decode().strip()

    def windows(self, title):
        return self.xdotool("search", "--onlyvisible", "--name", title).split()

    def front(self, title):
        """Waits until the window with the focus has such a title."""
        return eventually(
            lambda: re.search(title, self.xdotool("getwindowfocus", "getwindowname")), title
        )

    def press(self, *keys):
        self.xdotool("key", *keys)

    def type(self, text):
        self.xdotool("type", text.replace("\n", "\r"))  # or it would press Linefeed

    def notifications(self):
        return [json.loads(line) for line in lines_of(self.folder / "notifications")]

    def click_notification(self, number):
        os.write(self._notifier.stdin.fileno(), b"%d\n" % number)


class App:
    """`conductor desktop` for a Server, whether or not that has been started."""

    def __init__(self, screen, server):
        self.screen, self.server = screen, server
        self.folder = server.home / ".config/conductor-desktop"
        self.log = server.home.parent / "app-output.txt"
        self._opened = server.home.parent / "opened"
        script(server.home / "stubs/xdg-open", f'echo "$1" >> {self._opened}')
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._inspector = f"127.0.0.1:{free.getsockname()[1]}"
        self.env = screen.env | server.env
        self.env |= {
            "PATH": f"{server.home}/stubs:/usr/bin:/bin",
            "SHELL": "/bin/sh",
            "XDG_RUNTIME_DIR": str(screen.folder),
            "QTWEBENGINE_DISABLE_SANDBOX": "1",  # which refuses root
            "QTWEBENGINE_CHROMIUM_FLAGS": "--disable-gpu",
            "QTWEBENGINE_REMOTE_DEBUGGING": self._inspector,
        }
        self.process = None

    def start(self, *arguments, command=None):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                [*(command or [self.server.command, "desktop"]), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.server.home,
                env=self.env,
            )
        return self

    def again(self, *arguments):
        """A second start, to its end."""
        return self.server.run("desktop", *arguments, env=self.env)

    def ended(self):
        return self.process.wait(PATIENCE_S)

    def ask(self, method, path, body=None):
        return self.server.over_socket(method, path, body)[1]

    def launch(self, agent, *args, **fields):
        return self.ask("POST", "/api/sessions", {"agentId": agent, "args": args, **fields})["id"]

    def opened(self):
        """What has been handed to the user's browser."""
        return lines_of(self._opened)

    def pages(self):
        listed = httpx.get(f"http://{self._inspector}/json", trust_env=False, verify=False).json()
        return [target for target in listed if target["type"] == "page"]

    def evaluate(self, expression):
        """In the window's page, as if on a click. None while there is no page."""
        how = {"expression": expression, "returnByValue": True, "userGesture": True}
        call = {"id": 1, "method": "Runtime.evaluate", "params": how | {"awaitPromise": True}}
        with suppress(httpx.HTTPError, OSError, StopIteration, WebSocketException):
            page = next(each for each in self.pages() if each["url"].startswith("http"))
            with connect(page["webSocketDebuggerUrl"], proxy=None) as line:
                line.send(json.dumps(call))
                answer = json.loads(line.recv(PATIENCE_S))
                return answer.get("result", {}).get("result", {}).get("value")
        return None

    def until(self, expression):
        return eventually(lambda: self.evaluate(expression), expression)

    def shows(self, words):
        self.until(f"document.body.innerText.includes({json.dumps(words)})")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process and self.process.poll() is None:
            engine = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait()
            for process in engine:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        said = "\n".join(lines_of(self.log))
        assert not re.search("Traceback|js: Uncaught", said), said
