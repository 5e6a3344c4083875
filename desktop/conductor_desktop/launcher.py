"""The app's entry among the user's applications, which also takes `conductor:` invites."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from conductor import __version__
from conductor.errors import Invalid
from conductor.paths import absolute, shipped
from conductor_desktop import programs
from conductor_desktop.invites import SCHEME
from conductor_desktop.windows import powershell

APP_ID = "conductor"
ICON = shipped("web") / "static/icons/any-512.png"
ARGUMENTS = ("-P", "-m", "conductor", "desktop")


class Freedesktop:
    def __init__(self) -> None:
        data = absolute(os.environ.get("XDG_DATA_HOME") or "~/.local/share")
        self.path = data / f"applications/{APP_ID}.desktop"

    def install(self) -> None:
        entry = {
            "Type": "Application",
            "Name": "Conductor",
            "Comment": "A workbench for coding agents",
            "Exec": " ".join([self._quoted(sys.executable), *ARGUMENTS, "%u"]),
            "Icon": ICON,
            "Categories": "Development;",
            "MimeType": f"x-scheme-handler/{SCHEME};",
            "StartupWMClass": "Conductor",
        }
        lines = "".join(f"{key}={value}\n" for key, value in entry.items())
        self.path.write_text(f"[Desktop Entry]\n{lines}", "utf-8")
        self._tell_desktop("xdg-mime", "default", self.path.name, f"x-scheme-handler/{SCHEME}")
        self._tell_desktop("update-desktop-database", str(self.path.parent))

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._tell_desktop("update-desktop-database", str(self.path.parent))

    @staticmethod
    def _tell_desktop(*command: str) -> None:
        with suppress(programs.Failed):  # a desktop that lacks these reads the entry itself
            programs.run(command)

    @staticmethod
    def _quoted(word: str) -> str:
        """Once as an argument and once as a string. Some openers know no quotes at all."""
        if re.fullmatch(r"[\w/.+-]+", word):
            return word
        argument = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%")
        return '"' + argument.replace("\\", "\\\\") + '"'


class MacOs:
    def __init__(self) -> None:
        self.path = absolute("~/Applications/Conductor.app")
        self._script = self.path / "Contents/MacOS/conductor-desktop"

    def install(self) -> None:
        if self.path.exists() and not self._script.exists():
            raise Invalid("launcher", f"{self.path} is another program. Move it first.")
        self._script.parent.mkdir(parents=True, exist_ok=True)
        self._script.write_text(f"#!/bin/sh\nexec {shlex.join([sys.executable, *ARGUMENTS])}\n")
        self._script.chmod(0o755)
        resources = self.path / "Contents/Resources"
        resources.mkdir(exist_ok=True)
        picture = _chunk(b"ic09", ICON.read_bytes())  # a PNG of 512 pixels
        (resources / "icon.icns").write_bytes(_chunk(b"icns", picture))
        about = {
            "CFBundleName": "Conductor",
            "CFBundleIdentifier": "conductor-workbench.desktop",
            "CFBundleExecutable": self._script.name,
            "CFBundleIconFile": "icon.icns",
            "CFBundlePackageType": "APPL",
            "CFBundleShortVersionString": __version__,
            "CFBundleURLTypes": [{"CFBundleURLName": "Invite", "CFBundleURLSchemes": [SCHEME]}],
        }
        (self.path / "Contents/Info.plist").write_bytes(plistlib.dumps(about))

    def remove(self) -> None:
        if self._script.exists():
            shutil.rmtree(self.path)


def _chunk(kind: bytes, content: bytes) -> bytes:
    return kind + (8 + len(content)).to_bytes(4) + content


class Windows:
    KEY = rf"HKCU\Software\Classes\{SCHEME}"

    def __init__(self) -> None:
        menu = absolute(os.environ.get("APPDATA") or "~") / "Microsoft/Windows/Start Menu"
        self.path = menu / "Programs/Conductor.lnk"

    def install(self) -> None:
        python = str(Path(sys.executable).with_name("pythonw.exe"))  # which opens no console
        powershell.run(
            "$link = (New-Object -ComObject WScript.Shell)"
            f".CreateShortcut({powershell.quoted(self.path)}); "
            f"$link.TargetPath = {powershell.quoted(python)}; "
            f"$link.Arguments = {powershell.quoted(' '.join(ARGUMENTS))}; $link.Save()"
        )
        # After --, an invite with a quote in it cannot become a flag.
        opening = f'{subprocess.list2cmdline([python, *ARGUMENTS])} -- "%1"'
        programs.run(["reg.exe", "add", self.KEY, "/f", "/ve", "/d", "URL:Conductor invite"])
        programs.run(["reg.exe", "add", self.KEY, "/f", "/v", "URL Protocol", "/d", ""])
        command = rf"{self.KEY}\shell\open\command"
        programs.run(["reg.exe", "add", command, "/f", "/ve", "/d", opening])

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        with suppress(programs.Failed):  # there is no such key
            programs.run(["reg.exe", "delete", self.KEY, "/f"])


def _entry(platform: str) -> Freedesktop | MacOs | Windows:
    return MacOs() if platform == "darwin" else Windows() if platform == "win32" else Freedesktop()


def install(platform: str = sys.platform) -> Path:
    entry = _entry(platform)
    try:
        entry.path.parent.mkdir(parents=True, exist_ok=True)
        entry.install()
    except OSError as error:
        raise Invalid("launcher", f"Cannot write {entry.path}: {error.strerror}.") from None
    return entry.path


def remove(platform: str = sys.platform) -> Path:
    entry = _entry(platform)
    try:
        entry.remove()
    except OSError as error:
        raise Invalid("launcher", f"Cannot remove {entry.path}: {error.strerror}.") from None
    return entry.path
