"""Echo across two replicas of a switchyard, against that through one: `make bench-replicas`."""

import asyncio
import statistics
import tempfile
from pathlib import Path

import uvloop

from bench.sharing import ECHOER, KEYS, sealed
from tests.support.hosting import Host, published
from tests.support.replicas import Postgres, Redis, Yard
from tests.support.sealed import parts
from tests.support.server import Server

ROUNDS = 10
TARGET = 2


async def enter(link):
    token = parts(link)[2]
    invitation = await (await sealed(link)).greet("invitation", token=token, path="/ws/join")
    line = await sealed(link)
    await line.greet(token=token, path=f"/ws/sessions/{invitation['sessionId']}")
    return line


async def echo(links):
    """Each way has a session of its own, and they take turns."""
    lines = {name: await enter(link) for name, link in links.items()}
    rounds = {name: [] for name in lines}
    for _ in range(ROUNDS):
        for name, line in lines.items():
            rounds[name].append(times := [])
            for _ in range(KEYS):
                times.append(await line.echo_ms())
                await asyncio.sleep(0.005)
    medians = []
    for name, each in rounds.items():
        times = [time for one_round in each for time in one_round]
        medians.append(statistics.median(times))
        p99 = statistics.quantiles(times, n=100)[-1]
        print(f"echo, {name:19} p50 {medians[-1]:5.2f} ms  p99 {p99:5.2f} ms")
    pairs = zip(*rounds.values(), strict=True)
    ratios = [statistics.median(two) / statistics.median(one) for one, two in pairs]
    print(
        f"{medians[1] / medians[0]:.2f}x ({min(ratios):.2f} to {max(ratios):.2f} by round); "
        f"the target is at most {TARGET}x"
    )


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as database,
        Redis() as broker,
        Yard(Path(folder), database, broker) as yard,
    ):
        (one, two), home = yard.pair(), Server(Path(folder) / "hosts")

        def link(replica):
            flags = ["--no-local", "--link", "control"]
            host = yard.enter_context(Host(home, one.url, "sh", "-c", ECHOER, flags=flags))
            return host.link().replace(one.url, replica.url)

        links = {"through one replica": link(one), "across two": link(two)}
        published(two, 2)
        uvloop.run(echo(links))


if __name__ == "__main__":
    main()
