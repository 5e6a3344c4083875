"""Sharing runs between those who ask, on a clock that skips every wait."""

import asyncio
import random
import selectors
from concurrent.futures import ThreadPoolExecutor

import pytest

from conductor.session.files import shared
from conductor.session.files.shared import Shared


class Hurried(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout + 1e-9
        return []


class Work:
    """Each run gives the time at which it began."""

    def __init__(self, takes_s):
        self.takes_s, self.runs, self.busy = takes_s, [], False
        self.shared = Shared(self.run)

    async def run(self):
        assert not self.busy
        self.runs.append(began := shared.monotonic())
        self.busy = True
        await asyncio.sleep(self.takes_s)
        self.busy = False
        return began


@pytest.fixture
def together(monkeypatch):
    """Runs some coroutines to their ends, and returns how long that took."""
    loop = asyncio.SelectorEventLoop(clock := Hurried())
    loop.time = lambda: clock.now
    monkeypatch.setattr(shared, "monotonic", loop.time)

    def together(*coroutines):
        began = clock.now
        with ThreadPoolExecutor() as pool:  # Playwright may have a loop running in this thread
            everything = asyncio.gather(*map(loop.create_task, coroutines))
            pool.submit(loop.run_until_complete, everything).result()
        return clock.now - began

    yield together
    loop.close()


@pytest.mark.parametrize("viewers", [1, 10])
def test_polls_cost_one_run_a_period_however_many_poll(together, viewers):
    work, rng = Work(0.1), random.Random(viewers)

    async def poll(phase):
        for turn in range(20):
            await asyncio.sleep(1002 + 3 * turn + phase - shared.monotonic())
            assert await work.shared.polled() > shared.monotonic() - 3.1

    together(*(poll(rng.uniform(0, 3)) for _ in range(viewers)), asyncio.sleep(600))
    assert len(work.runs) == 20


@pytest.mark.parametrize("seed", range(10))
def test_a_fresh_answer_is_from_a_run_that_began_after_the_request(together, seed):
    rng = random.Random(seed)
    work = Work(rng.choice([0.01, 0.5, 15]))

    async def ask():
        await asyncio.sleep(rng.uniform(0, 20))
        asked, patience = shared.monotonic(), rng.choice([0.005, None])
        if rng.random() < 0.3:
            await work.shared.polled()
            return
        try:
            answer = work.shared.fresh(guest=rng.random() < 0.5)
            assert await asyncio.wait_for(answer, patience) >= asked
        except TimeoutError:  # giving up takes the run from nobody else
            assert patience

    together(*(ask() for _ in range(60)), asyncio.sleep(100))
    assert work.runs


def test_a_burst_of_fresh_requests_costs_two_runs(together):
    work = Work(0.1)

    async def ask(after):
        await asyncio.sleep(after)
        await work.shared.fresh()

    together(*(ask(number / 1000) for number in range(50)))
    assert len(work.runs) == 2


@pytest.mark.parametrize(("guest", "most_a_second"), [(True, 1.01), (False, 2.7)])
def test_nobody_can_keep_git_running(together, guest, most_a_second):
    work = Work(0.1)

    async def insist():
        for _ in range(1000):
            await work.shared.fresh(guest=guest)

    took = together(insist(), insist(), insist())
    assert len(work.runs) / took <= most_a_second
