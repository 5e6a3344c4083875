import asyncio
from types import SimpleNamespace

from conductor.protocol import Size
from conductor.session.scribe import Scribe
from conductor.session.state import Activity, Profile, State, now
from tests.support.waiting import PATIENCE_S, finished


def test_a_fault_in_one_write_leaves_nobody_waiting_and_spoils_no_other(caplog):
    stored = []

    async def record(_profile, _state, activity):
        if activity[0].message == "faulty":
            raise TypeError("a fault")
        stored.extend(entry.message for entry in activity)

    async def scenario():
        profile = Profile("id", "mine", "stub", "Stub", "ST", "/", [], now())
        scribe = Scribe(profile, State(Size(80, 24)), SimpleNamespace(record=record), id)
        scribe.note([Activity("progress", "faulty")])
        failure = await scribe.stored()
        scribe.note([Activity("progress", "sound")])
        return failure.code, await scribe.stored()

    assert finished(asyncio.wait_for(scenario(), PATIENCE_S)) == ("not_stored", None)
    assert stored == ["sound"]
    assert "TypeError: a fault" in caplog.text
