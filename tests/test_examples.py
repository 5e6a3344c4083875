"""Every block in the README and docs/ is run or validated here, unless it is excused below."""

import hmac
import json
import re
import shlex
import sys
from pathlib import Path

import pytest
import yaml

from conductor import settings
from conductor.api.reach import ReachAnswer
from conductor.session.quotes import Quote
from tests.hub.test_webhooks import listener  # noqa: F401
from tests.support import manual
from tests.support.crews import Repository, Run, launch, member, prompted
from tests.support.gateway import Chatter
from tests.support.hosting import published
from tests.support.manual import Example
from tests.support.reader import Reader
from tests.support.server import STUBS, Server
from tests.support.waiting import eventually

# A page, words that only this block of it has, and why it is not run here.
EXCUSED = [
    ("README.md", "make run", "e2e/real/test_day.py runs the first line, and this is the second"),
    ("README.md", "uv tool install", "it needs a registry; test_day.py opens such installations"),
    ("architecture.md", "agent ─ PTY", "it is a drawing"),
    ("deploying.md", "proxy_pass", "tests/support/nginx.py gives it to a real nginx"),
    ("deploying.md", "docker build", "it needs a Docker engine, and the page says so"),
    ("desktop.md", "make desktop", "it needs a registry; e2e/real/test_desktop.py runs the app"),
    ("replicas.md", "proxy_pass", "tests/support/replicas.py gives it to a real nginx"),
    ("scratchpads.md", "scratchpad list [", "it is a synopsis, whose words test_docs.py checks"),
]
TESTED = []


def example(page, words, argument="block"):
    """Gives a test that block, and counts it as tested."""
    return examples([Example(page, words)], argument)


def examples(chosen, argument="block"):
    TESTED.extend(chosen)
    return pytest.mark.parametrize(argument, chosen, ids=lambda each: each.page)


def test_no_block_is_left_out():
    excused = [Example(page, words) for page, words, _ in EXCUSED]
    covered = {each.block for each in (*TESTED, *excused)}
    left_out = [str(block) for block in manual.blocks() if block not in covered]
    assert left_out == [], f"Test each in {Path(__file__).name}, or excuse it there."


@pytest.fixture
def folder(tmp_path_factory):
    """Short enough for curl to name a socket in it."""
    return tmp_path_factory.mktemp("r")


@pytest.fixture
def reader(folder):
    with Reader(folder) as reader:
        yield reader.start()


def shape(value):
    return (
        {key: shape(inner) for key, inner in value.items()} if type(value) is dict else type(value)
    )


# Settings. No server is given these, since it would look up their hosts and order certificates.


@examples(
    [
        Example("configuration.md", '"listen"'),
        Example("deploying.md", '"publicUrl"'),
        Example("events.md", '"webhooks"'),
        Example("sessions.md", '"prices"'),
        Example("tls.md", '"certFile"'),
        Example("tls.md", '"reach"'),
        Example("tls.md", '"dnsProvider"'),
    ]
)
def test_a_config_file(block, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "code").mkdir()
    (config := tmp_path / "conductor.json").write_text(block.text)
    assert len(settings.load(config, {}, {}).model_fields_set) == len(json.loads(block.text))


def test_the_example_file(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = manual.ROOT / "conductor.example.json"
    assert len(settings.load(config, {}, {}).model_fields_set) == len(
        json.loads(config.read_text())
    )


@example("replicas.md", "export ")
def test_the_settings_of_replicas(folder, block):
    with Reader(folder) as reader:
        reader.has("pipx", "#!/bin/sh\n")
        reader.has("conductor", "#!/bin/sh\nenv\n")
        printed = reader.types(block.having({"…": "a-token-of-some-length"}))
    variables = dict(line.split("=", 1) for line in printed.splitlines())
    loaded = settings.load(None, {"switchyard.enabled": "true"}, variables)
    assert loaded.model_fields_set >= {"database_url", "broker_url", "public_url", "host_tokens"}


@example("agents.md", '"questions"')
def test_a_described_screen(reader, block):
    dialog = r"Run this command?\n $ make\n> 1. Yes\n  2. No\nesc to cancel"
    agent = {"id": "mine", "command": ["sh", "-c", f"printf '{dialog}'; cat"]}
    reader.api.post("/api/catalog", json=agent | json.loads(block.text)).raise_for_status()
    question = reader.question(reader.launch("mine"), "Permission to run")
    assert question["message"].endswith("make")
    assert [choice["label"] for choice in question["choices"]] == ["Yes", "No"]


# Commands


@example("commons.md", "commons claim")
def test_the_commons(reader, block):
    reader.types(block.text, CONDUCTOR_COMMONS_SESSION="reader")
    activity = reader.types("conductor commons activity")
    assert "Rotate the session tokens" in activity
    assert "src/auth" in activity


@example("scratchpads.md", "scratchpad use 1")
def test_a_scratchpad(reader, block):
    reader.repository.write({"plan.md": "# Decisions\n\n- POST validates\n"})
    assert "/sign-in" in reader.types(block.text, CONDUCTOR_COMMONS_SESSION="reader")
    assert reader.types("conductor commons scratchpad read 1").endswith("- PATCH validates too\n")


@example("radar.md", "$ conductor")
def test_the_radar(reader, block):
    command, _, output = block.having({"/src/": "~/"}).removeprefix("$ ").partition("\n")
    text = "def user(user_id):\n    row = {}\n"
    reader.repository.commit({"api/users.py": text.format("db.get(user_id)")})
    sides = {
        "backend": ("api", "db.get(user_id, with_roles=True)"),
        "frontend": ("web", "cache.get(user_id)"),
    }
    for name, (branch, row) in sides.items():
        tree = reader.home / f"app-{branch}"
        reader.repository.git("worktree", "add", "-q", "-b", branch, tree)
        (tree / "api/users.py").write_text(text.format(row))
        reader.sh("cat", name=name, cwd=str(tree))
    printed = reader.types(f"cd ~/app-api; {command}", status=1)
    assert printed.replace(str(reader.home), "~") == output


@example("conclave.md", "conclave install")
def test_teaching_agents_conclave(folder, block):
    with Reader(folder) as reader:
        assert "INSTALLED harness=claude" in reader.types(block.text)
    assert (reader.home / ".claude/skills/conclave/SKILL.md").is_file()


@pytest.mark.full
@example("sessions.md", "session start", "session")
@example("usage.md", "conductor usage", "usage")
def test_named_sessions_and_their_usage(
    reader,
    session,
    usage,
):
    assert "How would you split server.py?" in reader.types(session.text)
    assert [each["status"] for each in reader.get("sessions")["sessions"]] == ["stopped"]
    assert re.search(r"planner .*\$0\.25", reader.types(usage.text))


@pytest.mark.full
@example("sessions.md", "team-send", "commands")
@example("sessions.md", "<cross-session-message", "envelope")
def test_the_inbox(
    reader,
    commands,
    envelope,
):
    reader.agent(name="planner")
    coder = reader.agent(name="coder")
    reader.types(commands.text)
    eventually(lambda: "main is red" in "".join(reader.did(coder, "prompt")), "both messages")
    assert envelope.text.strip() in reader.did(coder, "prompt")[0].replace("\r", "\n")


@pytest.mark.full
@example("councils.md", "council start")
def test_a_council(reader, block):
    reader.has_agreeing_agents()
    reader.types(block.text)
    (council,) = reader.get("councils")["councils"]
    assert council["status"] == "accepted"


@pytest.mark.full
@example("councils.md", "curl ")
def test_a_council_by_the_api(reader, block):
    answer = reader.types(block.having({"curl ": "curl --silent ", "/srv/api": reader.project}))
    assert [agent["name"] for agent in json.loads(answer)["agents"]] == ["Builder", "Critic"]


@example("protocol.md", "curl --unix-socket")
def test_a_launch_by_the_api(reader, block):
    assert '"agentId":"claude"' in reader.types(block.text)
    assert len(reader.get("sessions")["sessions"]) == 1


@pytest.mark.full
@example("reviews.md", "conductor plan")
def test_a_plan_and_reviews(reader, block):
    reader.repository.git("branch", "release")
    reader.repository.write({"retry.py": "pass\n"})
    reader.types(block.text)
    assert "Move sessions to Postgres" in (reader.project / "plan.md").read_text()
    assert [each["status"] for each in reader.get("reviews")["reviews"]] == ["done", "done"]


@pytest.mark.full
@example("crews.md", '"members"')
def test_a_crews_plan(folder, block):
    as_stubs = [STUBS[0] | {"id": name} for name in ("claude", "codex")]
    with Reader(folder, catalog={"agents": as_stubs}) as reader:
        reader.has("npm", '#!/bin/sh\necho "$@" > set-up\n')
        (reader.home / "code/shop").mkdir(parents=True)
        Repository(reader, path=reader.home / "code/shop")
        (reader.project / "crew.json").write_text(block.text)
        reader.start().types('conductor up "$(conductor crews import crew.json)"')
        run = Run(reader, reader.get("runs")["runs"][0]["id"])
        assert prompted(run, "lead", 1)[0].endswith("commit: Add /v1/users, with paging")
        assert prompted(run, "builder", 1)[0].startswith("Merge crew/")
        assert Path(run.member("builder")["worktree"], "set-up").read_text() == "ci\n"


@pytest.mark.full
@example("crews.md", "--event handoff")
def test_a_handoff(reader, block):
    run = launch(reader, member("core"), member("tests"))
    reader.types(block.text, **reader.variables(run.session("core")))
    assert prompted(run, "tests", 1) == ["Handoff from core: /v1/users is ready"]


@example("events.md", "conductor notify", "reports")
@example("events.md", "data: ", "stream")
def test_reports_and_their_stream(reader, reports, stream):
    session = reader.sh("cat")
    reader.types(reports.text, **reader.variables(session))
    reported = {"attention", "progress", "artifact", "handoff", "file"}
    eventually(lambda: {entry["type"] for entry in reader.entries(session)} >= reported)

    with reader.api.stream("GET", "/api/events", headers={"Last-Event-ID": "0"}) as events:
        real = next(line for line in events.iter_lines() if "Which database?" in line)
    real, shown = (json.loads(text.partition("data: ")[2]) for text in (real, stream.text))
    assert shape(shown.pop("entry")).items() <= shape(real.pop("entry")).items()
    assert shape(shown) == shape(real)


@pytest.mark.full
@example("events.md", "hmac")
def test_checking_a_webhooks_signature(folder, listener, block):  # noqa: F811
    hook = {"url": f"http://{listener.host}/", "events": ["status"], "allowPrivate": True}
    with Reader(folder, webhooks=[hook | {"secret": "a secret"}]) as reader:
        reader.start().sh("true")
        _, headers, body = listener.take()
    given = {"hmac": hmac, "secret": b"a secret", "headers": headers}
    exec(block.text, given | {"body": body})
    with pytest.raises(AssertionError):
        exec(block.text, given | {"body": body + b" "})


@pytest.mark.full
@example("openai.md", "keys create", "key")
@example("openai.md", "import OpenAI", "chat")
@example("openai.md", '"activity"', "status")
def test_a_key_and_a_chat(
    folder,
    listener,  # noqa: F811
    capsys,
    key,
    chat,
    status,
):
    telling = {"statusUrl": f"http://{listener.host}/", "statusAllowPrivate": True}
    with Reader(folder, openai=telling) as reader:
        (reader.home / "notes").mkdir()
        made = re.search(r"sk-\S+", reader.start().types(key.text))[0]
        program = chat.having({"http://127.0.0.1:8080": reader.url, "sk-…": made})
        exec(program, names := {})
        names["client"].close()
        assert capsys.readouterr().out == "What did I write about trains?\n"

        reader.has("make", "#!/bin/sh\n")
        with Chatter(reader) as chatter:
            chatter.ask("sh make test", chat="notes")
        eventually(lambda: json.loads(listener.take()[2]) == json.loads(status.text))


@example("operating.md", "scrape_configs", "scraping")
@example("operating.md", '"logger"', "logged")
def test_metrics_and_the_log(
    folder,
    scraping,
    logged,
):
    (token := folder / "token").write_text("a-token-for-the-metrics")
    log = {"format": "json", "requests": True}
    with Reader(folder, metricsToken=token.read_text(), log=log) as reader:
        ours = {"/etc/prometheus/conductor-token": token, "8080": reader.start().port}
        (job,) = yaml.safe_load(scraping.having(ours))["scrape_configs"]
        url = f"http://{job['static_configs'][0]['targets'][0]}/metrics"
        credentials = Path(job["authorization"]["credentials_file"]).read_text()
        assert "conductor_build_info" in reader.request(credentials, "GET", url).text
    line = next(line for line in reader.log.read_text().splitlines() if "/metrics" in line)
    assert shape(json.loads(logged.text)) == shape(json.loads(line))


@pytest.mark.full
@example("sharing.md", "https://team.example")
def test_hosting(reader, block):
    reader.has("claude", "#!/bin/sh\n")
    ours = {"https://team.example": reader.url, "…": reader.token, " -- ": " --relay-only -- "}
    assert f"{reader.url}/join/" in reader.types(block.having(ours))
    assert [each["kind"] for each in reader.get("sessions")["sessions"]] == ["hosted"] * 2


def started_by(line, server):
    """The tests' server, with the variables and the flags of a line that runs one."""
    before, _, after = line.partition(" conductor ")
    server.env |= dict(word.split("=", 1) for word in shlex.split(before))
    verb, *flags = shlex.split(after)
    return server.start(*flags, *{"serve": [], "switchyard": ["--switchyard"]}[verb])


@pytest.mark.full
@example("sharing.md", "conductor switchyard")
def test_a_switchyard(folder, block):
    def lines(**ours):
        return re.findall(r"(?m)^CONDUCTOR.*", block.having(ours))

    with Reader(folder) as reader, Server(folder / "yard") as switchyard:
        started_by(lines(**{":8080": "127.0.0.1:0"})[0], switchyard)
        ours = {"https://yard.example": switchyard.url, " -- ": " --relay-only -- "}
        _, host, serve = lines(**ours)
        reader.has("claude", "#!/bin/sh\n")
        assert f"{switchyard.url}/join/" in reader.types(host)
        session = started_by(serve, reader).sh("cat")
        assert reader.link(session)["url"].startswith(f"{switchyard.url}/join/")
        published(switchyard, 1)


@pytest.mark.full
@example("deploying.md", "service install")
def test_a_service(folder, block):
    manager = manual.ROOT / "tests/support/stub_manager.py"
    with Reader(folder) as reader:
        for name in ("systemctl", "launchctl"):
            reader.has(name, f'#!/bin/sh\nexec {sys.executable} -P {manager} "$@"\n')
        reader.data.mkdir(mode=0o700)
        (reader.data / "conductor.json").write_text('{"listen": "127.0.0.1:0"}')
        assert "http://127.0.0.1:" in reader.types(block.text, CONDUCTOR_CONFIG="")
        assert "not installed" in reader.types("conductor service status", status=1)


# What the product writes


@example("tls.md", '"lastError"')
def test_the_answer_about_reach(block):
    answer = ReachAnswer.model_validate_json(block.text)
    assert answer.model_dump(mode="json", by_alias=True) == json.loads(block.text)


@example("files.md", "api/users.py:14-15")
def test_a_comment_as_a_prompt(block):
    lines = ("    user = await users.require(id)", "    body.check_against(user)")
    prompt = Quote("api/users.py", 14, 15, lines).prompt
    assert prompt("Check the body before the lookup.", to_shell=False) == block.text.strip()
