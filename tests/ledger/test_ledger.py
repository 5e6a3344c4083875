import json
import random
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from unittest.mock import Mock

import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine
from sqlmodel import Session, select

from conductor.ledger.ledger import Ledger
from conductor.ledger.rows import Charge, Meter
from conductor.protocol import Size
from conductor.session.state import Conversation, Knowledge, Profile, State, now
from tests.support.crews import launch, member, refusal, report
from tests.support.waiting import eventually


def turns(server, session=None):
    """The figures of each turn, oldest first."""
    listed = server.api.get("/api/usage/turns").raise_for_status().json()["turns"]
    return [
        (turn["inputTokens"], turn["costUsd"])
        for turn in reversed(listed)
        if session in (None, turn["sessionId"])
    ]


def charged(server, session, expected):
    eventually(lambda: turns(server, session) == expected, f"{expected}")


def share(server, group, key):
    lines = server.api.get("/api/usage").json()[group]
    return next((line for line in lines if line["id"] == key), None)


def start(shell, engine):
    body = {"engine": engine, "cwd": str(shell.cwd), "env": shell.env}
    return shell.server.over_socket("POST", "/api/headless", body)[1]["id"]


def send(server, session, message):
    path = f"/api/headless/{session}/turns"
    return server.api.post(path, json={"message": message}).raise_for_status().json()["turn"]


def test_a_meter_charges_each_rise_once_however_often_it_is_read():
    chance = random.Random(7)
    for _ in range(200):
        meter, total, spent, charges = Meter(id="m"), 0, 0, 0
        for _ in range(20):
            rise = chance.choice([0, 0, 5, 70, -total])
            total, spent = total + rise, spent + max(rise, 0)
            for _ in range(chance.randint(1, 3)):
                charges += sum(meter.read({"inputTokens": total, "contextPercent": 9}).values())
        assert charges == spent


def test_a_change_to_a_session_that_was_resumed_has_nothing_charged_again():
    ledger = Ledger(Mock(), Mock(find=lambda _: None), timedelta(1))
    with Session(create_engine("sqlite://")) as db:
        for table in (Charge, Meter):
            table.__table__.create(db.connection())

        def record(name, cost, **known):
            knowledge = Knowledge(conversation=Conversation("c"), usage={"costUsd": cost}, **known)
            profile = Profile(name, name, "claude", "Claude", "C", "/", [], now())
            if rider := ledger.for_terminal(profile, State(Size(80, 24), knowledge=knowledge), []):
                rider(db)

        record("ended", 1)
        record("heir", 5)
        record("ended", 1, superseded=True)  # as when it is renamed
        record("heir", 5)
        assert [charge.cost_usd for charge in db.exec(select(Charge))] == [1, 4]


def test_a_terminals_turns_are_told_apart_and_outlive_its_session(server):
    session = server.sh("read x", name="<b>ledger</b>")
    report(server, session, state="working", usage={"inputTokens": 100})
    charged(server, session, [(100, None)])
    for state, cost in [("needs_input", 0.25), ("working", 0.5), ("done", 0.5)]:
        report(server, session, state=state, usage={"costUsd": cost})
        server.becomes(session, state)
    report(server, session, usage={"inputTokens": 150})  # figures may follow the end
    charged(server, session, [(150, 0.5)])
    report(server, session, state="working", usage={"inputTokens": 400})
    charged(server, session, [(150, 0.5), (250, None)])

    server.tidy()
    line = share(server, "sessions", session)
    assert (line["turns"], line["costUsd"], line["turnsOfUnknownCost"]) == (2, 0.5, 1)
    assert line["outputTokens"] is None
    page = server.api.get("/usage").text
    assert "&lt;b&gt;ledger&lt;/b&gt;" in page
    assert "$0.50+" in page
    assert f"/sessions/{session}" not in page


def test_a_crews_turns_count_towards_its_run(server):
    run = launch(server, member("lead"), name="billing")
    report(
        server,
        run.until("lead", lambda m: m["status"] == "running")["sessionId"],
        usage={"costUsd": 2},
    )
    line = eventually(lambda: share(server, "runs", run.id))
    assert (line["kind"], line["name"], line["costUsd"]) == ("crew", "billing", 2)
    assert f'href="/runs/{run.id}"' in server.api.get("/usage").text


def test_each_turn_counts_once_across_a_kill_and_a_resume(new_shell):
    server = (shell := new_shell()).server.start()
    assert "No usage in this period" in server.api.get("/usage").text
    claude, codex, terminal = start(shell, "claude"), start(shell, "codex"), server.agent()
    for message in ("one", "crash", "hold go"):
        send(server, claude, message)
    send(server, codex, "one")
    server.submit(terminal, "hello")
    server.becomes(terminal, "done")
    report(server, terminal, usage={"costUsd": 1})
    charged(server, claude, [(None, 0.25)])
    charged(server, terminal, [(None, 1)])
    server.kill()
    shell.release("go")
    server.start()
    charged(server, claude, [(None, 0.25), (None, 0.5)])

    server.api.delete(f"/api/sessions/{terminal}")
    resumed = server.api.post(f"/api/sessions/{terminal}/resume").json()["id"]
    report(server, resumed, usage={"costUsd": 1.5})
    charged(server, resumed, [(None, 0.5)])

    lines = [line.split() for line in server.run("usage", "--days", "2").stdout.splitlines()]
    assert ["Codex", "1", "1,000", "100", "unknown"] in [line[:1] + line[-4:] for line in lines]
    assert lines[-2][-4:] == ["5", "1,000", "100", "$2.25+"]
    assert len(json.loads(server.run("usage", "--by", "turn", "--json").stdout)["turns"]) == 5


@pytest.mark.full
def test_a_take_over_counts_on_from_the_headless_turns(shell):
    server, session = shell.server, start(shell, "claude")
    send(server, session, "one")
    charged(server, session, [(None, 0.25)])
    server.api.post(f"/api/headless/{session}/take-over").raise_for_status()
    server.shows(session, "Stub agent")
    report(server, session, usage={"costUsd": 0.375})
    charged(server, session, [(None, 0.25), (None, 0.125)])
    server.api.post(f"/api/headless/{session}/hand-back").raise_for_status()
    send(server, session, "two")
    charged(server, session, [(None, 0.25), (None, 0.125), (None, 0.125)])


@pytest.mark.full
def test_an_upgrade_takes_in_what_was_stored_by_the_servers_days_and_old_turns_go(new_shell):
    server = (shell := new_shell(env={"TZ": "EAST-10"})).server.start()
    headless, run = start(shell, "claude"), launch(server, member("lead"))
    terminal = run.until("lead", lambda m: m["status"] == "running")["sessionId"]
    for message in ("one", "two", "three"):
        send(server, headless, message)
    report(server, terminal, usage={"inputTokens": 70})
    eventually(lambda: len(turns(server)) == 4)
    server.stop()
    evening = (datetime.now(UTC) - timedelta(5)).replace(hour=20)
    with closing(sqlite3.connect(server.data / "conductor.db")) as db:
        for number, at in {1: evening - timedelta(400), 2: evening}.items():
            db.execute("UPDATE turns SET ended_at = ? WHERE number = ?", (f"{at:%F %T}", number))
        db.executescript("DROP TABLE ledger; DROP TABLE meters")
    rerun_migration(server)
    server.start()

    assert server.api.get("/api/usage?days=1000").json()["total"]["turns"] == 3
    day = f"{evening + timedelta(1):%F}"
    that_day = server.api.get(f"/api/usage?since={day}&until={day}").json()
    assert [(line["id"], line["costUsd"]) for line in that_day["days"]] == [(day, 0.25)]
    assert share(server, "runs", run.id)["inputTokens"] == 70
    report(server, terminal, usage={"inputTokens": 100})
    charged(server, terminal, [(70, None), (30, None)])


def rerun_migration(server):
    scripts = ScriptDirectory(str(files("conductor.store") / "migrations"))
    [ours] = (each for each in scripts.walk_revisions() if each.path.endswith("_the_ledger.py"))
    engine = create_engine(f"sqlite:///{server.data}/conductor.db")
    with engine.begin() as connection, Operations.context(MigrationContext.configure(connection)):
        ours.module.upgrade()
    engine.dispose()


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("days=0", "days"),
        ("since=yesterday", "since"),
        ("since=2026-02-02&until=2026-02-01", "before it begins"),
        ("since=2026-02-02&days=3", "not both"),
        ("until=0001-01-01", "between"),
    ],
)
def test_a_bad_period_is_refused_with_its_cause(server, query, words):
    status, _, message = refusal(server.api.get(f"/api/usage?{query}"))
    assert (status, words in message) == (400, True), message


@pytest.mark.full
def test_a_period_can_end_earlier_and_old_turns_go_as_the_setting_says(new_server):
    server = new_server(config={"usageRetention": "30d"}).start()
    for _ in range(2):
        report(server, session := server.sh("read x"), usage={"costUsd": 1}, state="done")
        charged(server, session, [(None, 1)])
    server.stop()
    with closing(sqlite3.connect(server.data / "conductor.db")) as database, database:
        database.execute(
            "UPDATE ledger SET at = datetime(at, iif(rowid = 1, '-40', '-20') || ' days')"
        )
    server.start()
    until = (datetime.now(UTC) - timedelta(days=10)).date().isoformat()

    def listed(*period):
        return len(
            json.loads(server.run("usage", *period, "--by", "turn", "--json").stdout)["turns"]
        )

    eventually(lambda: listed("--days", "90") == 1)
    assert (listed("--days", "15"), listed("--days", "15", "--until", until)) == (0, 1)


def test_the_command_says_how_to_write_a_day(server):
    assert "YYYY-MM-DD" in server.run("usage", "--since", "yesterday").stderr
