import json
import logging
import subprocess
import sys

import pytest

from conductor.auth.tokens import new_secret
from conductor.logs import MAX_FILE_BYTES, REPEAT_AFTER_S, Formatter, Handler
from conductor.settings import Settings
from tests.support.replicas import free_port
from tests.support.waiting import eventually


@pytest.mark.parametrize("form", ["text", "json"])
def test_a_secret_is_hidden_wherever_it_turns_up(form):
    settings = {
        "log": {"format": form},
        "hostTokens": ['zq-host"token'],
        "turn": {"secret": "zq-turn-secret"},
        "databaseUrl": "postgresql://yard:zq-pass%40word@db.example/yard",
    }
    formatter, made = Formatter(Settings.model_validate(settings)), new_secret()
    leaks = ['zq-host"token', "zq-turn-secret", "zq-pass@word", "zq-pass%40word"]
    leaks += ["https://me:zq-a@zq-b@hook.example/", "Bearer zq-1", f"/join/1#{made}", f"sk-{made}"]
    for leak in leaks:
        try:
            raise ValueError(leak)
        except ValueError:
            record = logging.makeLogRecord(
                {"msg": "at %s", "args": (leak,), "exc_info": sys.exc_info(), "fields": {"a": leak}}
            )
        line = formatter.format(record)
        assert "zq-" not in line
        assert made not in line
        assert "ValueError" in line
    harmless = f"Cannot read /srv/{made[:-1]}X at https://yard.example/a@b, in {'c' * 33}"
    assert harmless in formatter.format(logging.makeLogRecord({"msg": harmless}))


def test_every_line_is_json_and_none_has_a_secret(new_server):
    nowhere = f"127.0.0.1:{free_port()}"
    hook = {"url": f"http://me:zq-hook@{nowhere}/?zq-query", "events": ["link"]}
    config = {
        "log": {"format": "json", "requests": True},
        "webhooks": [hook | {"secret": "zq-signing", "allowPrivate": True}],
        "rendezvous": {"server": f"http://me:zq-yard@{nowhere}", "token": "zq-host"},
    }
    server = new_server(config=config).start()
    session = server.shell()
    link = server.link(session)["token"]
    server.view(session, link).drop()
    server.request("zq-wrong", "GET", f"/api/sessions/{link}?token={server.token}")
    server.request(None, "POST", "/sign-in", data={"token": server.token})
    for words in ("Not publishing for now", "webhooks[0]", '"WS"'):
        eventually(lambda words=words: words in server.log.read_text(), words)
    secrets = ["zq-", link, server.token, server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]]
    text = server.log.read_text()
    assert [secret for secret in secrets if secret in text] == []
    lines = [*map(json.loads, text.splitlines())]
    assert all(line.keys() >= {"time", "level", "logger", "message"} for line in lines)
    request = {"method": "GET", "route": "/api/sessions/{session_id}", "status": 401}
    assert any(line.items() >= request.items() for line in lines)

    second = server.run("serve")
    assert (second.returncode, json.loads(second.stderr)["code"]) == (1, "already_running")


def test_an_error_that_recurs_is_logged_once_a_minute(capsys):
    handler = Handler()
    for message, at in (("full", 0), ("full", 1), ("other", 2), ("full", REPEAT_AFTER_S + 1)):
        record = {"msg": message, "levelno": logging.ERROR, "created": at}
        handler.emit(logging.makeLogRecord(record))
    assert capsys.readouterr().err.split() == ["full", "other", "full"]


@pytest.mark.full
def test_a_long_log_file_is_begun_anew(tmp_path):
    script = f"""if True:
        import logging, pathlib
        from conductor.logs import Handler
        (handler := Handler()).divert(pathlib.Path("server.log"))
        for text in ("1" * {MAX_FILE_BYTES}, "2" * {MAX_FILE_BYTES}, "3"):
            handler.emit(logging.makeLogRecord(dict(msg=text)))
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    beginnings = {file.name: file.read_text()[:2] for file in tmp_path.iterdir()}
    assert beginnings == {"server.log.1": "22", "server.log": "3\n"}
