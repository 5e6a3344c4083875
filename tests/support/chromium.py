"""Find a Chromium for the browser tests. Run as a program, install one if there is none."""

import os
import shutil
import subprocess
import sys

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
SHELL = "chromium-headless-shell"  # the same engine, and quicker, but it ignores some flags
FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-proxy-server",
    # An invented name for our loopback server makes an insecure origin; no other name resolves.
    "--host-resolver-rules=MAP workbench.test 127.0.0.1,"
    " MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def on_path(names=(SHELL, *NAMES)):
    """The system's Chromium, or None, which makes Playwright use its own."""
    return next(filter(None, map(shutil.which, names)), None)


def succeeds(*command):
    return subprocess.run(command, check=False).returncode == 0


def install():
    if succeeds(sys.executable, "-m", "playwright", "install", "chromium"):
        return True
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        return False
    return succeeds("apt-get", "update", "-qq") and succeeds("apt-get", "install", "-y", "chromium")


if __name__ == "__main__" and not (on_path() or install()):
    sys.exit("No Chromium is on PATH and none could be downloaded. Install your system's chromium.")
