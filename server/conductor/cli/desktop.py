"""`conductor desktop`. It is the one command that runs on Windows."""

import os
import sys
from argparse import Namespace
from importlib.util import find_spec

from conductor.errors import Unavailable
from conductor_desktop import invites, launcher
from conductor_desktop.machine import Machine
from conductor_desktop.windows.wsl import Wsl

HOW_TO_INSTALL = """The app needs the `desktop` extra, which brings Qt. In a clone, run one of:
  make desktop
  uv tool install --force '.[desktop]'
  pipx install --force '.[desktop]'"""


def run(options: Namespace) -> int:
    if options.launcher == "remove":
        print(f"Removed {launcher.remove()}")
        return 0
    if options.invite:
        invites.parse(options.invite)
    if not (find_spec("PySide6") and find_spec("jeepney")):
        raise Unavailable("no_extra", HOW_TO_INSTALL)
    if options.launcher == "install":
        print(f"Installed {launcher.install()}")
        return 0
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise Unavailable("no_screen", "There is no screen here. Try `conductor open --print`.")
    try:
        from conductor_desktop.ui import main
    except ImportError as error:
        message = f"Qt cannot be loaded: {error}.\nInstall the system's package that has that file."
        raise Unavailable("no_qt", message) from None
    kind = Wsl if sys.platform == "win32" else Machine
    return main.run(kind, options.invite or "", options.data_dir or "")
