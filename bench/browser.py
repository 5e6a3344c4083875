"""What the workbench costs a browser: `make bench-browser`."""

import argparse
import os
import random
import signal
import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from tests.support import chromium
from tests.support.server import Server

TILES, STREAMING = 24, 12
KEY_GAP_S = (0.06, 0.2)  # a quick typist's
NOT_COUNTED = (".woff2", "/monaco/", "/editor/")

ECHOER = "echo READY; exec cat >/dev/null"
# Between two SIGUSR1 it scrolls coloured lines, in 25 writes a second.
STREAMER = r"""
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    print("READY")
    words = "the quick brown fox jumps over the lazy dog " * 2
    number = 0
    while signal.sigwait([signal.SIGUSR1]):
        while not signal.sigtimedwait([signal.SIGUSR1], 0.04):
            number += 1
            line = f"\x1b[32m{{number:6}}\x1b[m {{words}}\x1b[1;34msrc/file.py:{{number}}\x1b[m\n"
            os.write(1, line.encode() * {lines})
"""

# From when the browser had a key: until its echo was parsed, and until that frame was painted.
_TIME_KEYS = """(pane) => {
  const rows = pane.querySelector(".xterm-rows");
  const count = () => rows.textContent.split("x").length - 1;
  const [pressed, echoed] = [[], []];
  window.latencies = [];
  addEventListener("keydown", ({timeStamp}) => pressed.push(timeStamp), true);
  pane.terminal.onWriteParsed(() => {
    while (echoed.length < pane.terminal.buffer.active.cursorX) echoed.push(performance.now());
  });
  new MutationObserver(() => {
    const {port1, port2} = new MessageChannel();
    port1.onmessage = ({data: shown}) => {
      for (let key = latencies.length; key < shown; key++)
        latencies.push([echoed[key] - pressed[key], performance.now() - pressed[key]]);
    };
    port2.postMessage(count());
  }).observe(rows, {childList: true, subtree: true});
}"""
_COUNT_DRAWINGS = """(panes) => {
  window.drawings = panes.map(() => 0);
  for (const [index, pane] of panes.entries()) {
    window.observers?.[index]?.disconnect();
    (window.observers ??= [])[index] = new MutationObserver(() => drawings[index]++);
    observers[index].observe(pane.querySelector(".xterm-rows"), {childList: true, subtree: true});
  }
}"""
_TRANSFERRED = """performance.getEntries()
  .filter(({transferSize}) => transferSize).map(({name, transferSize}) => [name, transferSize])"""
_ALL_PAINTED = """(count) => [...document.querySelectorAll("[tile][data-state=live] .xterm-rows")]
  .filter((rows) => /READY|fox/.test(rows.textContent)).length === count"""


class Bench:
    def __init__(self, server: Server, browser: Browser, lines: int):
        self.server = server
        self.page = self._signed_in(browser)
        self.page.set_default_timeout(120_000)
        self.cdp = self.page.context.new_cdp_session(self.page)
        self.cdp.send("Performance.enable")
        source = STREAMER.format(lines=lines)
        self.streamers = [server.python(source) for _ in range(STREAMING)]
        self.typed, *_ = [server.sh(ECHOER) for _ in range(TILES - STREAMING)]

    def _signed_in(self, browser: Browser) -> Page:
        url = self.server.url
        answer = self.server.request(None, "POST", "/sign-in", data={"token": self.server.token})
        key = {"name": "conductor.key", "value": answer.json()["key"]}
        context = browser.new_context(
            viewport={"width": 1440, "height": 900},
            storage_state={"origins": [{"origin": url, "localStorage": [key]}]},
        )
        context.add_cookies(
            [{"name": name, "value": value, "url": url} for name, value in answer.cookies.items()]
        )
        return context.new_page()

    def first_load(self) -> None:
        self.page.goto(f"{self.server.url}/yard")
        self.page.wait_for_function(_ALL_PAINTED, arg=TILES)
        sizes = self.page.evaluate(_TRANSFERRED)
        counted = [size for url, size in sizes if not any(part in url for part in NOT_COUNTED)]
        print(
            f"first load of a Yard of {TILES}: {sum(counted) / 1000:.0f} kB in {len(counted)} "
            f"requests, of which {counted[0] / 1000:.0f} kB are the page"
        )

    def trips(self, count: int) -> None:
        scripts, sockets, returns = [], set(), []
        self.page.on("request", lambda r: r.resource_type == "script" and scripts.append(r.url))

        def on_socket(socket):
            sockets.add(socket)
            socket.on("close", sockets.discard)

        self.page.on("websocket", on_socket)
        for trip in range(1, count + 1):
            away = f"/sessions/{self.typed}" if trip % 2 else "/events"
            self._follow(away)
            self.page.locator(".tile").first.wait_for(state="detached")
            began = time.perf_counter()
            self._follow("/yard")
            self.page.wait_for_function(_ALL_PAINTED, arg=TILES)
            returns.append(time.perf_counter() - began)
            if trip in (2, count):
                time.sleep(3)  # timers of the last page's terminals hold on to it for a moment
                terminals = self._terminals_in_memory()
                metrics = self._metrics()
                print(
                    f"after trip {trip}: {TILES} tiles painted, {len(sockets)} sockets, "
                    f"{terminals} terminals in memory, {metrics['Nodes']:.0f} nodes, "
                    f"{metrics['JSEventListeners']:.0f} listeners"
                )
        print(f"back to a painted Yard in {1000 * statistics.median(returns):.0f} ms")
        print(f"scripts fetched on {count} trips: {len(scripts)}", *scripts)

    def keys(self, rounds: int, count: int) -> None:
        lone, crowded, rates = [], [], []
        for _ in range(rounds):
            self._follow(f"/sessions/{self.typed}")
            lone.append(self._type(count, "session-terminal:not([tile])"))
            self._follow("/yard")
            self.page.wait_for_function(_ALL_PAINTED, arg=TILES)
            self._count_drawings()
            self._start_or_stop_streams()
            began = time.perf_counter()
            crowded.append(self._type(count, f"#terminal-{self.typed}[tile]"))
            rates.append(min(self.page.evaluate("drawings")) / (time.perf_counter() - began))
            self._start_or_stop_streams()
        for name, times in (("a lone terminal", lone), (f"beside {STREAMING} streams", crowded)):
            keys = [key for each in times for key in each]
            deciles = statistics.quantiles([painted for _, painted in keys], n=10)
            drawing = statistics.median(painted - echoed for echoed, painted in keys)
            print(
                f"key to paint, {name}: p50 {deciles[4]:.1f} ms, p90 {deciles[8]:.1f} ms; "
                f"from the echo to the paint, p50 {drawing:.1f} ms"
            )
        before, after = (
            [statistics.median(painted for _, painted in each) for each in times]
            for times in (lone, crowded)
        )
        ratios = [b / a for a, b in zip(before, after, strict=True)]
        print(
            f"ratio by round: {statistics.median(ratios):.2f} ({min(ratios):.2f} to "
            f"{max(ratios):.2f}); the slowest tile drew {statistics.median(rates):.1f}/s"
        )

    def hidden(self) -> None:
        self._start_or_stop_streams()
        styles = {"shown": "", "display: none": "display: none", "scrolled out": "translate: 200vw"}
        for name, style in styles.items():
            self.page.locator("#main").evaluate("(main, style) => { main.style = style }", style)
            time.sleep(0.5)
            self._count_drawings()
            before = self._metrics()["ThreadTime"]
            time.sleep(2)
            busy = (self._metrics()["ThreadTime"] - before) / 2
            rate = statistics.mean(self.page.evaluate("drawings")) / 2
            print(f"streaming tiles, {name}: {rate:.1f} drawings a second each, {busy:.0%} busy")
        self._start_or_stop_streams()

    def _follow(self, path: str) -> None:
        self.page.locator(f"a[href='{path}']").first.dispatch_event("click")
        self.page.wait_for_url(f"**{path}")

    def _type(self, count: int, selector: str) -> list[list[float]]:
        pane = self.page.locator(f"{selector}[data-state=live]")
        pane.locator(".xterm-helper-textarea").focus()
        time.sleep(1)  # for the page to settle
        pane.evaluate(_TIME_KEYS)
        for _ in range(count):
            self.page.keyboard.press("x")
            time.sleep(random.uniform(*KEY_GAP_S))
        self.page.wait_for_function("count => latencies.length === count", arg=count)
        self.page.keyboard.press("Control+U")
        return self.page.evaluate("latencies")

    def _start_or_stop_streams(self) -> None:
        for session in self.streamers:
            os.kill(self.server.session(session)["pid"], signal.SIGUSR1)

    def _count_drawings(self) -> None:
        streaming = ", ".join(f"#terminal-{session}" for session in self.streamers)
        self.page.locator(streaming).evaluate_all(_COUNT_DRAWINGS)

    def _metrics(self) -> dict[str, float]:
        return {m["name"]: m["value"] for m in self.cdp.send("Performance.getMetrics")["metrics"]}

    def _terminals_in_memory(self) -> int:
        """Instances of xterm.js's Terminal that a garbage collection leaves."""
        group = {"objectGroup": "count"}
        expression = "Object.getPrototypeOf(document.querySelector('session-terminal').terminal)"
        prototype = self.cdp.send("Runtime.evaluate", {"expression": expression, **group})
        query = {"prototypeObjectId": prototype["result"]["objectId"], **group}
        found = self.cdp.send("Runtime.queryObjects", query)["objects"]["description"]
        self.cdp.send("Runtime.releaseObjectGroup", group)
        return int(found.removeprefix("Array(").removesuffix(")"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keys", type=int, default=30, help="in each round; at most one row")
    parser.add_argument("--lines", type=int, default=2, help="in each of a stream's writes")
    parser.add_argument("--trips", type=int, default=10, help="away from the Yard and back")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder)) as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(
            executable_path=chromium.on_path(), args=chromium.FLAGS
        )
        bench = Bench(server.start(), browser, options.lines)
        bench.first_load()
        if options.trips:
            bench.trips(options.trips)
        bench.keys(options.rounds, options.keys)
        bench.hidden()


if __name__ == "__main__":
    main()
