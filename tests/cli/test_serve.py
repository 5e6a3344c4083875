import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from conductor import __version__
from tests.support.server import alive
from tests.support.waiting import eventually


def failure(result):
    assert result.returncode == 1
    assert result.stderr.startswith("conductor: ")
    assert "Traceback" not in result.stderr
    return result.stderr


def test_version(new_server):
    assert new_server().run("--version").stdout == f"conductor {__version__}\n"


@pytest.mark.unforked
def test_a_parent_learns_the_address_and_takes_the_server_with_it(new_server):
    server = new_server().start()
    assert server.announced == {
        "listen": f"127.0.0.1:{server.port}",
        "publicUrl": server.url,
        "pid": server.process.pid,
        "version": __version__,
        "workbenchToken": server.token,
    }
    assert server.request(None, "GET", "/api/health").status_code == 200
    server.process.stdin.close()
    assert server.wait() == 0


def test_a_taken_port(new_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = failure(new_server().run("serve", "--listen", f"127.0.0.1:{port}"))
    assert f"Port {port} is already in use" in message
    assert "--listen" in message


def test_a_wrong_setting(new_server):
    message = failure(new_server(config={"maxSesions": 1}).run("serve"))
    assert 'Did you mean "maxSessions"?' in message


def test_a_missing_config_file(new_server):
    assert "No such file" in failure(new_server().run("serve", "--config", "absent.json"))


@pytest.mark.parametrize("command", ["serve", "open"])
@pytest.mark.parametrize("place", ["a-file", "a-file/below", "/dev/null/data"])
def test_an_unusable_data_directory(new_server, command, place):
    server = new_server()
    (server.project / "a-file").touch()
    message = failure(server.run(command, "--data-dir", place))
    assert f"{place} is not usable" in message
    assert "--data-dir" in message


def test_a_second_server_leaves_the_first_alone(server):
    session = server.shell()
    message = failure(server.run("serve", "--listen", "127.0.0.1:0"))
    assert f"already runs at {server.url} (process {server.process.pid})" in message
    assert "`conductor open`" in message
    elsewhere = {"CONDUCTOR_DATA_DIR": str(server.home / "other")}
    message = failure(server.run("serve", "--data-dir", str(server.data), env=elsewhere))
    assert f"`conductor open --data-dir {server.data}`" in message
    assert server.screen(session) == "$"
    assert server.over_socket("GET", "/api/health")[0] == 200


@pytest.mark.parametrize("through", ["serve --open", pytest.param("open", marks=pytest.mark.full)])
def test_a_browser_is_opened_with_a_one_time_code(new_server, tmp_path, through):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > {opened}.new; mv {opened}.new {opened}\n')
    browser.chmod(0o755)
    server = new_server(env={"BROWSER": str(browser)})
    if through == "open":
        server.start().run("open")
    else:
        server.start("--open")
    eventually(opened.exists)
    address, _, code = opened.read_text().strip().partition("#")
    assert address == f"{server.url}/sign-in"
    assert server.request(None, "POST", "/sign-in", data={"code": code}).status_code == 200
    assert code not in server.log.read_text()


def test_five_commands_at_once_start_one_detached_server(new_server):
    server = new_server(env={"CLAUDECODE": "1"})
    with ThreadPoolExecutor(5) as pool:
        results = list(pool.map(lambda _: server.run("open", "--print"), range(5)))
    assert [result.stderr for result in results] == [""] * 5
    facts = server.over_socket("GET", "/api/server")[1]
    assert {result.stdout.partition("/sign-in")[0] for result in results} == {facts["url"]}
    process = psutil.Process(facts["pid"])
    assert process not in psutil.Process().children(recursive=True)
    assert process.cwd() == str(server.home)
    assert "CLAUDECODE" not in process.environ()


def test_an_on_demand_server_keeps_its_port_and_hands_over_to_serve(new_server):
    server = new_server()
    first = server.run("open", "--print").stdout.partition("#")[0]
    _, session = server.over_socket("POST", "/api/sessions", {"agentId": "sh", "args": ["read x"]})
    assert "1 session keeps running" in server.run("shutdown").stdout
    assert server.run("open", "--print").stdout.partition("#")[0] == first

    on_demand = server.over_socket("GET", "/api/server")[1]["pid"]
    assert server.start().session(session["id"])["pid"] == session["pid"]
    eventually(lambda: not alive(on_demand))


@pytest.mark.full
def test_an_on_demand_server_keeps_the_config_that_serve_was_given(new_server):
    server = new_server(
        config={"workbenchToken": "mine"}, env={"CONDUCTOR_WORKBENCH_TOKEN": "mine"}
    )
    del server.env["CONDUCTOR_CONFIG"]
    server.start("--config", str(server.config)).kill()
    server.run("open", "--print", env={"CONDUCTOR_WORKBENCH_TOKEN": ""})
    assert server.request("mine", "GET", "/api/sessions").status_code == 200


@pytest.mark.full
def test_a_remembered_config_that_has_gone_is_explained(new_server):
    server = new_server()
    del server.env["CONDUCTOR_CONFIG"]
    server.start("--config", str(server.config)).kill()
    server.config.unlink()
    refusal = server.run("open", "--print")
    assert refusal.returncode == 1
    assert f"`conductor serve` last read {server.config}" in refusal.stderr
    assert f"remove {server.data}/server.config" in refusal.stderr


def test_serve_open_again_opens_the_server_that_runs(server):
    result = server.run("serve", "--open", env={"BROWSER": "/bin/true"})
    assert result.returncode == 0
    assert f"already runs at {server.url}" in result.stderr


@pytest.mark.full
def test_shutdown_ends_sessions_that_outlived_their_server(new_server):
    server = new_server().start()
    pid = server.session(server.shell())["pid"]
    server.kill()
    assert server.run("shutdown").stdout.startswith("No server is running")
    assert alive(pid)
    assert server.run("shutdown", "--sessions").stdout == "Stopped the server and 1 session.\n"
    assert not alive(pid)


def test_a_command_inside_a_session_has_only_that_sessions_rights(server):
    session = server.sh('"$CONDUCTOR_BIN" shutdown --sessions', cols=200)
    assert server.ended(session)["exitCode"] == 1
    assert "A session's own token cannot do this" in server.screen(session)


@pytest.mark.full
def test_stopping_an_agent_spares_the_server_that_it_started(new_server, tmp_path):
    server = new_server().start()
    go = tmp_path / "go"
    script = f'until [ -e {go} ]; do sleep .05; done; "$CONDUCTOR_BIN" open; echo tried; read x'
    session = server.sh(script)
    server.stop()
    go.touch()

    def its_pid():
        with suppress(FileNotFoundError, ConnectionRefusedError):  # bound, but not yet listening
            return server.over_socket("GET", "/api/server")[1]["pid"]

    pid = eventually(its_pid, "the agent's command to start a server")
    assert server.over_socket("DELETE", f"/api/sessions/{session}")[1]["status"] == "stopped"
    assert server.over_socket("GET", "/api/server")[1]["pid"] == pid


def test_doctor_passes_and_notes_what_is_missing(server):
    result = server.run("doctor")
    assert result.returncode == 0, result.stdout
    verdicts = {line.split()[1]: line.split()[0] for line in result.stdout.splitlines()}
    assert (
        verdicts.items()
        >= {"server": "ok", "terminal": "ok", "sh": "ok", "missing": "note"}.items()
    )


@pytest.mark.full
def test_doctor_fails_on_a_taken_port(new_server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = {"CONDUCTOR_LISTEN": f"127.0.0.1:{taken.getsockname()[1]}"}
        result = new_server().run("doctor", env=listen)
    assert result.returncode == 1
    assert "FAIL server" in result.stdout
