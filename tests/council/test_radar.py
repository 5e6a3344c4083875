"""Councillors on the conflict radar."""

import pytest

from tests.support.commons import Visitor, new_repository
from tests.support.councils import YES, Council
from tests.support.waiting import eventually


@pytest.mark.full
def test_their_code_conflicts_and_their_plan_does_not(server):
    repository = new_repository(server)
    scripts = {n: [f"echo {n} > plan.md; echo {n} > README.md; wait_for go; {YES}"] for n in "ab"}
    council = Council(server, repository, {"maxRounds": 1}, **scripts).start()
    onlooker = Visitor(server, repository.path)
    (conflict,) = eventually(lambda: onlooker.get("conflicts")["conflicts"])
    assert [file["path"] for file in conflict["files"]] == ["README.md"]
    council.release("go")
    council.ended()
