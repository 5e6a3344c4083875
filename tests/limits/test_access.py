"""The limits on requests, signing in, links, hosts and switchyards."""

import asyncio
import select
import socket
from contextlib import ExitStack
from itertools import takewhile
from unittest.mock import AsyncMock, Mock

import pytest

from conductor.auth.codes import Codes
from conductor.errors import ConductorError
from conductor.host.pasting import Pasting
from conductor.settings import Settings
from conductor.switchyard.allowances import Allowances
from conductor.transport import blobs
from conductor.transport.buckets import bytes_bucket
from conductor.transport.channel import Mailbox
from conductor.transport.dialing import Dialer
from conductor.transport.trunk import Trunk
from tests.edge.test_own_certificate import AUTHORITY, address_of
from tests.host.test_hosted import FACTS
from tests.support.browsers import Browser
from tests.support.frames import closing_words, padded
from tests.support.hosting import HOST_TOKEN, new_switchyard, publish, register, visit
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    raised,
    refused,
    waited,
    within,
)
from tests.support.waiting import PATIENCE_S, finished

trial = Trials()


@trial(refused, "A request's body", "serving.guard.MAX_BODY_BYTES")
def body(server, n):
    content, headers = b'{"command": ["sh"]}'.ljust(n), {"Content-Type": "application/json"}
    return complaint(server.api.post("/api/catalog/check", content=content, headers=headers))


@trial(refused, "One that carries a scratchpad", "serving.guard.MAX_PAD_BODY_BYTES")
def pad_body(server, project, n):
    content, headers = b'{"title": "t"}'.ljust(n), {"Content-Type": "application/json"}
    path = f"/api/commons/pads?cwd={project.path}&session=one"
    return complaint(server.api.post(path, content=content, headers=headers))


@trial(
    refused, "One on the data directory's socket", "serving.guard.MAX_LOCAL_BODY_BYTES", full=True
)
def local_body(server, n):
    _, answer = server.over_socket("POST", "/api/sign-in-codes", "x" * (n - 2))
    return answer["error"]["message"] if "error" in answer else ""


@trial(
    counted,
    "Different wrong tokens from one address in a minute",
    "auth.throttle.MAX_GUESSES",
    full=True,
)
def wrong_token(own, n):
    """From another address than the owner's, which is to go on working."""
    from_elsewhere = socket.create_connection(("127.0.0.1", own.port), PATIENCE_S, ("127.0.0.2", 0))
    with from_elsewhere, from_elsewhere.makefile() as answer:
        head = f"Host: localhost\r\nAuthorization: Bearer wrong{n}\r\nConnection: close"
        from_elsewhere.sendall(f"GET /api/sessions HTTP/1.1\r\n{head}\r\n\r\n".encode())
        return "" if " 401 " in answer.readline() else answer.read().rpartition("\n")[2]


@trial(newest, "Signed-in browsers", "auth.sign_ins.MAX_SIGN_INS", full=True)
def sign_ins(own, n):
    browsers = [Browser(own).sign_in() for _ in range(n)]
    return (i for i, browser in enumerate(browsers) if browser.ask("GET", "/api/whoami").is_success)


@trial(newest, "One-time codes", "auth.codes.MAX_CODES")
def codes(n):
    issued = Codes()
    return (
        i
        for i, (text, _) in enumerate([issued.issue() for _ in range(n)])
        if issued.redeem(text, None)
    )


@pytest.fixture
def tls(new_server, tmp_path):
    return address_of(new_server(config={"tls": AUTHORITY.write(tmp_path, "127.0.0.1")}).start())


@trial(within, "TLS handshakes under way", "edge.listener.MAX_HANDSHAKES", full=True)
def handshakes(tls, n):
    """The last client talks nonsense, so that its end shows when all before it were taken."""
    with ExitStack() as open_ones:
        first, *_, last = (open_ones.enter_context(socket.create_connection(tls)) for _ in range(n))
        last.sendall(b"GET / HTTP/1.1\r\n\r\n")
        watching = select.poll()
        watching.register(last, select.POLLIN)
        assert watching.poll(PATIENCE_S * 1000)
        return not select.select([first], [], [], 0)[0]


@trial(waited, "A TLS handshake", "edge.listener.HANDSHAKE_S", full=True)
def silent_client(tls, n):
    with socket.create_connection(tls, n + PATIENCE_S) as client:
        assert client.recv(1) == b""


def link(server, session, **fields):
    return complaint(
        server.api.post(f"/api/sessions/{session}/links", json={"role": "view"} | fields)
    )


trial(
    counted,
    "Live links of a session or a run",
    "auth.links.MAX_LINKS",
    lambda server, session, n: link(server, session),
)
trial(
    refused,
    "A link's lifetime",
    "auth.links.MAX_TTL_S",
    lambda server, session, n: link(server, session, ttlSeconds=n),
)
trial(
    refused,
    "A link's label",
    "protocol.MAX_NAME_CHARS",
    lambda server, session, n: link(server, session, label="é" * n),
)


@trial(refused, "A paste invite", "transport.blobs.MAX_BLOB_CHARS")
def paste_invite(n):
    return raised(blobs.unpack_offer, blobs.pack("offer", sdp="v=0").ljust(n))


def at_once(count, work):
    """The complaint of the last of so many, each of which would wait for ever."""

    async def crowd():
        tasks = [asyncio.create_task(work()) for _ in range(count)]
        await asyncio.sleep(0)
        assert not any(task.done() for task in tasks[:-1])
        for task in tasks:
            task.cancel()
        *_, last = await asyncio.gather(*tasks, return_exceptions=True)
        return last.message if isinstance(last, ConductorError) else ""

    return finished(crowd())


async def for_ever(*_, **__):
    await asyncio.Event().wait()


@trial(refused, "Paste viewers of a session", "host.pasting.MAX_PASTE_VIEWERS")
def paste_viewers(n):
    """None gets as far as dialing."""
    pasting = Pasting(Settings(), Mock(create=for_ever))
    return at_once(n, lambda: pasting.answer(Mock(id="s"), blobs.pack("offer", sdp=""), "view"))


@trial(refused, "Direct connections of one host", "transport.dialing.MAX_PEERS")
def peers(n):
    dialer = Dialer(Settings().ice)
    return at_once(n, lambda: dialer.answer(Mock(send=for_ever), [], 0, for_ever, hold=False))


def hosts_frame(server, token, n):
    host = register(server, token)
    host.socket.send(padded({"t": "publish", "id": "0" * 8, "facts": FACTS}, n))
    words = closing_words(host, "published")
    host.drop()
    return words


@trial(
    refused, "A host's control frame to a workbench", "transport.trunk.MAX_MESSAGE_BYTES", full=True
)
def to_a_workbench(own, n):
    return hosts_frame(own, own.token, n)


@trial(
    capped,
    "Choices of a hosted session's menu that are buttons",
    "host.facts.MAX_CHOICES",
    full=True,
)
def hosted_choices(server, hosts, n):
    menu = f"echo 'Which branch?'; seq -f ' %g. a branch' {n}; printf 'Enter to select'; read x"
    host = hosts(server, "", "env", "sh", "-c", f"echo ready; read x; {menu}", token="")
    host.prints("ready")
    viewer = server.view(host.session)
    viewer.control("resize", cols=80, rows=50, take=True)
    viewer.type("\r")
    return len(server.question(host.session, "Which branch?")["choices"])


@pytest.fixture
def yard(tmp_path):
    """Makes a switchyard that admits open hosts, once."""
    with ExitStack() as stack:
        made = []

        def yard(**limits):
            if not made:
                made.append(
                    stack.enter_context(new_switchyard(tmp_path, openHosts=True, **limits)).start()
                )
            return made[0]

        yield yard


@pytest.fixture
def to_a_switchyard(switchyard):
    return lambda n: hosts_frame(switchyard, HOST_TOKEN, n)


trial(
    refused,
    "A host's control frame to a switchyard",
    "protocol.MAX_CONTROL_BYTES",
    lambda to_a_switchyard, n: to_a_switchyard(n),
)


def publication(host, number):
    host.control("publish", id=f"{number:08x}", facts={"name": "x"})
    while (answer := host.read())["t"] not in ("published", "refused"):
        pass
    return answer.get("message", "")


@pytest.fixture
def new_host_of_a_small_yard(tmp_path):
    with new_switchyard(tmp_path) as switchyard:
        switchyard.env["CONDUCTOR_MAX_SESSIONS"] = "2"
        switchyard.start()
        yield lambda: register(switchyard, HOST_TOKEN)


@trial(counted, "Published sessions and runs, of all hosts together", at=2, full=True)
def all_sessions(new_host_of_a_small_yard, n):
    return publication(new_host_of_a_small_yard(), 0)


@trial(counted, "Open hosts' sessions at one address", at=2, full=True)
def open_sessions(yard, n):
    return publication(register(yard(openHostSessions=2)), 0)


@trial(counted, "Sessions that one address publishes in a minute", at=2, full=True)
def registrations(yard, n):
    return publication(register(yard(openHostRegistrationsPerMinute=2)), 0)


@trial(within, "Signalling with the relay off", "switchyard.exchange.SIGNALLING_BYTES", full=True)
def signalling(yard, n):
    publish(host := register(switchyard := yard(relay=False), HOST_TOKEN), 0)
    viewer, head = visit(switchyard, host)
    host.socket.send(head + b"\x01" * n)
    return viewer.read() is None


@trial(
    within, "Relayed frames that a host's viewers have not read", "transport.trunk.MAX_HELD_BYTES"
)
def unread(n):
    async def hold():
        trunk = Trunk(Mock())
        quick, slow = trunk.accept(1), trunk.accept(2)
        quick.mailbox.put(b"")
        trunk._deliver(slow, bytes(n - 2 * quick.mailbox.held_bytes))  # each frame counts a little
        assert not quick.mailbox.ending
        return not slow.mailbox.ending

    return finished(hold())


def taken(bucket, n):
    return sum(1 for _ in takewhile(lambda _: bucket.take(), range(n)))


def refilled(bucket, clock, seconds, n):
    while bucket.take():
        pass
    clock.now += seconds + 1e-6
    return taken(bucket, n)


def allowance():
    return Allowances(Settings()).of("192.0.2.1")


trial(
    capped,
    "Connections from one address in a burst",
    "switchyard.allowances.CONNECTIONS_BURST",
    lambda clock, n: taken(allowance().connections, n),
)
trial(
    capped,
    "Connections from one address a second",
    "switchyard.allowances.CONNECTIONS_A_SECOND",
    lambda clock, n: refilled(allowance().connections, clock, 1, n),
)
trial(
    capped,
    "Notices of links that are stored for one address's open hosts, in a burst",
    "switchyard.allowances.NOTICES_BURST",
    lambda clock, n: taken(allowance().notices, n),
)
trial(
    capped,
    "Such notices a minute",
    "switchyard.allowances.NOTICES_A_MINUTE",
    lambda clock, n: refilled(allowance().notices, clock, 60, n),
)


@pytest.fixture
def pauses(monkeypatch):
    """Those that a bucket would make."""
    monkeypatch.setattr("conductor.transport.buckets.asyncio", Mock(sleep=(sleep := AsyncMock())))
    return sleep


@trial(within, "A burst beyond such a rate, or twice the rate if that is more")
def burst(clock, pauses, n):
    finished(bytes_bucket(128).spend(n))
    return not pauses.called


@trial(
    within, "A host's frames a second, other than relayed ones", "transport.trunk.MESSAGES_A_SECOND"
)
def host_frames(clock, pauses, n):
    async def send():
        trunk = Trunk(Mock(receive=(arrived := Mailbox()).get, send=AsyncMock()))
        refilled(trunk._pace, clock, 1, 0)
        for _ in range(n):
            arrived.put(b'\x03{"t": "news"}')
        arrived.end(EOFError())
        with pytest.raises(EOFError):
            await trunk.run(AsyncMock())

    finished(send())
    return not pauses.called


@trial(capped, "A viewer's WebRTC candidates", "transport.rtc.MAX_CANDIDATES")
def candidates(n):
    from conductor.transport import rtc  # which is slow to import

    return rtc._usable("m=application\r\n" + "a=candidate:1\r\n" * n).count("a=candidate")


test_at_the_limit_and_one_over = trial.as_test()
