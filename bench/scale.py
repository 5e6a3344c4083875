"""Whether cost grows faster than the load, from 10 to 100 sessions: `make bench-scale`.

Each session is a stub that streams, and ends a turn every few seconds, to two viewers. One tab
follows a page, and one client the event stream.
"""

import argparse
import asyncio
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from time import perf_counter as now

import httpx
import psutil
import uvloop
from websockets.asyncio.client import connect

from bench import tabs
from bench.adapters import Conductor
from bench.harness import Server
from bench.scenarios import keystrokes, start_echoing

VIEWERS = 2
CREW_MEMBERS = 8
PAGES = ("yard", "session", "events", "run")
SETTLE_S = 3

# Works for 4 to 12 s, printing five lines a second, and rests for 2.
WORKER = r"""
import os, random, sys, time
rng = random.Random(sys.argv[1])
while True:
    os.write(1, b"\x1b]7501;state=working\a")
    for line in range(rng.randint(20, 60)):
        os.write(1, b"\x1b[32m%d\x1b[m reading the project, and thinking about it\r\n" % line)
        time.sleep(0.2)
    os.write(1, b"\x1b]7501;state=done\a")
    time.sleep(2)
"""
STUB = {"id": "stub", "command": [sys.executable, "-S", "-c", WORKER], "allowArgs": True}


async def watch(viewer: Conductor) -> None:
    while True:
        await viewer.consumed(len(await viewer.recv()))


async def view_of(page: str, session: str, api: httpx.AsyncClient, cwd: Path) -> dict[str, str]:
    """For a run's page this launches a crew of stubs, which come on top of the sessions."""
    if page != "run":
        return {"page": page, "session": session if page == "session" else ""}
    names = [f"member-{number}" for number in range(CREW_MEMBERS)]
    members = [{"name": name, "agentId": "stub", "args": [name]} for name in names]
    plan = {"name": "bench", "cwd": str(cwd), "isolation": "shared", "members": members}
    crew = (await api.post("/api/crews", json=plan)).raise_for_status().json()
    run = (await api.post(f"/api/crews/{crew['id']}/launch")).raise_for_status().json()
    return {"page": page, "run": run["id"]}


async def follow_page(port: int, view: dict[str, str], received: Counter) -> None:
    async with connect(f"ws://127.0.0.1:{port}/ws/page", max_size=None, proxy=None) as tab:
        for frame in tabs.greeting(Conductor.TOKEN, view):
            await tab.send(frame)
        async for frame in tab:
            received["tab"] += len(frame)


async def follow_events(api: httpx.AsyncClient, received: Counter) -> None:
    async with api.stream("GET", "/api/events") as stream:
        async for line in stream.aiter_lines():
            received["events"] += line.startswith("data:")


def cpu_s(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


async def milliseconds(request: Callable[[], Awaitable[httpx.Response]], times: int) -> float:
    samples = []
    for _ in range(times):
        start = now()
        (await request()).raise_for_status()
        samples.append(now() - start)
    return 1000 * statistics.median(samples)


async def at_work(server: Server, received: Counter, seconds: float) -> dict[str, float]:
    await asyncio.sleep(SETTLE_S)
    keepers = server.keepers()
    received.clear()
    before = cpu_s([server.process]), cpu_s(keepers)
    await asyncio.sleep(seconds)
    return {
        "events a second": received["events"] / seconds,
        "server CPU, % of a core": 100 * (cpu_s([server.process]) - before[0]) / seconds,
        "keepers' CPU, % of a core": 100 * (cpu_s(keepers) - before[1]) / seconds,
        "sent to the tab, kB/s": received["tab"] / 1000 / seconds,
        "server RSS, MB": server.process.memory_info().rss / 1e6,
        "keepers' PSS, MB": sum(keeper.memory_full_info().pss for keeper in keepers) / 1e6,
        "server descriptors": server.process.num_fds(),
    }


async def requests_ms(api: httpx.AsyncClient, when: str) -> dict[str, float]:
    return {
        f"GET {path} {when}, ms": await milliseconds(partial(api.get, path), 30)
        for path in ("/api/sessions", "/yard")
    }


async def at_rest(api: httpx.AsyncClient) -> dict[str, float]:
    """With the stubs paused, so that a request's time is its cost, and no wait for a core."""
    listed = (await api.get("/api/sessions")).json()["sessions"]
    stubs = [psutil.Process(session["pid"]) for session in listed]
    for stub in stubs:
        stub.suspend()
    await asyncio.sleep(SETTLE_S)
    figures, launches = await requests_ms(api, "at rest"), []
    for _ in range(7):
        start = now()
        launched = await api.post("/api/sessions", json={"agentId": "stub", "args": ["one more"]})
        launches.append(now() - start)
        for _ in ("stop", "remove"):
            (await api.delete(f"/api/sessions/{launched.json()['id']}")).raise_for_status()
    for stub in stubs:
        stub.resume()
    return figures | {"one more launch at rest, ms": 1000 * statistics.median(launches)}


async def restart_ms(server: Server, api: httpx.AsyncClient, sessions: list[str]) -> float:
    server.process.kill()
    server.process.wait()
    start = now()
    await server.start()
    for session in sessions:
        (await api.get(f"/api/sessions/{session}/screen")).raise_for_status()
    return 1000 * (now() - start)


async def measure(server: Server, count: int, seconds: float, page: str) -> dict[str, float]:
    await server.start()
    address, headers = (
        f"http://127.0.0.1:{server.port}",
        {"Authorization": f"Bearer {Conductor.TOKEN}"},
    )
    async with httpx.AsyncClient(
        base_url=address, headers=headers, timeout=60, trust_env=False
    ) as api:
        (await api.post("/api/catalog", json=STUB | {"probe": False})).raise_for_status()
        received, sessions, viewers = Counter(), [], []
        readers = [asyncio.create_task(follow_events(api, received))]
        start = now()
        for seed in range(count):
            launched = await api.post(
                "/api/sessions", json={"agentId": "stub", "args": [str(seed)]}
            )
            sessions.append(launched.raise_for_status().json()["id"])
            if not seed:
                view = await view_of(page, sessions[0], api, server.home)
                readers.append(asyncio.create_task(follow_page(server.port, view, received)))
            viewers = [await server.open(Conductor(sessions[-1])) for _ in range(VIEWERS)]
            readers += [asyncio.create_task(watch(viewer)) for viewer in viewers]
        figures = {"launching and joining all, ms": 1000 * (now() - start)}
        figures |= await at_work(server, received, seconds)
        figures |= await requests_ms(api, "at work")
        await start_echoing(typist := await server.terminal())
        figures["echo p50, ms"], figures["echo p99, ms"] = await keystrokes(typist, count=1000)
        figures |= await at_rest(api)
        for reader in readers:
            if not reader.cancel():
                raise RuntimeError("a reader stopped early") from reader.exception()
        figures["restart to every screen, ms"] = await restart_ms(server, api, sessions)
    return figures


async def on_a_fresh_server(count: int, seconds: float, page: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as home:
        server = Server(Conductor, Path(home))
        try:
            return await measure(server, count, seconds, page)
        finally:
            server.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=int, nargs="+", default=[10, 30, 100])
    parser.add_argument("--seconds", type=float, default=20, help="over which rates are taken")
    parser.add_argument("--page", choices=PAGES, default="yard")
    parser.add_argument("--rounds", type=int, default=3, help="of which the medians are shown")
    args = parser.parse_args()
    rounds = [
        [uvloop.run(on_a_fresh_server(count, args.seconds, args.page)) for count in args.sessions]
        for _ in range(args.rounds)
    ]
    columns = [
        {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        for runs in zip(*rounds, strict=True)
    ]
    load = args.sessions[-1] / args.sessions[0]
    print(f"{'sessions':32}{''.join(f'{count:10}' for count in args.sessions)}{load:9.1f}x")
    for name in columns[0]:
        values = [column[name] for column in columns]
        growth = values[-1] / values[0] if values[0] else float("nan")
        print(f"{name:32}{''.join(f'{value:10.1f}' for value in values)}{growth:9.1f}x")


if __name__ == "__main__":
    main()
