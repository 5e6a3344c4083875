"""A real Chromium and a real host on two machines, and each path between them."""

import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from e2e.workbench import DESKTOP, Terminal, Workbench, join
from tests.support import chromium
from tests.support.crews import member
from tests.support.hosting import HOST_TOKEN
from tests.support.network import Network
from tests.support.server import CONDUCTOR, Server
from tests.support.waiting import eventually

pytestmark = [pytest.mark.real, pytest.mark.timeout(240)]

PUBLIC = "http://10.9.0.1:8080"
TYPIST = ("dash", "-c", "stty -icanon; echo READY; exec cat > typed.txt")
TURN = {"turn": {"urls": ["turn:10.9.0.1:3478"], "secret": "shared-with-coturn"}}


@pytest.fixture
def network():
    with Network() as network:
        yield network


@pytest.fixture
def guest(network, browser_type, tmp_path):
    """A browser at the guest's home. It takes the public server's address for an HTTPS one."""
    whole = chromium.on_path(chromium.NAMES)
    assert whole, "Install Chromium: its headless shell cannot take an HTTP origin as secure."
    program = network.guest.wrap(whole, tmp_path / "chromium")
    flags = [flag.replace("EXCLUDE localhost", "EXCLUDE 10.9.*") for flag in chromium.FLAGS]
    flags.append(f"--unsafely-treat-insecure-origin-as-secure={PUBLIC}")
    browser = browser_type.launch(executable_path=program, args=flags)
    faults, context = [], browser.new_context(viewport=DESKTOP)
    context.on("weberror", lambda fault: faults.append(fault.error.stack))
    yield context
    browser.close()
    assert faults == []


@pytest.fixture
def serve(network, tmp_path):
    """Starts a server on port 8080 of a machine. Only its socket can be reached from here."""

    def serve(machine, **config):
        (folder := tmp_path / str(machine.pid)).mkdir()
        command = machine.wrap(CONDUCTOR, folder / "conductor")
        server = Server(folder, config={"hostTokens": [HOST_TOKEN]} | config, command=command)
        return network.enter_context(server).start("--listen", ":8080")

    return serve


@pytest.fixture
def host_at(network, new_server, hosts):
    def host_at(*flags):
        near, flags = new_server(), ["--insecure", "--link", "control", *flags]
        host = hosts(near, PUBLIC, *TYPIST, flags=flags, direct=True, prefix=network.host.prefix)
        host.typed = near.project / "typed.txt"
        return host

    return host_at


def is_on(terminal, path):
    expect(terminal.element).to_have_attribute("data-path", path)


class Typist:
    """Types numbers, and knows what must have arrived."""

    def __init__(self, terminal, file):
        self.terminal, self.file, self.sent = terminal.shows("READY"), file, ""

    def type(self, count=20):
        words = "".join(f"{len(self.sent)}-{number} " for number in range(count))
        self.terminal.page.keyboard.type(words)
        self.sent += words

    def types_until(self, path):
        eventually(
            lambda: self.type(2) or self.terminal.element.get_attribute("data-path") == path, path
        )
        self.type()
        eventually(lambda: len(self.file.read_text()) >= len(self.sent), "every key")
        assert self.file.read_text() == self.sent


def test_a_guest_moves_between_the_relay_and_the_direct_path_and_loses_no_key(
    network, serve, host_at, guest
):
    switchyard = serve(network.internet, switchyard={"enabled": True}, relayTimeoutMs=3000)
    host = host_at("--ice-udp-port", "7877-7880")
    network.internet.drop("meta l4proto udp")
    terminal = join(guest, host.link())
    typist = Typist(terminal, host.typed)
    typist.types_until("relay")
    expect(terminal.element).to_contain_text("Sealed relay · ")

    network.internet.drop_nothing()
    typist.types_until("direct")
    assert ":787" in network.host.run("ss -uln")
    eventually(lambda: switchyard.over_socket("GET", "/api/switchyard/status")[1]["viewers"] == 0)
    switchyard.kill()
    typist.types_until("direct")

    switchyard.start("--listen", ":8080")
    network.internet.drop("meta l4proto udp")
    typist.types_until("relay")
    switchyard.kill()
    typist.type()
    switchyard.start("--listen", ":8080")
    terminal.state("live")
    typist.types_until("relay")


def test_with_no_route_between_the_homes_coturn_carries_it(
    network, serve, host_at, guest, tmp_path
):
    network.internet.drop("ip saddr { 10.9.1.2, 10.9.2.2 } ip daddr { 10.9.1.2, 10.9.2.2 }")
    files = shlex.join(
        f"--{name}={tmp_path}/coturn.{name}" for name in ("pidfile", "db", "log-file")
    )
    network.internet.start(
        f"turnserver -n --no-cli --no-tls --no-dtls -L 10.9.0.1 -E 10.9.0.1 --realm=test {files} "
        f"--use-auth-secret --static-auth-secret={TURN['turn']['secret']}"
    )
    eventually(lambda: ":3478" in network.internet.run("ss -uln"), "coturn")
    serve(network.internet, switchyard={"enabled": True, "relay": False}, **TURN)
    host = host_at()
    Typist(join(guest, host.link()), host.typed).types_until("turn")


def test_a_workbench_reaches_its_hosted_session_directly_and_still_revokes(
    network, serve, host_at, guest
):
    server = serve(network.internet)
    host = host_at()
    terminal = join(guest, link := host.link())
    Typist(terminal, host.typed).types_until("direct")
    owner = Workbench(guest.new_page(), server, PUBLIC).sign_in()
    is_on(owner.open(host.session).shows("READY"), "direct")
    link_id = Path(link.partition("#")[0]).name
    owner.press("Share")
    owner.dialog.locator(f"#other-link-{link_id}").get_by_role("button", name="Revoke").click()
    expect(terminal.page.get_by_role("alert")).to_contain_text("revoked")


@pytest.mark.parametrize("kind", ["server", pytest.param("hosted", marks=pytest.mark.full)])
def test_a_paste_invite_needs_no_server_between(network, serve, host_at, guest, kind):
    serve(network.guest)
    network.guest.drop("iifname eth0 meta l4proto tcp")
    home = serve(network.host if kind == "server" else network.internet)
    if kind == "server":
        body, typed = {"agentId": "sh", "args": [TYPIST[-1]]}, home.project / "typed.txt"
        session = home.over_socket("POST", "/api/sessions", body)[1]["id"]
    else:
        session, typed = (host := host_at()).session, host.typed
    visitor = Workbench(guest.new_page(), home, "http://127.0.0.1:8080").go("/paste")
    page = visitor.page
    visitor.press("Make an invite")
    invite = page.get_by_label("Send them this")
    expect(invite).to_be_visible()
    body = {"offer": invite.input_value(), "role": "control"}
    answer = home.over_socket("POST", f"/api/sessions/{session}/paste", body)[1]["answer"]

    page.get_by_label("Your name").fill("Guest")
    for wrong, complaint in [
        (answer[:-30], "damaged"),
        (invite.input_value(), "That is an invite"),
    ]:
        page.get_by_label("Paste their answer").fill(wrong)
        visitor.press("Join")
        expect(page.get_by_role("alert")).to_contain_text(complaint)
    page.get_by_label("Paste their answer").fill(answer)
    visitor.press("Join")
    Typist(Terminal(page.locator("session-terminal")), typed).types_until("direct")

    link = home.over_socket("GET", f"/api/sessions/{session}/links")[1]["links"][-1]
    assert (link["label"], link["token"]) == ("paste invite", None)
    more = [home.over_socket("POST", f"/api/sessions/{session}/paste", body)[0] for _ in range(16)]
    assert more == [200] * 15 + [429]
    home.over_socket("DELETE", f"/api/sessions/{session}")
    expect(visitor.terminal.element).to_contain_text("The session has ended")


@pytest.mark.full
def test_a_forwarded_address_is_advertised(network, serve, host_at, guest):
    serve(network.internet, switchyard={"enabled": True})
    network.internet.run(
        "nft 'table ip forwarder { chain c { type nat hook prerouting priority -100; "
        "ip daddr 10.9.0.1 udp dport 7877 dnat to 10.9.1.2; }; chain d { type filter hook forward "
        "priority 0; meta l4proto udp ct status & dnat == 0 drop; }; }'"
    )
    host = host_at("--ice-udp-port", "7877", "--ice-public-ip", "10.9.0.1")
    Typist(join(guest, host.link()), host.typed).types_until("direct")


@pytest.mark.full
def test_with_no_relay_and_no_path_a_guest_is_told_so(network, serve, host_at, guest):
    network.internet.drop("meta l4proto udp")
    serve(network.internet, switchyard={"enabled": True, "relay": False}, relayTimeoutMs=2000)
    page = guest.new_page()
    page.goto(host_at().link())
    page.get_by_label("Your name").fill("Guest")
    page.get_by_role("button", name="Join").click()
    expect(page.get_by_role("alert")).to_contain_text("this switchyard relays nothing")


@pytest.mark.full
def test_a_host_whose_network_goes_silent_works_on_and_comes_back(network, serve, host_at, guest):
    switchyard = serve(network.internet, switchyard={"enabled": True})
    host = host_at("--relay-only")
    typist = Typist(terminal := join(guest, host.link()), host.typed)
    network.internet.drop("ip saddr 10.9.1.2")
    host.type("local ")
    typist.sent = "local "
    eventually(lambda: host.typed.read_text() == "local ")
    expect(terminal.element).to_have_attribute("data-state", "away", timeout=60_000)
    network.internet.drop_nothing()
    expect(terminal.element).to_have_attribute("data-state", "live", timeout=60_000)
    typist.types_until("relay")
    assert switchyard.over_socket("GET", "/api/switchyard/status")[1]["hosts"] == 1


@pytest.mark.full
def test_a_runs_guest_has_its_tiles_and_chat_with_no_relay_until_revoked(network, serve, guest):
    serve(network.internet, switchyard={"enabled": True, "relay": False})
    rendezvous = {"server": PUBLIC, "token": HOST_TOKEN, "insecure": True}
    home = serve(network.host, rendezvous=rendezvous)

    def post(path, body=None):
        return home.over_socket("POST", f"/api/{path}", body)[1]

    crew = post("crews", {"name": "team", "members": [member("core"), member("review")]})
    run = post(f"crews/{crew['id']}/launch")
    links = f"runs/{run['id']}/links"
    link, page = post(links, {"role": "control"}), guest.new_page()
    page.goto(link["url"])
    page.get_by_label("Your name").fill("Guest")
    page.get_by_role("button", name="Join").click()
    expect(page.locator("session-terminal[data-path=direct]")).to_have_count(2)
    page.get_by_label("Where it goes").select_option(label="Also send to core")
    page.get_by_label("Message", exact=True).fill("look")
    page.keyboard.press("Enter")
    Terminal(page.get_by_role("article", name="core").locator("session-terminal")).shows("'look'")
    home.over_socket("DELETE", f"/api/{links}/{link['id']}")
    expect(page.get_by_role("alert")).to_contain_text("revoked")


@pytest.mark.full
def test_a_slow_upload_is_not_taken_for_a_dead_path(network, serve, host_at, guest):
    serve(network.internet, switchyard={"enabled": True})
    host = host_at()
    is_on(terminal := join(guest, host.link()), "direct")
    network.guest.run("tc qdisc add dev eth0 root tbf rate 3mbit burst 32k latency 200ms")
    terminal.element.locator("[data-part=stage]").evaluate(
        """(stage) => {
            const dataTransfer = new DataTransfer();
            const png = [Uint8Array.of(137), "PNG\\r\\n\\x1a\\n", new Uint8Array(3e6)];
            dataTransfer.items.add(new File(png, "a.png", { type: "image/png" }));
            stage.dispatchEvent(new DragEvent("drop", { dataTransfer }));
        }"""
    )
    eventually(lambda: ".png" in host.typed.read_text(), "the image's path")
