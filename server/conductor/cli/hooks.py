"""`conductor hooks install|status|uninstall`."""

import sys
from argparse import Namespace

from conductor.agents import adapters
from conductor.agents.hook_files import HookFiles
from conductor.agents.installing import Installer, Result, own_home
from conductor.cli.client import Client
from conductor.cli.prose import write
from conductor.errors import Invalid


def run(options: Namespace) -> int:
    wanted = options.adapter or ("all" if options.action == "status" else "")
    if wanted not in ("all", *adapters.NAMES):
        raise Invalid("unknown_adapter", f"Name all, or one of {', '.join(adapters.NAMES)}.")
    home = own_home(options.home)
    binary, warnings = HookFiles(Client(options.data_dir).data).servers_binary()
    for warning in warnings:
        print(f"conductor: {warning}", file=sys.stderr)

    everyone = {name: Installer(adapters.load(name), binary, home) for name in adapters.NAMES}
    chosen = {n: installer for n, installer in everyone.items() if wanted in ("all", n)}
    failed = False
    for name, installer in chosen.items():
        if options.action == "status":
            places = ", ".join(map(str, installer.paths))
            wired = "wired at launch" if installer.adapter.wired_at_launch else ""
            write(f"{name:<10}{installer.status():<11}{wired:<17}{places}".rstrip())
            continue
        if options.action == "install":
            result = installer.install()
            failed |= installer.status() not in ("installed", "manual")
        else:
            others = [other for n, other in everyone.items() if n not in chosen]
            result = installer.uninstall(skill=not _shares_its_skill(installer, others))
            failed |= bool(result.left)
        _show(name, "wrote" if options.action == "install" else "cleaned", result)
    return int(failed)


def _shares_its_skill(installer: Installer, others: list[Installer]) -> bool:
    return any(other.skill == installer.skill and other.status() == "installed" for other in others)


def _show(name: str, verb: str, result: Result) -> None:
    for path in result.changed:
        write(f"{name}: {verb} {path}")
    for instruction, snippet in result.left:
        write(f"{name}: {instruction}" + (f"\n\n{snippet}" if snippet else ""))
    if not (result.changed or result.left):
        write(f"{name}: nothing to change")
