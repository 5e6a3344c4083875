"""`conclave install`: links into the installed package, and one setting of Claude Code."""

import json
import os
import shutil
import sys
from pathlib import Path

from conductor.agents.edits import MergedJson
from conductor.agents.installing import Result, change_file, own_home
from conductor.cli import prose
from conductor.conclave.lines import HARNESSES
from conductor.errors import Conflict, NotFound
from conductor.paths import absolute, shipped

INBOUND = "crossSessionInbound"


def run(*, as_json: bool) -> int:
    """One harness's trouble stops no other."""
    if not (found := [harness for harness in HARNESSES if shutil.which(harness)]):
        raise NotFound("no_harness", f"No harness is on PATH: none of {', '.join(HARNESSES)}.")
    home, installed = own_home(), []
    for harness in found:
        try:
            installed.append({"harness": harness} | _install(harness, home))
        except Conflict as error:
            print(f"conclave: {error.message}", file=sys.stderr)
    if as_json:
        prose.write_json({"installed": installed})
    for facts in [] if as_json else installed:
        prose.write(" ".join(["INSTALLED", *(f"{key}={value}" for key, value in facts.items())]))
    return int(len(installed) < len(found))


def _install(harness: str, home: Path) -> dict[str, str]:
    skill = shipped("skills") / "conclave"
    if harness == "claude":
        folder = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
        link = _link(folder / "skills/conclave", skill)
        return {"skill": link, INBOUND: _seed(folder / "settings.json")}
    facts = {"skill": _link(home / ".agents/skills/conclave", skill)}
    if harness == "opencode":
        usual = _folder("XDG_CONFIG_HOME", home / ".config") / "opencode"
        plugin = _folder("OPENCODE_CONFIG_DIR", usual) / "plugins/conclave.js"
        facts["plugin"] = _link(plugin, shipped("hooks") / "conclave/opencode.js")
    return facts


def _folder(variable: str, usual: Path) -> Path:
    return absolute(os.environ.get(variable) or usual)


def _link(path: Path, target: Path) -> str:
    if os.path.lexists(path) and not path.is_symlink():
        raise Conflict("in_the_way", f"{path} is your own. Move it away, and run this again.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        path.symlink_to(target)
    except OSError as error:
        raise Conflict("not_written", f"{path} cannot be written ({error.strerror}).") from None
    return str(path)


def _seed(settings: Path) -> str:
    """Returns the value in force, which is the user's own if they have set one."""
    if problem := change_file(settings, MergedJson({INBOUND: "accept"}, "").added_to, Result()):
        raise Conflict("not_written", f'{problem} Set "{INBOUND}": "accept" there yourself.')
    return str(json.loads(settings.read_bytes())[INBOUND])
