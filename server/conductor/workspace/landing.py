"""Bringing a worktree's work into the checkout that it came from. These calls block."""

import os
import shutil
import tempfile
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from conductor.errors import Conflict
from conductor.paths import abbreviate
from conductor.text import readable
from conductor.wording import some_of
from conductor.workspace import diffs, worktrees
from conductor.workspace.diffs import Diff
from conductor.workspace.git import UNMERGED, Git, OwnersGit
from conductor.workspace.squashes import NOBODY, Landed, as_merged
from conductor.workspace.worktrees import Worktree

MAX_COMMITS_SHOWN = 100

Method = Literal["merge", "squash"]

# With submodule.recurse, taking a merge back would also reset the owner's work in each submodule.
_NOT_RECURSING = 'git() { command git -c submodule.recurse=false "$@"; }'
_STEPS = {  # each has the commit as its argument, and the message as its input
    "merge": 'git merge -q --no-ff --no-squash --commit --no-edit -m "$(cat)" "$1"',
    "squash": 'git merge -q --ff --squash "$1" </dev/null && git commit -q --allow-empty --file=-',
}
# A hook that reformats files and then refuses leaves edits, over which git will not reset. They
# cannot be told from any that the owner made meanwhile, so they go into a commit on no branch.
_UNDO = """
git update-index -q --refresh >/dev/null 2>&1
git reset -q --merge 2>/dev/null || {
    git diff-index --cached -z --name-only --diff-filter=d HEAD -- |
        git update-index --ignore-skip-worktree-entries --remove -z --stdin &&
        kept=$(git commit-tree -p HEAD -m "Edited during a landing" "$(git write-tree)") &&
        git reset -q --merge &&
        echo "The files that were edited meanwhile are kept in the commit $kept."
}
"""
_REBASING = ("rebase-merge", "rebase-apply")
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", *_REBASING)


class Commit(NamedTuple):
    id: str
    subject: str


class Preview(NamedTuple):
    branch: str
    target: str
    tip: str
    commits: list[Commit]  # that the target lacks, newest first
    diff: Diff
    uncommitted: Diff
    conflicts: list[str]
    obstacle: str  # why the checkout cannot take it now


def trial_merge(repository: OwnersGit, ours: str, theirs: str) -> tuple[str, list[str]]:
    """The tree that a merge would give, and its conflicts. No checkout is touched."""
    code, said = repository.attempt(
        *("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs),
        fine=(0, 1, 129),
    )
    if code == 129:
        raise Conflict("git_too_old", "Land needs git 2.38 or later on the server.")
    tree, *conflicts = said.split("\0")[:-1]
    return tree, conflicts or ["(directories)"] * code


def _owners_changes(checkout: OwnersGit, tree: str) -> list[str]:
    """Without its filter, git cannot tell whether a filtered file was edited. `land` can."""
    changed = worktrees.changed_files(checkout, untracked=False)
    for name in _lasting_submodules(checkout, changed, tree):
        del changed[name]
    if not (changed and isinstance(checkout, Git)):
        return list(changed)
    edited = "".join(f"{name}\0" for name, state in changed.items() if state == " M")
    said = checkout.items("check-attr", "-z", "--stdin", "filter", stdin=edited)
    filters = dict(zip(said[::3], said[2::3], strict=True))
    return [name for name in changed if filters.get(name, "unset") in ("unset", "unspecified")]


def _lasting_submodules(checkout: OwnersGit, changed: dict[str, str], tree: str) -> list[str]:
    """A merge leaves their folders alone, so one whose commit it moves looks changed afterwards."""
    unstaged = (name for name, state in changed.items() if state == " M")
    if not (folders := [f":(literal){n}" for n in unstaged if (checkout.directory / n).is_dir()]):
        return []
    return worktrees.submodules_among(checkout.items("ls-tree", "-z", tree, "--", *folders))


class Landing:
    def __init__(self, worktree: Worktree, others: list[Worktree]) -> None:
        """`others` share its repository. What one of them has landed counts as merged."""
        self._worktree = worktree
        self._others = others
        self._source, self._inside = Git(worktree.source), Git(worktree.path)
        self._present = (worktree.path / ".git").exists()
        self._own_tip = self._source.commit_of(worktree.ref)
        # The agent may have moved to a branch of its own.
        self.tip = self._inside.commit_of("HEAD") if self._present else self._own_tip
        self.branch = (self._present and self._inside.branch()) or worktree.branch
        lasts = worktree.target and self._source.commit_of(f"refs/heads/{worktree.target}")
        self.target = worktree.target if lasts else self._source.branch() or "HEAD"
        self.onto = lasts or self._source.commit_of("HEAD")

    # Looking

    def preview(self) -> Preview:
        commits = self._unmerged(self._require_tip())
        tree, conflicts = self._trial(self._source) if commits else ("", [])
        return Preview(
            readable(self.branch),
            readable(self.target),
            self.tip,
            commits,
            diffs.between(self._source, f"{self._ours}...{self.tip}") if commits else diffs.NOTHING,
            self._uncommitted(),
            [readable(name) for name in conflicts],
            self._unfinished() or (self._obstacle(self._source, tree) if commits else ""),
        )

    def conflicts(self) -> list[str]:
        return self._trial(self._source)[1]

    def _require_tip(self) -> str:
        if not self.tip:
            raise Conflict("branch_gone", f"The branch {self.branch} no longer exists.")
        return self.tip

    def _unmerged(self, *tips: str) -> list[Commit]:
        """A squash leaves no trace in git, so it counts while the commit that it made is there."""
        squashed = (each.tip for each in self._landed)
        lines = self._source.items(
            *("log", "-z", "--format=%h %s", f"-{MAX_COMMITS_SHOWN}", "--ignore-missing"),
            *(*tips, "--not", self.onto, *squashed, "--"),
        )
        return [Commit(*readable(line).split(" ", 1)) for line in lines]

    @cached_property
    def _landed(self) -> list[Landed]:
        """The landings that the target still has."""
        known = (Landed(other.landed, other.landed_as) for other in self._others if other.landed)
        unheard = (other.squashing for other in self._others if other.squashing)
        return [
            *(each for each in known if self._in_target(each.made)),
            *(Landed(tip, made) for tip, onto in unheard if (made := self._squash_of(tip, onto))),
        ]

    def _squash_of(self, tip: str, onto: str) -> str:
        """The commit with which the target went on from `onto`, if it is just that squash."""
        with suppress(Conflict):  # either commit may be gone
            since = f"{onto}..{self.onto}"
            if listed := self._source.run("log", "--first-parent", "--format=%H %T", since, "--"):
                made, tree = listed.split()[-2:]
                if tree == trial_merge(self._source, onto, tip)[0]:
                    return made
        return ""

    def _in_target(self, commit: str) -> bool:
        asking = ("merge-base", "--is-ancestor", commit, self.onto)
        return self._source.attempt(*asking, fine=(0, 1, 128))[0] == 0

    @cached_property
    def _ours(self) -> str:
        """The target, as if its squashes had been merges."""

        def git(*arguments: str) -> str:
            return self._source.attempt(*arguments, env=NOBODY)[1]

        return as_merged(git, self.onto, self._require_tip(), self._landed)

    def _trial(self, repository: OwnersGit) -> tuple[str, list[str]]:
        return trial_merge(repository, self._ours, self._require_tip())

    def _uncommitted(self) -> Diff:
        if not self._present:
            return diffs.NOTHING
        with tempfile.TemporaryDirectory() as scratch:  # an index in which new files show too
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            with suppress(FileNotFoundError):
                shutil.copy2(self._inside.own_file("index"), env["GIT_INDEX_FILE"])
            adding = ("add", "--intent-to-add", "--sparse", "--ignore-errors", ".")
            self._inside.attempt(*adding, env=env, fine=(0, 1, 128))
            return diffs.between(self._inside, "HEAD", env)

    def _unfinished(self) -> str:
        """In the middle of a rebase, its tip has only some of its commits."""
        detached = self._present and not self._inside.branch()
        if detached and any(self._inside.own_file(name).exists() for name in _REBASING):
            return "A rebase is under way in its worktree. Have that finished or aborted first."
        return ""

    def _obstacle(self, checkout: OwnersGit, tree: str) -> str:
        where = abbreviate(checkout.directory)
        if any(checkout.own_file(name).exists() for name in _UNDER_WAY):
            return f"A merge or a rebase is under way in {where}. Finish it first."
        if checkout.branch() != self.target:
            wanted = "a branch" if self.target == "HEAD" else readable(self.target)
            return f"Check out {wanted} in {where} first."
        if changed := _owners_changes(checkout, tree):
            return f"{where} has changes of yours: {some_of(changed)}. Commit or stash them first."
        if in_the_way := self._in_the_way(tree):
            return f"Files of yours in {where} would be overwritten: {some_of(in_the_way)}."
        return ""

    def _in_the_way(self, tree: str) -> list[str]:
        """git spares an untracked file, but would replace an ignored one without a word."""
        source = self._source
        listing = ("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", self.onto, tree)
        occupied = {found for name in source.items(*listing) if (found := self._occupant(name))}
        if not occupied:
            return []
        paths = (f":(literal){name}" for name in occupied)
        return source.items("ls-files", "-z", "--others", "--", *paths)

    def _occupant(self, name: str) -> str | None:
        """What is at this path, or is a file where the path needs a directory."""
        for path in (Path(name), *Path(name).parents[:-1]):
            if os.path.lexists(whole := self._worktree.source / path):
                is_folder = whole.is_dir() and not whole.is_symlink()
                return None if is_folder and path != Path(name) else str(path)
        return None

    # Acting, as the owner

    def commit(self, message: str) -> None:
        """Only what differs: the rest was checked out unfiltered, and must not be filtered now."""
        changed = worktrees.changed_files(self._inside, untracked=True) if self._present else {}
        if not changed:
            raise Conflict("nothing_to_commit", "There is no uncommitted work.")
        if unmerged := [name for name, state in changed.items() if state in UNMERGED]:
            raise Conflict("unmerged_files", f"Conflicts are unresolved in {some_of(unmerged)}.")
        owners = OwnersGit(self._worktree.path)
        unstaged = {name.rstrip("/") for name, state in changed.items() if state[1] != " "}
        gone = {name for name, state in changed.items() if state[1] == "D"}
        # `git add` refuses a path in an ignored folder, behind a link, or beside a sparse checkout.
        for how, names in ((["--force-remove"], gone), (["--add", "--replace"], unstaged - gone)):
            if listed := "".join(f"{name}\0" for name in sorted(names)):
                owners.run("update-index", *how, "-z", "--stdin", stdin=listed)
        owners.run("commit", "-q", "--file=-", stdin=message)

    def land(self, method: Method, message: str, seen_tip: str) -> str:
        """Returns the commit that it made. If it fails, the checkout is as it was."""
        if unfinished := self._unfinished():
            raise Conflict("checkout_not_ready", unfinished)
        if seen_tip and seen_tip != self._require_tip():
            raise Conflict("branch_moved", "The branch has new commits. Look at them first.")
        if not (commits := self._unmerged(self._require_tip())):
            raise Conflict("nothing_to_land", f"{self.target} has all of its commits already.")
        checkout = OwnersGit(self._worktree.source)
        tree, conflicts = self._trial(checkout)
        if conflicts:
            raise Conflict("conflict", f"It conflicts with {self.target} in {some_of(conflicts)}.")
        if obstacle := self._obstacle(checkout, tree):
            raise Conflict("checkout_not_ready", obstacle)
        usual = self._squash_message(commits) if method == "squash" else self._merge_message
        script = f"{_NOT_RECURSING}; {_STEPS[method]} || {{ {_UNDO} exit 1; }}"
        try:
            checkout.see_through(script, self._theirs(checkout, tree), stdin=message or usual)
        except Conflict as failure:
            raise Conflict("land_failed", f"Nothing was landed. {failure.message}") from None
        return checkout.commit_of("HEAD")

    def _theirs(self, checkout: OwnersGit, tree: str) -> str:
        """A commit whose merge gives `tree`. After a squash, the branch's own would not."""
        if self._ours == self.onto:
            return self.tip
        signs = checkout.attempt("config", "--type=bool", "commit.gpgSign")[1] == "true"
        making = ("commit-tree", *["-S"] * signs, "-p", self.tip, "-p", self.onto, tree)
        return checkout.run(*making, stdin=f"Merge branch '{self.target}' into {self.branch}\n")

    @property
    def _merge_message(self) -> str:
        return f"Merge branch '{self.branch}'"

    def _squash_message(self, commits: list[Commit]) -> str:
        if len(commits) == 1:
            return self._source.run("log", "-1", "--format=%B", commits[0].id, "--")
        subjects = "".join(f"\n* {commit.subject}" for commit in reversed(commits))
        return f"Squash branch '{self.branch}'\n{subjects}"

    # Tidying

    def tidy(self) -> None:
        """Remove the worktree and its branch, or raise the reason to keep them."""
        if work := worktrees.local_work(self._worktree):
            raise Conflict("uncommitted", f"It has work that is not committed: {some_of(work)}.")
        tips = filter(None, (self.tip, self._own_tip))
        if self.tip and (commits := self._unmerged(*tips)):
            subjects = some_of([commit.subject for commit in commits])
            raise Conflict("unmerged", f"It has commits that {self.target} lacks: {subjects}.")
        worktrees.remove(self._worktree, self._own_tip)
