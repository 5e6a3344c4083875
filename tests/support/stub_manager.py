"""Stands in for systemctl and launchctl: it runs what the installed file says, as they would.

Like them it gives the service a bare environment, and a stop ends all that the service has started
unless the file says otherwise.
"""

import os
import plistlib
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil

HOME = Path.home()
PID = HOME / "service.pid"


def from_unit():
    def words(text):
        quoted = re.findall(r'"(.*?)"', text.replace("%%", "%"))
        return [re.sub(r"\\x(..)", lambda code: chr(int(code[1], 16)), word) for word in quoted]

    unit = (HOME / ".config/systemd/user/conductor.service").read_text()
    env = dict(words(line)[0].split("=", 1) for line in re.findall(r"(?m)^Environment=.*", unit))
    return words(re.search(r"(?m)^ExecStart=.*", unit)[0]), env, "\nKillMode=process\n" in unit


def from_plist():
    job = plistlib.loads((HOME / "Library/LaunchAgents/local.conductor.plist").read_bytes())
    return job["ProgramArguments"], job["EnvironmentVariables"], job.get("AbandonProcessGroup")


def running():
    with suppress(FileNotFoundError, psutil.NoSuchProcess):
        process = psutil.Process(int(PID.read_text()))
        return process if process.status() != psutil.STATUS_ZOMBIE else None


def stop(job):
    assert job[2], "this would end the agents too"
    if process := running():
        process.terminate()
        while running():
            with suppress(psutil.TimeoutExpired):
                process.wait(0.05)
    PID.unlink(missing_ok=True)


def start(job):
    env = {"HOME": str(HOME), "PATH": "/usr/bin:/bin"} | job[1]
    with (HOME / "service.log").open("a") as log:
        how = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
        PID.write_text(str(subprocess.Popen(job[0], cwd=HOME, env=env, **how).pid))


match sys.argv[1:]:
    case ["--user", "restart", _]:
        stop(from_unit())
        start(from_unit())
    case ["--user", "disable", "--now", _]:
        stop(from_unit())
    case ["--user", "show", "--value", *_]:
        print(process.pid if (process := running()) else 0)
    case ["bootstrap", _, _]:
        start(from_plist())
    case ["bootout", _]:
        stop(from_plist())
    case ["print", name] if name != f"gui/{os.getuid()}":
        print(f"\tpid = {process.pid}" if (process := running()) else "")
        sys.exit(0 if PID.exists() else 113)
