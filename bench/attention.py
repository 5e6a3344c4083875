"""What a hook costs an agent, and how soon a dialog is known: `python -m bench.attention`."""

import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from bench.adapters import Conductor
from bench.harness import Server

RUNS = 60
CONDUCTOR = str(Path(sys.executable).with_name("conductor"))
HOOK = {"hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a"}}

# Draws Claude Code's permission dialog every second or so. Its command is the time of drawing.
ASKER = r"""
import os, random, sys, time
signal = lambda state: f"\x1b]7501;state={state}\a" * (sys.argv[1] == "signalled")
while True:
    os.write(1, f"{signal('working')}\x1b[H\x1b[2J{'─' * 80}\r\n❯ ".encode())
    time.sleep(0.6 + random.random() / 4)
    rows = ["─" * 80, " Bash command", "╌" * 80, f" {time.time()}", "╌" * 80]
    rows += [" Do you want to proceed?", " ❯ 1. Yes", "   2. No", "", " Esc to cancel"]
    os.write(1, (signal("blocked") + "\x1b[H\x1b[2J" + "\r\n".join(rows)).encode())
    time.sleep(0.4)
"""


def show(name: str, seconds: list[float], remark: str = "") -> None:
    p50, p90 = (1000 * statistics.quantiles(seconds, n=10)[n] for n in (4, 8))
    print(f"  {name:28}p50 {p50:6.1f} ms   p90 {p90:6.1f} ms   {remark}")


def launch(api: httpx.Client, *args: str) -> dict:
    body = {"agentId": "stub", "args": args}
    return api.post("/api/sessions", json=body).raise_for_status().json()


def measure_notify(api: httpx.Client) -> None:
    env = psutil.Process(launch(api, "input()")["pid"]).environ()
    commands = {
        "python -c pass": [sys.executable, "-c", "pass"],
        "notify --state": [CONDUCTOR, "notify", "--state", "working"],
        "notify --hook claude": [CONDUCTOR, "notify", "--hook", "claude"],
    }
    times = {name: [] for name in commands}
    for _ in range(RUNS):
        for name, command in commands.items():
            start = time.perf_counter()
            subprocess.run(command, input=json.dumps(HOOK).encode(), env=env, check=True)
            times[name].append(time.perf_counter() - start)
    bare = statistics.median(times["python -c pass"])
    for name, seconds in times.items():
        show(name, seconds, f"{statistics.median(seconds) / bare:.2f}x")


def measure_dialog(api: httpx.Client, mode: str) -> None:
    delays = []
    with api.stream("GET", "/api/events") as stream:
        session = launch(api, ASKER, mode)["id"]
        for line in stream.iter_lines():
            if '"needs_input"' in line:
                drawn = json.loads(line.removeprefix("data: "))["entry"]["message"].split()[-1]
                delays.append(time.time() - float(drawn))
            if len(delays) == RUNS:
                break
    api.delete(f"/api/sessions/{session}")
    show(f"dialog, {mode}", delays)


def main() -> None:
    stub = {"id": "stub", "command": [sys.executable, "-c"], "allowArgs": True}
    stub |= {"adapter": "claude", "signal": "bell", "probe": False}  # its screens, not its flags
    with tempfile.TemporaryDirectory() as home:
        server = Server(Conductor, Path(home))
        try:
            asyncio.run(server.start())
            address, token = f"http://127.0.0.1:{server.port}", f"Bearer {Conductor.TOKEN}"
            with httpx.Client(
                base_url=address, headers={"Authorization": token}, trust_env=False
            ) as api:
                api.post("/api/catalog", json=stub).raise_for_status()
                measure_notify(api)
                measure_dialog(api, "signalled")
                measure_dialog(api, "only drawn")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
