"""The TLS listener, with the owner's certificate."""

import json
import socket
from pathlib import Path

import httpx
import pytest
from websockets.sync.client import connect

from conductor.edge.listener import MAX_HANDSHAKES
from conductor.edge.own import OwnCertificate
from tests.support.edge.certificates import Authority, served, trusting
from tests.support.edge.world import reach, reach_when
from tests.support.waiting import PATIENCE_S, eventually, finished

AUTHORITY = Authority()
TRUST = trusting(AUTHORITY.root)


def address_of(server):
    return "127.0.0.1", int(server.announced["tlsListen"].rpartition(":")[2])


def test_a_certificate_is_swapped_under_a_live_viewer_and_a_bad_one_is_not(new_server, tmp_path):
    tls = AUTHORITY.write(tmp_path, "127.0.0.1")
    server = new_server(config={"tls": tls}).start()
    address, session = address_of(server), server.shell()
    base = f"https://127.0.0.1:{address[1]}"
    assert server.link(session)["url"].startswith(f"{base}/join/")
    first = served(TRUST, address)

    with connect(f"wss{base[5:]}/ws/sessions/{session}", ssl=TRUST, proxy=None) as viewer:
        hello = {"t": "hello", "protocol": 1, "token": server.token, "cols": 0, "rows": 0}
        viewer.send(b"\3" + json.dumps(hello).encode())
        assert b"welcome" in viewer.recv(PATIENCE_S)

        Path(tls["keyFile"]).write_bytes(AUTHORITY.issue()[1])
        told = reach_when(server, lambda told: "not match" in (told["tls"]["lastError"] or ""))
        assert (told["tls"]["ready"], served(TRUST, address)) == (True, first)
        assert "The last certificate stays in use." in server.log.read_text()

        AUTHORITY.write(tmp_path, "127.0.0.1", "home.example.test")
        eventually(lambda: served(TRUST, address) != first)
        assert reach(server)["tls"]["lastError"] is None
        viewer.send(b"\2echo $((6 * 7))\r")
        server.shows(session, "42")

    with httpx.Client(base_url=base, verify=TRUST, trust_env=False) as client:
        assert client.get("/api/health", headers={"Host": "home.example.test"}).status_code == 200
        assert client.get("/api/health", headers={"Host": "else.example.test"}).status_code == 403
        cookie = client.post("/sign-in", data={"token": server.token}).headers["set-cookie"]
        assert cookie.startswith("__Secure-conductor_")
        assert "; Secure" in cookie


def test_the_last_good_pair_outlasts_a_restart_unless_other_files_are_named(tmp_path):
    def started(chain, key):
        supply = OwnCertificate(Path(chain), Path(key), tmp_path / "tls", lambda: None)
        finished(supply.load())
        return supply

    tls = AUTHORITY.write(tmp_path, "home.example.test")
    assert started(tls["certFile"], tls["keyFile"]).error is None
    assert (tmp_path / "tls/last-good.pem").stat().st_mode & 0o777 == 0o600

    Path(tls["keyFile"]).write_bytes(AUTHORITY.issue()[1])
    again = started(tls["certFile"], tls["keyFile"])
    assert (again.ready, again.certificate.names) == (True, ("home.example.test",))
    assert "does not match" in again.error
    assert not started(tls["certFile"], tmp_path / "another-key").ready


@pytest.mark.full
@pytest.mark.parametrize("command", [["crews"], ["host", "--relay-only", "--", "true"]])
def test_a_command_says_how_to_trust_an_authority_of_ones_own(new_server, tmp_path, command):
    server = new_server(config={"tls": AUTHORITY.write(tmp_path, "127.0.0.1")}).start()
    (root := tmp_path / "root.pem").write_bytes(AUTHORITY.root)

    def run(name, **env):
        where = ("--server", f"https://{name}:{address_of(server)[1]}", "--token", server.token)
        return server.run(command[0], *where, *command[1:], env=env)

    assert "name its root certificate in SSL_CERT_FILE" in run("127.0.0.1").stderr
    assert run("127.0.0.1", SSL_CERT_FILE=str(root)).returncode == 0
    another_name = run("localhost", SSL_CERT_FILE=str(root)).stderr
    assert "not valid for 'localhost'" in another_name
    assert "SSL_CERT_FILE" not in another_name


def test_unasked_there_is_no_listener_and_no_reach(server):
    assert "tlsListen" not in server.announced
    told = server.api.get("/api/reach").json()
    assert told == dict.fromkeys(told) | {"mode": "off"}


@pytest.mark.full
def test_a_missing_certificate_is_reported_and_taken_once_it_comes(new_server, tmp_path):
    tls = AUTHORITY.write(tmp_path, "127.0.0.1")
    Path(tls["certFile"]).unlink()
    server = new_server(config={"tls": tls})
    words = f"Cannot read {tls['certFile']}: No such file or directory."
    doctor = server.run("doctor", env={"CONDUCTOR_LISTEN": "127.0.0.1:0"})
    assert (doctor.returncode, f"FAIL tls         {words}" in doctor.stdout) == (1, True)

    server.start()
    assert words in server.log.read_text()
    assert server.link(server.shell())["url"].startswith(server.url)
    with pytest.raises(OSError, match=r"EOF|reset"):
        served(TRUST, address_of(server))
    AUTHORITY.write(tmp_path, "127.0.0.1")
    reach_when(server, lambda told: told["url"])
    assert "ok   tls         on 127.0.0.1:" in server.run("doctor").stdout


@pytest.mark.full
def test_silent_and_plain_clients_keep_nobody_out(new_server, tmp_path):
    server = new_server(config={"tls": AUTHORITY.write(tmp_path, "127.0.0.1")}).start()
    address = address_of(server)
    silent = [socket.create_connection(address, PATIENCE_S) for _ in range(MAX_HANDSHAKES + 20)]
    try:
        with pytest.raises(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{address[1]}/api/health", trust_env=False)
        assert served(TRUST, address)
        assert silent[0].recv(1) == b""
        assert server.stop() == 0
    finally:
        for client in silent:
            client.close()


@pytest.mark.full
@pytest.mark.parametrize(
    ("config", "base"),
    [
        ({"reach": {"publicPort": 443}}, "https://home.example.net/"),
        ({"reach": {"publicPort": 4443}}, "https://home.example.net:4443/"),
        ({}, "https://localhost:"),  # the listener is on loopback, and nothing forwards to it
        ({"reach": {"publicPort": 443}, "publicUrl": "https://a.example"}, "https://a.example/"),
    ],
)
def test_links_take_the_name_that_reaches_furthest(new_server, tmp_path, config, base):
    tls = AUTHORITY.write(tmp_path, "localhost", "*.example.net", "box.lan", "home.example.net")
    server = new_server(config={"tls": tls} | config).start()
    assert server.link(server.shell())["url"].startswith(base)


@pytest.mark.full
def test_the_key_is_kept_from_the_file_viewer(new_server, tmp_path):
    (project := tmp_path / "home/project").mkdir(parents=True)
    server = new_server(config={"tls": AUTHORITY.write(project, "127.0.0.1")}).start()
    files = f"/api/sessions/{server.shell()}/files"
    assert server.api.get(files, params={"path": "chain.pem"}).status_code == 200
    assert server.api.get(files, params={"path": "server-key.txt"}).status_code == 403


@pytest.mark.full
def test_a_port_in_use_names_the_setting(new_server, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = {"listen": f"127.0.0.1:{taken.getsockname()[1]}"}
        server = new_server(config={"tls": AUTHORITY.write(tmp_path, "127.0.0.1") | listen})
        result = server.run("serve", "--listen", "127.0.0.1:0")
    assert result.returncode == 1
    assert "already in use. Stop what uses it, or pick another with tls.listen." in result.stderr
