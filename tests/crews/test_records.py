"""What is left of a run whose record has been dropped."""

import gc
import weakref

from conductor.auth.links import Links
from conductor.crews.plan import Plan
from conductor.crews.run import Run
from conductor.crews.runs import Runs
from conductor.hub.changes import Changes
from conductor.store.database import Database
from tests.support.crews import member
from tests.support.waiting import finished


def new_run(run_id):
    plan = Plan.model_validate({"name": "team", "members": [member("a")]})
    run = Run(run_id, "team", "", plan, "/", None, False)
    run.join(plan.members[0])
    return run


def after_its_drop(folder, look):
    """`look` is given a run whose member could not start, once a newer run has pushed it out."""

    async def drop():
        await (database := Database(folder / "runs.db")).open()
        runs, old = Runs(database, Links(database), Changes(), kept=0), new_run("old")
        try:
            await runs.add(old)
            old.members[0].begin()
            await runs.save(old)
            old.members[0].give_up("failed")
            old.settle()
            await runs.save(old)
            await runs.add(new_run("new"))
            return await look(runs, old)
        finally:
            await database.close()

    return finished(drop())


def test_a_member_that_could_not_start_goes_with_its_run(tmp_path):
    async def is_held(_, old):
        its_member = weakref.ref(old.members.pop())
        gc.collect()
        return its_member() is not None

    assert not after_its_drop(tmp_path, is_held)


def test_saving_does_not_bring_it_back(tmp_path):
    """Resuming the oldest as a new run drops its record, and then saves it."""

    async def stored(runs, old):
        await runs.save(old)
        await runs.load()
        return [run.id for run in runs]

    assert after_its_drop(tmp_path, stored) == ["new"]
