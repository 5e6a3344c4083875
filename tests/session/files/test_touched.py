"""The list of touched files: what is reported, what git sees, and who is told."""

import json
import shlex
import sqlite3
import subprocess
from contextlib import closing

import pytest

from conductor.reports import MAX_FILES
from conductor.session.backlog import MAX_FILE_ENTRIES
from conductor.session.touches import MAX_TOUCHED
from tests.support.hosting import HOST_TOKEN
from tests.support.server import CONDUCTOR
from tests.support.touched import Touched
from tests.support.waiting import eventually

GIT = "git -c user.name=T -c user.email=t@example.com"
SEEN = "seen by git"


def sh(server, folder, script, session=None):
    env = server.variables(session) if session else server.env
    subprocess.run(["sh", "-ec", script], cwd=folder, env=env, check=True)


def post(server, session, **report):
    return server.api.post(f"/api/sessions/{session}/events", json={"type": "file", **report})


def report(server, session, op, path):
    post(server, session, op=op, path=str(path)).raise_for_status()


def hook(tool, **arguments):
    """A command that reports as Claude Code does."""
    payload = {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": arguments}
    return f"{CONDUCTOR} notify --hook claude {shlex.quote(json.dumps(payload))}"


def stored(server, table, session):
    with closing(sqlite3.connect(server.data / "conductor.db")) as database:
        query = f"SELECT count(*) FROM {table} WHERE session_id = ?"
        return database.execute(query, [session]).fetchone()[0]


def test_a_file_is_one_row_and_one_line_however_it_is_spelt(server, folder):
    (link := folder.with_suffix(".link")).symlink_to(folder)
    (folder / "sub").mkdir()
    session = server.sh("sleep 99", cwd=str(link))
    touched = Touched(server, session)
    version = touched.files.ask("touched")["version"]
    assert touched.files.ask("touched", unless=version)["unchanged"]

    for spelling in ("a.py", "./sub/../a.py", folder / "a.py", link / "a.py"):
        report(server, session, "edit", spelling)
    touched.files.hears(lambda news: news["news"] == "touched")
    notify = f"{CONDUCTOR} notify --event file --op read --path '../a b.py'"
    sh(server, folder / "sub", notify, session)

    touched.row("a b.py")
    assert [*touched.brief("op", "tool", "by", "count").items()] == [
        ("a b.py", ("read", "reported", "Stub", 1)),
        ("a.py", ("edit", "reported", "Stub", 4)),
    ]
    eventually(lambda: server.activity(session)[1:] == ["Edited a.py", "Read a b.py"])
    assert server.attention(session)["state"] == "idle"


def test_guests_are_told_no_name_that_they_may_not_see(server, folder):
    session, outside = server.sh("sleep 99", cwd=str(folder)), str(server.home / "notes")
    for path in ("../notes", ".env", "a.py"):
        report(server, session, "read", path)
    owner = Touched(server, session)
    assert "outside" not in owner.row("a.py")
    assert owner.row(outside)["outside"]
    for role, names in {"view": {"a.py"}, "control": {"a.py", ".env"}}.items():
        assert Touched(server, session, server.link(session, role)["token"]).rows().keys() == names


def test_a_bad_report_says_what_is_wrong(server, folder):
    session = server.sh("sleep 99", cwd=str(folder))
    for fields, words in [
        ({"path": "a"}, "op must be one of read, edit, write, delete"),
        ({"op": "edit"}, "path must be 1 to 4096 bytes"),
        ({"op": "edit", "path": "a\0"}, "with no NUL"),
        ({"op": "edit", "path": "."}, "is a folder"),
        ({"op": "edit", "path": "a", "type": "progress"}, "go with the event file"),
        ({"files": [{"op": "read", "path": "a/" * 2000}] * 10}, "in 28672 bytes"),
        ({"files": ["a"]}, "a list of objects"),
        ({"files": [{"op": "read", "path": "a"}] * (MAX_FILES + 1)}, "at most 100 files"),
    ]:
        assert words in post(server, session, **fields).json()["error"]["message"]


def test_an_edit_is_a_tool_use_for_programs_and_one_line_for_people(server, folder):
    session = server.sh(
        f"{hook('Edit', file_path='a')}; {hook('Edit', file_path='a')}", cwd=str(folder)
    )
    server.ended(session)
    assert [entry["message"] for entry in server.entries(session, "tool_use")] == ["Edit: a"] * 2
    for path in (f"/sessions/{session}", "/events"):
        page = server.api.get(path).text
        assert (page.count("Edited a"), page.count("Edit: a")) == (1, 0)


def test_a_flood_keeps_the_newest_files_and_pushes_no_question_out(server, folder):
    session = server.sh("sleep 99", cwd=str(folder))
    server.api.post(f"/api/sessions/{session}/attention", json={"state": "needs_input"})
    server.becomes(session, "needs_input")
    for start in range(0, MAX_TOUCHED + MAX_FILES, MAX_FILES):
        files = [{"op": "write", "path": str(n)} for n in range(start, start + MAX_FILES)]
        post(server, session, files=files).raise_for_status()

    touched, last = Touched(server, session), str(MAX_TOUCHED + MAX_FILES - 1)
    touched.row(last)
    assert [*touched.rows()] == [str(n + MAX_FILES) for n in reversed(range(MAX_TOUCHED))]
    eventually(lambda: server.activity(session)[-1] == f"Wrote {last}")
    assert len(server.entries(session, "file")) == MAX_FILE_ENTRIES
    assert server.entries(session, "attention")[0]["state"] == "needs_input"
    assert stored(server, "touches", session) == MAX_TOUCHED
    server.tidy()
    assert stored(server, "touches", session) == 0


def test_git_sees_what_no_hook_names_and_nothing_older(server, folder):
    sh(server, folder, f"""
        git init -q; for f in dirty again lost clean doomed named box; do echo 1 > $f; done
        echo ignored > .gitignore; git add .; {GIT} commit -qm first
        echo 2 | tee dirty again stray >/dev/null; rm lost box; mkdir box; echo 2 > box/old
    """)  # fmt: skip
    session = server.sh("sleep 99", cwd=str(folder))
    eventually(lambda: stored(server, "looks", session))
    sh(server, folder, f"""
        echo 3 | tee again clean named ignored "$(printf 'odd\\377\\nname')" >/dev/null
        rm doomed; {GIT} commit -qm second clean lost; {hook("Edit", file_path="named")}
    """, session)  # fmt: skip
    touched = Touched(server, session)
    touched.row("doomed")
    assert touched.brief("op", "tool", "count") == {
        "again": ("edit", SEEN, 1),
        "clean": ("edit", SEEN, 1),
        "doomed": ("delete", SEEN, 1),
        "odd\udcff\nname": ("write", SEEN, 1),
        "named": ("edit", "Edit", 1),
    }

    sh(server, folder, "git checkout -q again; echo 4 > named; rm stray")
    touched.files.ask("save", b"5\n", path="dirty", force=True)
    touched.files.ask("touched")
    touched.row("stray", op="delete")
    counts = {path: count for path, (count,) in touched.brief("count").items() if count > 1}
    assert counts == {"again": 2, "named": 2}
    assert touched.row("dirty")["tool"] == "editor"


@pytest.mark.full
def test_a_shell_is_looked_after_when_it_goes_quiet_and_when_it_ends(server, folder):
    sh(server, folder, "git init -q")
    session = server.shell(cwd=str(folder))
    touched = Touched(server, session)
    touched.files.viewer.type("echo > first\r")
    touched.row("first", op="write", tool=SEEN)
    touched.files.viewer.type("echo > last; exit\r")
    eventually(lambda: "Wrote last" in server.activity(session))


def test_nothing_is_lost_or_counted_twice_when_the_server_is_killed(new_shell, hosts):
    shell = new_shell(config={"hostTokens": [HOST_TOKEN]})
    server = shell.server.start()
    sh(server, server.project, f"""
        git init -q; touch lost doomed; git add .; {GIT} commit -qm first; rm lost; touch stray
    """)  # fmt: skip
    write = f"echo > a; {hook('Write', file_path='a')}"
    wait = "while [ ! -e ../go ]; do sleep 0.05; done"
    session = server.sh(f"{write}; {wait}; {write}; rm doomed; echo > b; touch ../done; sleep 99")
    write = hook("Write", file_path="hosted")
    twice = f"{write}; {wait}; {write}"
    host = hosts(server, server.url, "sh", "-c", f"{twice}; echo ove''r; sleep 99")
    name = shell.spawn("sh echo > h\nhold go\nsh cat h")
    child, hosted = shell.child(name)["sessionId"], host.session
    for each, message in {session: "Wrote a", child: "Wrote h"}.items():
        eventually(lambda each=each, message=message: message in server.activity(each))
    eventually(lambda: server.entries(hosted, "file") and stored(server, "looks", session))

    server.kill()
    (server.home / "go").touch()
    shell.release("go")
    eventually((server.home / "done").exists)
    host.prints("over")
    server.start()

    touched = Touched(server, session)
    touched.row("doomed")
    assert touched.brief("op", "tool", "count") == {
        "a": ("write", "Write", 2),
        "b": ("write", SEEN, 1),
        "doomed": ("delete", SEEN, 1),
    }
    assert Touched(server, child).row("h", op="read", tool="Bash")["count"] == 2
    eventually(lambda: server.api.get(f"/api/sessions/{hosted}/screen").is_success)
    assert Touched(server, hosted).row("hosted")["count"] == 2
    told = [(entry["path"], entry["op"], entry["tool"]) for entry in server.entries(hosted, "file")]
    assert told.count(("hosted", "write", "Write")) == 1
