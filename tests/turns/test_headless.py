"""What a new server makes of the headless sessions that it finds."""

from unittest.mock import AsyncMock, Mock

from conductor.agents.engines.reader import Entry
from conductor.paths import DataDir
from conductor.turns.folder import HeadlessFolder, Secrets
from conductor.turns.headless import Headless
from conductor.turns.rows import Kept, Setup
from tests.support.waiting import finished


def test_a_session_whose_turns_went_to_its_heir_counts_on_from_its_transcript(tmp_path):
    """The heir may be removed, and this one resumed again."""
    kept = {}
    for name, turns in {"resumed": (1, 2), "unused": ()}.items():
        (folder := HeadlessFolder(DataDir(tmp_path).sessions / name)).create(
            Secrets({}, "", {}), None
        )
        folder.append(Entry("prompt", "hi", turn=turn) for turn in turns)
        kept[name] = Kept(Setup(origin="named", key=name, options={}), [], 0)
    facilities = Mock(log=Mock(load=AsyncMock(return_value=kept)), settings=Mock(data_dir=tmp_path))
    finished(Headless(facilities, Mock(), Mock(), Mock()).load())
    assert [each.last for each in kept.values()] == [2, 0]
