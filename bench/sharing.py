"""Echo over each path, a join while ICE hangs, and a full switchyard: `make bench-sharing`."""

import asyncio
import json
import socket
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import uvloop
from aiortc import RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from playwright.sync_api import sync_playwright
from websockets.asyncio.client import connect

from conductor import protocol
from conductor.host.uplink import Endpoint, Uplink
from conductor.transport import seal
from conductor.transport.keys import HostKey
from tests.support import chromium
from tests.support.hosting import HOST_TOKEN, Host
from tests.support.offline import interfaces_up
from tests.support.sealed import Seal, parts
from tests.support.server import Server

ADDRESS = "10.9.0.1"  # WebRTC does not use 127.0.0.1
ECHOER = "echo READY; exec cat >/dev/null"
ROUNDS, KEYS = 5, 200
HOSTS, VIEWERS, TYPING_S, KEYS_A_SECOND = 500, 200, 20, 5


class Line:
    """A viewer's connection, on whichever transport."""

    def __init__(self, send, receive):
        self.send, self.receive = send, receive

    async def until(self, kind):
        while (frame := await self.receive())[:1] != protocol.CONTROL or (
            message := json.loads(frame[1:])
        )["t"] != kind:
            pass
        return message

    async def greet(self, answer="ready", **hello):
        await self.send(protocol.control("hello", protocol=1, **hello))
        return await self.until(answer)

    async def echo_ms(self, key=b"x"):
        began = time.perf_counter()
        await self.send(protocol.INPUT + key)
        while (await self.receive())[:1] != protocol.OUTPUT:
            pass
        return 1000 * (time.perf_counter() - began)


async def plain(address, **options):
    connection = await connect(address, proxy=None, compression=None, **options)
    return Line(connection.send, connection.recv)


async def sealed(link, **options):
    address, host_id, _ = parts(link)
    carrier, keys = await plain(address, **options), Seal()
    await carrier.send(keys.opening)
    keys.agree(await carrier.receive(), host_id)

    async def receive():
        return keys.open(await carrier.receive())

    return Line(lambda frame: carrier.send(keys.seal(frame)), receive)


async def direct(link, peer, **hello):
    line, arrived, opened = await sealed(link), asyncio.Queue(), asyncio.Event()
    await line.greet("ice", dial=True, **hello)
    channel = peer.createDataChannel("frames")
    channel.on("message", arrived.put_nowait)
    channel.on("open", opened.set)
    await peer.setLocalDescription(await peer.createOffer())
    await line.send(protocol.control("offer", sdp=peer.localDescription.sdp))
    await peer.setRemoteDescription(
        RTCSessionDescription((await line.until("sdp"))["sdp"], "answer")
    )
    await opened.wait()

    async def send(frame):
        channel.send(frame)

    return Line(send, arrived.get)


async def echo(server, links):
    """Each path has a session of its own, and they take turns."""
    lines = {
        "server session": await plain(
            f"ws://127.0.0.1:{server.port}/ws/sessions/{server.sh(ECHOER)}"
        )
    }
    await lines["server session"].greet(token=server.token)
    peer = RTCPeerConnection(RTCConfiguration([]))
    for name, link in links.items():
        token = parts(link)[2]
        invitation = await (await sealed(link)).greet("invitation", token=token, path="/ws/join")
        hello = {"token": token, "path": f"/ws/sessions/{invitation['sessionId']}"}
        lines[name] = await (direct(link, peer, **hello) if name == "direct" else sealed(link))
        await lines[name].greet(**hello)
    samples = {name: [] for name in lines}
    for _ in range(ROUNDS):
        for name, line in lines.items():
            for _ in range(KEYS):
                samples[name].append(await line.echo_ms())
                await asyncio.sleep(0.005)
    await peer.close()
    base = statistics.median(samples["server session"])
    for name, times in samples.items():
        p50, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(f"echo, {name:15} p50 {p50:5.2f} ms  p99 {p99:5.2f} ms  {p50 / base:.1f}x")


def first_paint(link):
    """From Join to the session's text on the page, and to the direct path."""
    paints, directs = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium.on_path(), args=chromium.FLAGS
        )
        for _ in range(ROUNDS):
            page = browser.new_page()
            page.goto(link)
            page.get_by_label("Your name").fill("Guest")
            page.evaluate(_TIMING)
            page.keyboard.press("Enter")
            paints.append(page.evaluate("painted"))
            directs.append(page.evaluate("direct"))
            page.close()
    print(
        f"join to first paint {statistics.median(paints):.0f} ms, "
        f"to the direct path {statistics.median(directs):.0f} ms"
    )


_TIMING = """() => {
  let began;
  addEventListener("submit", () => { began = performance.now(); }, true);
  const when = (holds) => new Promise((resolve) => {
    const look = () => holds() ? resolve(performance.now() - began) : requestAnimationFrame(look);
    look();
  });
  window.painted = when(() => document.querySelector(".xterm-rows")?.textContent.includes("READY"));
  window.direct = when(() => document.querySelector("[data-path=direct]"));
}"""


class EchoingHost:
    """A real uplink and a real seal, with no session behind them."""

    def __init__(self, url):
        self.key = HostKey()
        self.uplink = Uplink(Endpoint(url, HOST_TOKEN), self.key, self)
        self.uplink.publish("0" * 8, {"name": "simulated"})
        self.link = f"{url}/join/{self.key.id}.{'0' * 8}"

    def on_terms(self, terms):
        pass

    def on_standing(self, key, message):
        pass

    async def serve(self, circuit, opening):
        channel = await seal.accept(circuit, self.key)
        while True:
            await channel.send(protocol.OUTPUT + (await channel.receive())[1:])


async def crowd(switchyard):
    hosts = [EchoingHost(switchyard.url) for _ in range(HOSTS + VIEWERS // 8)]
    tasks = [asyncio.create_task(host.uplink.run()) for host in hosts]
    while not all(host.uplink.published for host in hosts):
        await asyncio.sleep(0.1)
    lines = [
        await sealed(hosts[number // 8].link, local_addr=(f"127.0.1.{number + 1}", 0))
        for number in range(VIEWERS)
    ]
    times, process = [], psutil.Process(switchyard.process.pid)

    async def type_on(number, line):
        await asyncio.sleep(number / VIEWERS / KEYS_A_SECOND)
        for _ in range(TYPING_S * KEYS_A_SECOND):
            times.append(await line.echo_ms())
            await asyncio.sleep(1 / KEYS_A_SECOND)

    process.cpu_percent()
    await asyncio.gather(*(type_on(*each) for each in enumerate(lines)))
    status = switchyard.api.get("/api/switchyard/status").json()
    print(
        f"{status['hosts']} hosts, {status['viewers']} typing viewers: "
        f"RSS {process.memory_info().rss / 1e6:.0f} MB, {process.cpu_percent():.0f}% of a core, "
        f"echo p50 {statistics.median(times):.2f} ms, "
        f"p99 {statistics.quantiles(times, n=100)[-1]:.1f} ms"
    )
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def main():
    assert interfaces_up() == {"lo"}, "Run `make bench-sharing`, which cuts the network."
    for line in (
        "link add one up type veth peer name other",
        "link set other up",
        f"address add {ADDRESS}/24 dev one",
        "route add default via 10.9.0.2",  # Chromium gathers only where there is one
    ):
        subprocess.run(["ip", *line.split()], check=True)
    with ExitStack() as ending:
        folder = Path(ending.enter_context(tempfile.TemporaryDirectory()))
        server = ending.enter_context(Server(folder / "server")).start()
        config = {"hostTokens": [HOST_TOKEN], "maxSessions": 1000, "switchyard": {"enabled": True}}
        switchyard = ending.enter_context(Server(folder / "switchyard", config=config)).start()

        def link(*flags):
            words, flags = ("sh", "-c", ECHOER), ["--no-local", "--link", "control", *flags]
            return ending.enter_context(
                Host(server, switchyard.url, *words, flags=flags, direct=True)
            ).link()

        uvloop.run(echo(server, {"sealed relay": link(), "direct": link()}))
        silent = ending.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        silent.bind((ADDRESS, 3478))
        first_paint(link("--stun", f"stun:{ADDRESS}:3478"))
        uvloop.run(crowd(switchyard))


if __name__ == "__main__":
    main()
