"""The measurements. Each takes a fresh server and returns its figures by name."""

import asyncio
import multiprocessing
import shlex
import statistics
from pathlib import Path
from time import perf_counter as now

import uvloop

from bench.adapters import Adapter, Conductor
from bench.harness import Server, read_until

SLOW_RATE = 1_000_000  # bytes per second that the slow viewer takes
SLOW_FLOOD_S = 3  # how long `yes` runs before Ctrl-C
SLOW_GIVE_UP_S = 12
AUDIENCE = 50
IDLE_SESSIONS = 30
IDLE_S = 20


async def start_echoing(terminal: Adapter) -> None:
    await terminal.send(b"stty raw -echo; echo G''O; cat\n")
    await read_until(terminal, b"GO")


async def keystrokes(*viewers: Adapter, count: int = 300) -> tuple[float, float]:
    """p50 and p99 in ms until every viewer has a key that the first one typed, 5 ms apart."""
    samples = []
    for _ in range(20 + count):
        await asyncio.sleep(0.005)
        start = now()
        await viewers[0].send(b"x")
        for viewer in viewers:
            await read_until(viewer, b"x")
        samples.append((now() - start) * 1e3)
    cuts = statistics.quantiles(samples[20:], n=100)
    return cuts[49], cuts[98]


async def echo(server: Server, corpus: Path) -> dict:
    await start_echoing(terminal := await server.terminal())
    p50, p99 = await keystrokes(terminal)
    return {"echo_p50_ms": p50, "echo_p99_ms": p99, "rss_mb": server.usage()[1]}


async def bulk(server: Server, corpus: Path) -> dict:
    terminal = await server.terminal()
    cpu, start = server.usage()[0], now()
    await terminal.send(f"cat {shlex.quote(str(corpus))}; echo FIN''ISHED\n".encode())
    size, messages = await read_until(terminal, b"FINISHED")
    elapsed, sent = now() - start, (await asyncio.to_thread(corpus.stat)).st_size
    return {
        "bulk_mb_s": sent / 1e6 / elapsed,
        "bulk_cpu_s": server.usage()[0] - cpu,
        "bulk_msg_kb": size / messages / 1e3,
        "bulk_delivered": size / sent,  # a little over 1, since each LF becomes CR LF
        "bulk_skips": terminal.skips,
    }


async def interrupt(server: Server, corpus: Path) -> dict:
    """Seconds from Ctrl-C until a slow viewer sees the prompt; inf if it gave up."""
    terminal = await server.terminal(slow=True)
    await terminal.send(b"PS1='QUI''ET> '\n")
    await read_until(terminal, b"QUIET>")
    await terminal.send(b"yes\n")
    start = due = now()
    pressed, tail, rss = None, b"", 0.0
    while not (pressed and b"QUIET>" in tail):
        if pressed and now() - pressed > SLOW_GIVE_UP_S:
            return {"ctrl_c_s": float("inf"), "slow_rss_mb": rss}
        if not pressed and now() - start > SLOW_FLOOD_S:
            rss = server.usage()[1]
            await terminal.send(b"\x03")
            pressed = now()
        data = await terminal.recv()
        tail = tail[-8:] + data
        due = max(due, now() - 0.005) + len(data) / SLOW_RATE
        if due - now() > 0.001:
            await asyncio.sleep(due - now())
        await terminal.consumed(len(data))
    return {"ctrl_c_s": now() - pressed, "slow_rss_mb": rss}


def flood(adapter: type[Adapter], port: int, corpus: Path, started, done) -> None:
    """Runs in its own process, so that draining does not delay the typing client."""

    async def drain():
        terminal = adapter()
        await terminal.open(port)
        await terminal.consumed(len(await terminal.recv()))
        await terminal.send(f"while cat {shlex.quote(str(corpus))}; do :; done\n".encode())
        started.set()
        deadline = now() + 60
        while not done.value and now() < deadline:
            await terminal.consumed(len(await terminal.recv()))
        await terminal.send(b"\x03")
        terminal.close()

    uvloop.run(drain())


async def neighbour(server: Server, corpus: Path) -> dict:
    """Echo in one terminal while another prints the corpus in a loop."""
    await start_echoing(terminal := await server.terminal())
    context = multiprocessing.get_context("spawn")
    started, done = context.Event(), context.RawValue("b", 0)
    child = context.Process(target=flood, args=(server.adapter, server.port, corpus, started, done))
    child.start()
    try:
        if not await asyncio.to_thread(started.wait, 10):
            raise RuntimeError("the flood did not start")
        p50, p99 = await keystrokes(terminal)
    finally:
        done.value = 1
        child.join(2)
        child.kill()
    return {"flood_p50_ms": p50, "flood_p99_ms": p99}


async def audience(server: Server, corpus: Path) -> dict:
    """Echo to one viewer, and then to the last of many on the same session."""
    await start_echoing(typist := await server.terminal())
    alone, _ = await keystrokes(typist)
    await typist.send(b"\x1b[2J")  # so that no snapshot holds an x
    watchers = [await server.open(Conductor(typist.session)) for _ in range(AUDIENCE - 1)]
    await typist.send(b"!")
    for viewer in (typist, *watchers):
        await read_until(viewer, b"!")
    p50, p99 = await keystrokes(typist, *watchers)
    return {"last_of_50_p50_ms": p50, "last_of_50_p99_ms": p99, "last_of_50_ratio": p50 / alone}


async def keeper(server: Server, corpus: Path) -> dict:
    """PSS of the only keeper, which shares its libraries with no other."""

    async def settled_mb() -> float:
        await asyncio.sleep(2)
        return server.keepers()[0].memory_full_info().pss / 1e6

    terminal = await server.terminal()
    await terminal.send(f"cat {shlex.quote(str(corpus))}; echo FIN''ISHED\n".encode())
    await read_until(terminal, b"FINISHED")
    busy = server.keepers()[0].memory_full_info().pss / 1e6
    full = await settled_mb()
    for _ in range(5):
        await read_until(await server.open(Conductor(terminal.session)), b"FINISHED")
    return {"keeper_busy_mb": busy, "keeper_full_mb": full, "keeper_viewed_mb": await settled_mb()}


async def idle(server: Server, corpus: Path) -> dict:
    """The share of a core that the server and its keepers take, with a viewer on each session."""
    for _ in range(IDLE_SESSIONS):
        await server.terminal()
    await asyncio.sleep(2)
    cpu, start = server.usage()[0], now()
    await asyncio.sleep(IDLE_S)
    percent = (server.usage()[0] - cpu) / (now() - start) * 100
    pss = statistics.mean(keeper.memory_full_info().pss for keeper in server.keepers())
    return {"idle_cpu_percent": percent, "idle_keeper_mb": pss / 1e6}


SCENARIOS = {f.__name__: f for f in (echo, bulk, interrupt, neighbour, audience, keeper, idle)}
CONDUCTOR_ONLY = {"audience", "keeper", "idle"}
