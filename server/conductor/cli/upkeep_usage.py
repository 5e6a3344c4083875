"""The flags of the commands that look after an installation."""

from argparse import REMAINDER, SUPPRESS
from typing import Any

SHELLS = ("bash", "zsh", "fish")


def describe(commands: Any, command: Any) -> None:
    service = command("service", "have systemd or launchd keep the server running")
    service.add_argument("action", choices=("install", "status", "uninstall"))
    service.add_argument("--listen", metavar="HOST:PORT", help="default: that of the settings")
    service.add_argument("--config", metavar="FILE", help="a JSON file of settings")
    service.add_argument("--manager", choices=("systemd", "launchd"), help="default: this system's")
    service.add_argument("--print", action="store_true", help="print its file, and install nothing")

    backup = command("backup", "write all that is stored to one file")
    backup.add_argument("file", nargs="?", metavar="FILE", help="default: conductor-TIME.tar.gz")
    backup.set_defaults(restoring=False)
    restore = command("restore", "go back to a backup, keeping what it replaces")
    restore.add_argument("file", metavar="FILE")
    restore.set_defaults(command="backup", restoring=True)
    for each in (backup, restore):
        each.add_argument("--config", metavar="FILE", help="a JSON file that names the dataDir")

    completion = commands.add_parser("completion", help="print a shell's completion, or install it")
    completion.add_argument("what", nargs="?", choices=(*SHELLS, "install"))
    completion.add_argument("--shell", choices=SHELLS, help="to install for; default: $SHELL")
    completion.add_argument("--rc", metavar="FILE", help="default: that shell's start-up file")
    completion.add_argument("--words", nargs=REMAINDER, help=SUPPRESS)  # the scripts' question
