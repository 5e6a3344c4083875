"""What a council has made, for its owner to judge. This blocks."""

from typing import NamedTuple

from conductor.council import plans
from conductor.council.checkout import Checkout
from conductor.council.council import Council
from conductor.council.shared import SharedBranch
from conductor.text import readable
from conductor.wording import clipped, some_of
from conductor.workspace import diffs
from conductor.workspace.diffs import Diff
from conductor.workspace.git import Git

MAX_PAPER_CHARS = 100_000
MAX_REVIEWS = 100


class Review(NamedTuple):
    diff: Diff  # of all that is merged, since the council began
    work: Diff  # that, without the plan and the reviews
    plan: str
    progress: plans.Progress
    reviews: dict[str, str]  # by path
    branches: list[str]
    worktrees: list[str]
    unmerged: dict[str, str]  # by councillor: what it has that the diff lacks


def of(council: Council) -> Review:
    shared, repository = SharedBranch(council), Git(council.place.source)
    tip = council.accepted_tip or shared.tip()

    def paper(path: str) -> str:
        return clipped(readable(shared.read(tip, path)), MAX_PAPER_CHARS)

    refs = ("for-each-ref", "--format=%(refname:lstrip=2)", f"refs/heads/council/{council.id}/")
    paths = (council.worktree(agent.name).path for agent in council.agents)
    unmerged = {a.name: _unmerged(council, a.name, repository, tip) for a in council.agents}
    diff, reviews = diffs.between(repository, f"{council.base}..{tip}"), shared.reviews(tip)
    return Review(
        diff,
        _without(diff, {readable(path) for path in (council.plan, *reviews)}),
        plan := paper(council.plan),
        plans.progress(plan),
        {readable(path): paper(path) for path in reviews[:MAX_REVIEWS]},
        repository.run(*refs).split(),
        [str(path) for path in paths if path.exists()],
        {name: words for name, words in unmerged.items() if words},
    )


def _without(diff: Diff, paths: set[str]) -> Diff:
    gone = [file for file in diff.files if file.path in paths]
    return Diff(
        [file for file in diff.files if file.path not in paths],
        diff.total_files - len(gone),
        diff.added - sum(file.added for file in gone),
        diff.removed - sum(file.removed for file in gone),
    )


def _unmerged(council: Council, name: str, repository: Git, tip: str) -> str:
    worktree, words = council.worktree(name), []
    if own := repository.commit_of(worktree.ref):
        subjects = repository.items("log", "-z", "--no-merges", "--format=%s", f"{tip}..{own}")
        words += [f"Commits: {some_of(subjects)}."] if subjects else []
    if (worktree.path / ".git").exists() and (changed := Checkout(worktree).uncommitted()):
        words.append(f"Uncommitted: {some_of(changed)}.")
    return " ".join(words)
