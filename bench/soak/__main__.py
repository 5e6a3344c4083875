"""Kill a busy server over and over, fill its disk, and count what was lost or done twice."""

import argparse
import asyncio
import json
import math
import signal
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from bench.soak import disk, growth, ordeal, world
from bench.soak.plans import PLANS, Plan
from bench.soak.site import Site

DISK_MEGABYTES = 128
MAX_SHOWN = 5  # cases of each harm


def parse() -> argparse.Namespace:
    flags = argparse.ArgumentParser(prog="python -m bench.soak", description=__doc__)
    flags.add_argument("--size", choices=PLANS, default="full")
    flags.add_argument("--seed", type=int, default=1)
    flags.add_argument("--only", choices=("faults", "growth"), help="one of the two phases")
    flags.add_argument("--minutes", type=float, default=math.inf, help="then no more faults begin")
    flags.add_argument("--rounds", type=int, help="of the phase of growth; at least 3")
    flags.add_argument("--patience", type=float, default=180, help="seconds for work to settle")
    flags.add_argument("--sabotage", action="store_true", help="no faults, but harm to be counted")
    flags.add_argument("--json", action="store_true")
    options = flags.parse_args()
    if options.rounds is not None and options.rounds < 3:
        flags.error("--rounds must be at least 3")
    return options


async def soak(options: argparse.Namespace, plan: Plan, folder: Path) -> dict[str, Any]:
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    report: dict[str, Any] = {"done": {}, "harm": {}, "thirds": {}}
    with disk.mounted(folder / "disk", DISK_MEGABYTES) as small:

        def opened(phase: str, settings: dict[str, Any], constants: dict[str, int]) -> Any:
            site = Site(folder / phase, small.path / phase, settings, constants)
            return world.opened(site, options.seed, options.patience)

        if options.only != "growth":
            async with opened("faults", {}, {}) as busy:
                outcome = await ordeal.undergo(busy, plan, small, sabotaged=options.sabotage)
            report |= outcome._asdict()
        if options.only != "faults" and plan.rounds:
            async with opened("growth", growth.SETTINGS, growth.CONSTANTS) as calm:
                report["thirds"], report["harm"]["growth"] = await growth.measure(calm, plan.rounds)
    return report


def show(report: dict[str, Any]) -> None:
    for what, count in report["done"].items():
        print(f"{what:<36}{count:>9}")
    for what, thirds in report["thirds"].items():
        if any(thirds):
            print(f"{what:<36}{''.join(f'{third:>9.0f}' for third in thirds)}")
    print()
    for what, cases in report["harm"].items():
        print(f"{what:<36}{len(cases):>9}")
        for case in cases[:MAX_SHOWN]:
            print(f"    {case}")


def main() -> None:
    options = parse()
    disk.enter_namespace()
    plan = replace(PLANS[options.size], minutes=options.minutes)
    plan = replace(plan, rounds=options.rounds or plan.rounds)
    if options.sabotage:
        plan = replace(plan, kills=0, fills=0, victims=0, crews=0, rounds=0)
    with tempfile.TemporaryDirectory(prefix="soak-") as folder:
        report = asyncio.run(soak(options, plan, Path(folder)))
    if options.json:
        print(json.dumps(report))
    else:
        show(report)
    sys.exit(any(report["harm"].values()))


main()
