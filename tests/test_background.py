import asyncio

import pytest

from conductor.background import Tasks, all_to_their_end, set_within, spawn
from conductor.errors import Unavailable
from tests.support.waiting import finished


async def fail(error):
    raise error


def test_a_fault_is_logged_at_once_although_its_task_is_held(caplog):
    async def scenario():
        await asyncio.wait([held := spawn(fail(KeyError("a fault")))])
        return held

    held = finished(scenario())
    [record] = caplog.records
    assert record.exc_info[1] is held.exception()


def test_a_failure_in_words_is_one_line_and_a_cancellation_is_none(caplog):
    async def scenario():
        (waiting := spawn(asyncio.Event().wait())).cancel()
        await asyncio.wait([waiting, spawn(fail(Unavailable("full", "The disk is full.")))])

    finished(scenario())
    assert [(r.getMessage(), r.exc_info) for r in caplog.records] == [("The disk is full.", None)]


def test_closing_waits_until_each_task_has_cleaned_up():
    tasks, cleaned = Tasks(), []

    async def work(number):
        try:
            await asyncio.Event().wait()
        finally:
            await asyncio.sleep(0)
            cleaned.append(number)

    async def scenario():
        for number in range(3):
            tasks.start(work(number))
        await asyncio.wait([tasks.start(asyncio.sleep(0))])
        assert len(tasks) == 3
        await tasks.close()
        assert (sorted(cleaned), len(tasks)) == ([0, 1, 2], 0)

    finished(scenario())


def test_a_failure_is_raised_only_after_the_others_have_ended():
    ended = []

    async def slow():
        for _ in range(10):
            await asyncio.sleep(0)
        ended.append("slow")

    with pytest.raises(KeyError):
        finished(all_to_their_end([fail(KeyError()), slow()]))
    assert ended == ["slow"]


def test_a_wait_says_whether_its_event_came():
    async def scenario():
        event = asyncio.Event()
        assert not await set_within(event, 0)
        asyncio.get_running_loop().call_soon(event.set)
        assert await set_within(event, None)

    finished(scenario())
