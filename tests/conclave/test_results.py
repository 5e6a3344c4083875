"""Each result is delivered once, whatever dies."""

import json
import random
import re
import select
import signal
from collections import Counter
from pathlib import Path

import psutil
import pytest

from conductor.paths import listen_unix
from tests.support.server import alive
from tests.support.waiting import PATIENCE_S, eventually


def test_a_waiter_that_is_killed_while_printing_loses_nothing(shell):
    child = shell.spawn("sh yes | head -c 1000000")
    blocked = shell.start("wait", child)
    assert blocked.stdout.read(4) == b"DONE"  # and the rest does not fit in the pipe
    assert shell.says("wait", child, "--timeout", "0").startswith("TIMEOUT")
    blocked.kill()
    assert len(shell.answer(child)) == 999_999

    shell.says("send", child, "sh yes | head -c 1000000")
    unheard = shell.start("wait", child)
    unheard.stdout.close()
    assert unheard.wait() == 1
    assert shell.child(child)["unread"] == 1


def test_waiters_share_the_results_out(shell):
    child = shell.spawn("hold go\nsay 1")
    for number in "23":
        shell.says("send", child, f"say {number}")
    waiters = [shell.start("wait", child) for _ in range(3)]
    shell.release("go")
    assert sorted(waiter.communicate()[0].split()[-1] for waiter in waiters) == [b"1", b"2", b"3"]


def test_turns_and_a_blocked_wait_outlast_the_server(new_shell):
    shell = new_shell()
    server = shell.server.start()
    child = shell.spawn("sh echo ran >> runs\nhold go\nsay one")
    shell.says("send", child, "history")
    waiter = shell.start("wait", child)
    server.kill()
    shell.release("go")
    eventually(lambda: not server.keepers(), "the turn to end with no server")
    server.start()
    assert waiter.communicate() == (f"DONE id={child} turn=1\none\n".encode(), b"")
    assert shell.answer(child) == "sh echo ran >> runs | history"
    assert (shell.cwd / "runs").read_text() == "ran\n"
    assert server.screen(shell.child(child)["sessionId"]).count("● Bash") == 1


@pytest.mark.full
def test_a_wait_starts_the_server_again_itself(new_shell):
    shell = new_shell()
    server = shell.server.start()
    child = shell.spawn("hold go\nsay one")
    waiter = shell.start("wait", child)
    server.stop()
    shell.release("go")
    assert waiter.communicate(timeout=PATIENCE_S)[0].endswith(b"\none\n")


@pytest.mark.parametrize(
    "number", [pytest.param(signal.SIGTERM, marks=pytest.mark.full), signal.SIGKILL]
)
def test_a_turn_whose_keeper_dies_fails_and_the_next_runs(shell, number):
    child = shell.spawn("hold go")
    shell.says("send", child, "say next")
    shell.server.keepers()[0].send_signal(number)
    assert "The turn was lost" in shell.run("wait", child)[1]
    shell.release("go")
    assert shell.answer(child) == "next"


def test_what_forks_the_keepers_is_replaced_if_it_dies_and_goes_with_its_server(new_shell):
    shell = new_shell()
    server = shell.server.start()

    def forker():
        return psutil.Process(eventually(server.keepers)[0].ppid())

    first = shell.spawn("hold go\nsay one")
    forker().kill()
    shell.release("go")
    assert shell.answer(first) == "one"
    second = shell.spawn("hold on\nsay two")
    pid = forker().pid
    server.restart()
    eventually(lambda: not alive(pid), "it to end")
    shell.release("on")
    assert shell.answer(second) == "two"


def test_a_parent_in_our_terminal_is_typed_to_once_it_rests(shell):
    server = shell.server
    parent = server.agent()
    inside = shell.inside(parent)
    server.submit(parent, "work")
    server.becomes(parent, "working")
    waited, pushed = inside.spawn("say for the waiter"), inside.spawn("say pushed")
    large = inside.spawn("sh yes | head -c 300000")
    assert inside.answer(waited) == "for the waiter"
    server.release()
    eventually(lambda: len(server.did(parent, "prompt")) == 3, "two pushes")
    long, short = sorted(server.did(parent, "prompt")[1:], key=len, reverse=True)
    assert short == f"[conclave] DONE id={pushed} turn=1\npushed"
    assert long.startswith(f"[conclave] DONE id={large} turn=1\nThis message is too long")
    assert Path(long.split()[-1]).read_text().count("y\n") == 149_999
    eventually(lambda: not any(shell.child(c)["unread"] for c in (waited, pushed, large)))


@pytest.mark.full
def test_a_result_waits_for_a_parent_that_is_resumed(shell):
    server = shell.server
    parent = server.agent(prompt="hello")
    server.becomes(parent, "done")
    child = shell.inside(parent).spawn("hold go\nsay late")
    server.api.delete(f"/api/sessions/{parent}")
    shell.release("go")
    assert shell.settled(child)["unread"] == 1
    heir = server.api.post(f"/api/sessions/{parent}/resume").json()["id"]
    server.shows(heir, f"DONE id={child}")
    assert server.did(heir, "prompt") == [f"[conclave] DONE id={child} turn=1\nlate"]
    assert shell.inside(heir).says("list").startswith(f"id={child} ")


@pytest.mark.full
def test_a_grandchilds_result_is_the_childs_next_turn(shell):
    child = shell.spawn("sh conclave doctor; conclave spawn --harness codex --name g 'say deep'")
    first, spawned = shell.answer(child).splitlines()
    assert first == f"CHILD id={child}"
    grandchild = spawned.split()[1][3:]
    assert shell.answer(child) == f"[conclave] DONE id={grandchild} turn=1\ndeep"
    assert shell.child(grandchild)["parent"] == child
    assert grandchild not in shell.says("list")
    assert shell.having(CONCLAVE_SELF=child).says("list").startswith(f"id={grandchild} ")
    assert shell.having(CONCLAVE_SELF=child).says("doctor") == first
    shell.says("send", grandchild, 'sh conclave send "$CONCLAVE_PARENT" "say from below"')
    assert shell.answer(grandchild) == f"SENT id={child} turn=3"
    assert shell.answer(child) == "from below"


def test_a_result_stays_unread_while_its_parents_turn_cannot_start(shell):
    (place := shell.cwd / "place").mkdir()
    (shell.cwd / "brief").write_text("hold go\nsay deep")
    child = shell.spawn("sh conclave spawn --harness claude --cwd .. <../brief", "--cwd", "place")
    grandchild = shell.answer(child).split()[1][3:]
    place.rmdir()
    shell.release("go")
    assert shell.run("wait", child)[1].startswith(f"FAILED id={child} turn=2")
    assert shell.says("wait", child, "--timeout", "1").endswith("idle")  # it is not tried again
    assert shell.child(grandchild)["unread"] == 1
    place.mkdir()
    shell.says("send", child, "say back")
    assert shell.answer(child) == "back"
    assert shell.answer(child) == f"[conclave] DONE id={grandchild} turn=1\ndeep"
    assert shell.child(grandchild)["unread"] == 0


@pytest.mark.full
@pytest.mark.parametrize("occasion", ["hand-back", "resume", "restart"])
def test_a_result_that_its_parent_could_not_take_is_offered_again(new_shell, occasion):
    server = (shell := new_shell()).server.start()
    (place := shell.cwd / "place").mkdir()
    (shell.cwd / "brief").write_text("hold go\nsay deep")
    child = shell.spawn("sh conclave spawn --harness claude --cwd .. <../brief", "--cwd", "place")
    grandchild = shell.answer(child).split()[1][3:]
    place.rmdir()
    shell.release("go")
    assert shell.run("wait", child)[1].startswith(f"FAILED id={child} turn=2")
    place.mkdir()
    if occasion == "restart":
        server.restart()
    elif occasion == "resume":
        shell.session("stop", child)
        shell.session("resume", child)
    else:
        server.api.post(f"/api/headless/{shell.child(child)['sessionId']}/take-over")
        shell.session("hand-back", child)

    eventually(lambda: shell.child(grandchild)["unread"] == 0, "the push")
    pushed = f"[conclave] DONE id={grandchild} turn=1"
    if not any(pushed in log.read_text() for log in place.glob("*.log")):  # typed in its terminal
        assert shell.answer(child) == f"{pushed}\ndeep"
    assert shell.says("wait", child, "--timeout", "1").endswith("idle")


def test_a_childs_result_is_its_senders_unless_that_gave_up(shell):
    child = shell.spawn("say one")
    shell.answer(child)
    waiter = shell.start("wait", child)
    assert shell.session("send", child, "sh sleep .3; echo mine") == "mine"
    assert "--turn 3" in shell.session_refuses("send", child, "hold go\nsay late", "-t", "200")
    shell.release("go")
    assert waiter.communicate()[0].decode() == f"DONE id={child} turn=3\nlate\n"
    assert shell.child(child)["unread"] == 0
    assert shell.session("status", child, "--turn", "2").endswith("Turn 2, done:\nmine")
    assert "has no turn 4" in shell.session_refuses("status", child, "--turn", "4")


def test_an_agent_elsewhere_is_reached_by_its_own_inbox_or_the_result_stays(shell, tmp_path):
    (tmp_path / "sessions").mkdir()
    facts = {"sessionId": "s-1", "messagingSocketPath": str(tmp_path / "inbox")}
    (tmp_path / "sessions/7.json").write_text(json.dumps(facts))
    (tmp_path / "sessions/8.json").write_text("{torn")
    live, dead = (
        shell.having(CLAUDE_CODE_SESSION_ID=name, CLAUDE_CONFIG_DIR=str(tmp_path))
        for name in ("s-1", "s-2")
    )

    def received():
        assert select.select([inbox], [], [], PATIENCE_S)[0]
        with inbox.accept()[0] as peer, peer.makefile() as lines:
            return json.loads(lines.readline())["message"]["content"]

    with listen_unix(tmp_path / "inbox") as inbox:
        orphan = dead.spawn("say unheard")
        child = live.spawn('sh conclave send "$CONCLAVE_PARENT" early')
        assert received() == "early"
        assert received() == f"[conclave] DONE id={child} turn=1\nSENT id=claude:s-1"
        assert live.says("doctor") == "PROBED address=claude:s-1"
        assert "probe" in received()
    assert (live.says("list").count("id="), shell.says("list")) == (1, "")
    session = shell.child(orphan)["sessionId"]
    eventually(lambda: any("stays unread" in words for words in shell.server.activity(session)))
    assert (shell.child(child)["unread"], dead.answer(orphan)) == (0, "unheard")


@pytest.mark.timeout(400)
@pytest.mark.parametrize(
    ("seed", "rounds"), [(1, 2), *(pytest.param(s, 12, marks=pytest.mark.full) for s in (2, 3, 4))]
)
def test_every_result_is_delivered_though_server_and_waiters_are_killed(new_shell, seed, rounds):
    chance, shell = random.Random(seed), new_shell()
    server = shell.server.start()
    parent = server.agent()
    inside = shell.inside(parent)
    children = [inside.spawn("say first") for _ in range(2)]
    expected = {(child, "first") for child in children}
    senders, waiters, printed, repeatable = [], [], [], 0

    for number in range(rounds):
        for child in children:
            word = f"word{number}{child}"
            script = f"sh echo {word} >> runs; sleep {chance.random():.2f}\nsay {word}"
            senders.append(inside.start("send", child, script))
            expected.add((child, word))
            if chance.random() < 0.7:
                waiters.append(inside.start("wait", child, "--timeout", "3"))
        select.select([], [], [], chance.random() * chance.choice([0.3, 1, 6]))  # a random moment
        if waiters and chance.random() < 0.6:
            (victim := waiters.pop(chance.randrange(len(waiters)))).kill()
            printed.append(victim.communicate()[0].decode())
            repeatable += printed[-1].startswith("DONE")  # killed between printing and saying so
        if chance.random() < 0.8:
            server.restart()

    assert [sender.wait(PATIENCE_S) for sender in senders] == [0] * len(senders)
    printed += [waiter.communicate()[0].decode() for waiter in waiters]
    for child in children:
        eventually(lambda c=child: not shell.settled(c)["unread"], "the pushes")
    server.becomes(parent, "done")
    heard = "\n".join(printed + server.did(parent, "prompt"))
    delivered = Counter(re.findall(r"DONE id=(\S+) turn=\d+\n(\S+)", heard))
    assert set(delivered) == expected
    assert delivered.total() - len(expected) <= repeatable
    assert sorted((shell.cwd / "runs").read_text().split()) == sorted(
        word for _, word in expected if word != "first"
    )
