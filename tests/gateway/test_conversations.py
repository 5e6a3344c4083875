"""Which requests share an agent, and what each agent is told."""

import json
import random
import re
import time
from contextlib import suppress

import openai
import pytest

from tests.support.waiting import eventually

full = pytest.mark.full


@pytest.mark.fault(26)
def test_a_new_session_key_is_told_what_it_is_asked_to_repeat(chatter):
    chatter.ask("the code is 4417", "Noted.", "repeat it", chat="never-seen")
    (heard,) = chatter.heard()
    assert heard.index("the code is 4417") < heard.index("Noted.") < heard.index("repeat it")


def test_a_new_conversation_is_given_the_whole_history_and_later_only_the_news(chatter):
    chat = ["the code is 4417", "Noted.", "say 4417"]
    assert chatter.ask(*chat, chat="fresh") == "4417"
    assert chatter.ask(*chat, "4417\n", "say next", chat="fresh") == "next"
    assert chatter.ask("say next", "next", "say last", chat="fresh") == "last"
    first, *later = chatter.heard()
    assert '<message role="user">the code is 4417</message>' in first
    assert '<message role="assistant">Noted.</message>' in first
    assert later == ["say next", "say last"]


def test_two_chats_that_share_a_system_prompt_never_see_each_other(server, chatter):
    sessions = {}
    for name in ("ann", "bob"):
        assert chatter.ask(f"I am {name}", system="Be brief.") == f"I am {name}"
        sessions[name] = chatter.session
    for name, session in sessions.items():
        told = chatter.ask(f"I am {name}", f"I am {name}", "history", system="Be brief.")
        assert (told, chatter.session) == (f"I am {name} | history", session)
    [key] = {each["key"] for each in chatter.conversations()}
    assert re.fullmatch("sys-[0-9a-f]{12}", key)
    assert server.session(sessions["ann"])["name"] == f"openai-{key}"
    assert chatter.status()["options"]["appendSystemPrompt"] == "Be brief."


def test_the_header_comes_before_the_user_and_a_reset_begins_anew(server, chatter):
    chatter.ask("one", chat="a", user="u")
    first = chatter.session
    assert chatter.ask("history", user="u") == "history"
    assert chatter.ask("history", user="u") == "history | history"
    assert chatter.ask("history", chat="a", user="other") == "one | history"
    assert chatter.ask("history", chat="a", reset="TRUE") == "history"
    assert server.session(first)["status"] == "stopped"
    assert [each["name"] for each in chatter.conversations()] == ["openai-u", "openai-a"]


@full
def test_an_edited_chat_gets_an_agent_that_never_heard_the_old_branch(chatter):
    chatter.ask("one", chat="a")
    chatter.ask("one", "one", "regretted", chat="a")
    chatter.ask("one", "one", "say better", chat="a")
    [told] = chatter.heard()
    assert ("one</message>" in told, "regretted" in told) == (True, False)
    assert len(chatter.conversations()) == 1


@full
def test_instructions_last_until_others_come(chatter):
    chatter.ask("one", chat="a", system="Old rules.")
    chatter.ask("two", chat="a")
    chatter.ask("three", chat="a", system="New rules.")
    chatter.ask("four", chat="a", system="New rules.")
    one, two, three, four = chatter.heard()
    assert (one, two, four) == ("one", "two", "four")
    assert three.endswith("<instructions>\nNew rules.\n</instructions>\n\nthree")


@full
def test_a_chat_keeps_its_past_through_a_change_of_model_and_of_engine(chatter):
    chatter.ask("the code is 4417\nsay Noted.", chat="a", system="Rules.", model="opus")
    session = chatter.session
    assert "--model=haiku" in json.loads(chatter.ask("argv", chat="a", model="haiku"))
    assert chatter.session == session
    chatter.ask("say moved", chat="a", model="composer-2")
    [told] = chatter.heard()
    assert all(words in told for words in ("\nRules.\n", "the code is 4417", ">Noted.<"))
    assert [each["engine"] for each in chatter.conversations()] == ["cursor"]


def test_a_context_over_80_percent_is_compacted_before_the_next_message(chatter):
    chatter.ask("fill 80", chat="a")
    chatter.ask("fill 81", chat="a")
    assert chatter.ask("history", chat="a") == "fill 80 | fill 81 | /compact | history"


@full
def test_the_requests_of_one_chat_take_turns_while_others_go_on(server, chatter, meanwhile):
    first = meanwhile(chatter.ask, "hold go", chat="a")
    chatter.at_work()
    second = meanwhile(chatter.ask, "history", chat="a")
    assert chatter.ask("say free", chat="b") == "free"
    server.release()
    assert (first.result(), second.result()) == ("hold go", "hold go | history")


@full
def test_a_reset_or_the_owner_ends_a_turn_and_its_client_is_told(server, chatter, meanwhile):
    stuck = meanwhile(chatter.ask, "hold never", chat="a")
    chatter.at_work()
    assert chatter.ask("history", chat="a", reset="1") == "history"
    assert stuck.exception().code == "turn_cancelled"

    stuck = meanwhile(chatter.ask, "hold never", chat="a")
    eventually(lambda: "hold never" in chatter.heard())
    server.api.delete(f"/api/sessions/{(stopped := chatter.session)}")
    assert stuck.exception().code == "turn_cancelled"
    assert chatter.ask("history", chat="a") == "history | hold never | history"
    assert server.session(chatter.session)["resumedFrom"] == stopped

    for _ in ("stop", "remove"):
        server.api.delete(f"/api/sessions/{chatter.session}")
    assert chatter.ask("history", chat="a") == "history"


@full
def test_a_request_that_hangs_up_while_it_waits_reaches_no_agent(server, chatter, meanwhile):
    first = meanwhile(chatter.ask, "hold go", chat="a")
    chatter.at_work()
    with chatter.waiting("unwanted", "a"):
        chatter.ask("say a while", chat="b")
    chatter.ask("say another while", chat="b")
    server.release()
    first.result()
    assert chatter.ask("history", chat="a") == "hold go | history"


@full
def test_hang_ups_and_resets_at_any_moment_leave_nothing_at_work(configured, meanwhile):
    chatter = configured(maxSessions=2, idleTimeout="1s")

    def pester(dice):
        for _ in range(15):
            chat, stream = dice.choice("abc"), dice.random() < 0.5
            with chatter.waiting("say begun\nhold never", chat, stream=stream):
                time.sleep(dice.random() ** 3 / 2)
                if dice.random() < 0.2:
                    with suppress(openai.InternalServerError):  # full, or reset by another
                        chatter.ask("hi", chat=chat, reset="1")

    for pestering in [meanwhile(pester, random.Random(seed)) for seed in range(3)]:
        pestering.result()
    eventually(lambda: not (chatter.conversations() or chatter.server.keepers()), "all to close")
    assert [chatter.ask(f"say {chat}", chat=chat) for chat in "abc"] == [*"abc"]


@full
def test_a_chats_past_outlasts_an_engine_that_fails_at_once(chatter):
    chatter.ask("the code is 4417", chat="a")
    with pytest.raises(openai.InternalServerError):
        chatter.ask("fail", chat="a", model="codex")
    chatter.ask("repeat it", chat="a")
    assert "the code is 4417" in chatter.heard()[0]


@full
def test_instructions_too_long_for_a_command_line_go_in_the_message(chatter):
    assert chatter.ask("say fine", system="rule\n" * 30_000) == "fine"
    assert chatter.heard()[0].count("rule\n") == 30_000


@full
@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_request_sent_again_after_a_restart_gets_the_turn_that_ran_on(configured, meanwhile, end):
    chatter = configured()
    server, chat = chatter.server, ["one", "one", "sh echo ran >> log\nhold go\nhistory"]
    chatter.ask("one")
    session, lost = chatter.session, meanwhile(chatter.ask, *chat)
    eventually((server.project / "log").exists)
    getattr(server, end)()
    assert isinstance(lost.exception(), openai.APIError)
    server.start().release()
    answer = chatter.ask(*chat)
    assert answer.endswith("one | sh echo ran >> log")
    assert (server.project / "log").read_text() == "ran\n"
    assert chatter.ask(*chat, answer, "say on") == "on"
    assert (chatter.session, chatter.status()["turns"]) == (session, 3)
