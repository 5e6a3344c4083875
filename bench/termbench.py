"""Measure web terminal servers with one client and one workload (Linux): `make bench`.

Every scenario gets a fresh server on 127.0.0.1 whose terminals run `sh`. The targets take turns
within each round, and the table shows medians over the rounds. ttyd is on PATH, or in $TTYD.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
from pathlib import Path

import uvloop

from bench.adapters import ADAPTERS, Adapter
from bench.harness import Server
from bench.scenarios import CONDUCTOR_ONLY, SCENARIOS


def write_corpus(path: Path, megabytes: int) -> None:
    """Seeded lines of lower-case words, about 80 columns each."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlucmfw", k=rng.randint(2, 9))) for _ in range(2000)]
    block = "".join(" ".join(rng.choices(words, k=12)) + "\n" for _ in range(14000))
    path.write_bytes((block[:999_999] + "\n").encode() * megabytes)


async def measure(adapter: type[Adapter], scenario, corpus: Path) -> dict:
    server = Server(adapter, Path(tempfile.mkdtemp(dir=corpus.parent)))
    try:
        async with asyncio.timeout(90):
            await server.start()
            return await scenario(server, corpus)
    finally:
        server.stop()


def report(results: dict[str, dict[str, list[float]]]) -> None:
    for target, metrics in results.items():
        print(target)
        for name, values in metrics.items():
            median = statistics.median(values)
            print(f"  {name:20}{median:9.2f}  ({min(values):.2f} to {max(values):.2f})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("targets", nargs="+", choices=ADAPTERS)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--json", type=Path, help="append each measurement to this file")
    args = parser.parse_args()
    results = {target: {} for target in args.targets}
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.txt")
        write_corpus(corpus, args.megabytes)
        for _ in range(args.rounds):
            for scenario in args.scenarios:
                for target in args.targets:
                    if scenario in CONDUCTOR_ONLY and target != "conductor":
                        continue
                    row = uvloop.run(measure(ADAPTERS[target], SCENARIOS[scenario], corpus))
                    for name, value in row.items():
                        results[target].setdefault(name, []).append(value)
                    if args.json:
                        with args.json.open("a") as log:
                            print(json.dumps({"target": target, **row}), file=log)
    report(results)


if __name__ == "__main__":
    main()
