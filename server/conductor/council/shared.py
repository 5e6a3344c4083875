"""A council's shared branch. These calls block.

It is never checked out. Each change is a commit made aside and then one move of the ref, so a
merge cannot be left half done, and no file of the owner's is touched. The git is the owner's, so
the repository's filters, merge drivers and signing apply.
"""

import tempfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from conductor.council import plans
from conductor.council.council import SHARED, Council
from conductor.errors import Conflict
from conductor.text import readable
from conductor.wording import some_of
from conductor.workspace.git import Git, OwnersGit
from conductor.workspace.landing import trial_merge


def free_path(source: Path, wanted: Path, mark: str, taken: set[str]) -> str:
    """For the plan or the reviews: as wanted, unless that is the owner's or would be ignored."""
    repository, folder = Git(source), source / wanted.parent
    tracked = repository.items("ls-tree", "-z", "--name-only", "HEAD", "--", f"./{wanted.parent}/")
    names = {path.name.casefold() for path in (*map(Path, tracked), *folder.iterdir())}
    as_file = wanted if wanted.suffix else wanted / "review.md"
    ignored = repository.attempt("check-ignore", "-q", "--", f"./{as_file}")[0] == 0
    if wanted.name in names or ignored or str(wanted) in taken:
        wanted = wanted.with_stem(f"{wanted.stem}-{mark}")
    return str(wanted)


class SharedBranch:
    def __init__(self, council: Council) -> None:
        self._council = council
        self._git = OwnersGit(council.place.source)
        self._ref = council.worktree(SHARED).ref

    def provide(self) -> None:
        if not self._git.commit_of(self._ref):
            self._git.run("update-ref", self._ref, self._council.base, "")

    # Reading

    def tip(self) -> str:
        if not (commit := self._git.commit_of(self._ref)):
            branch = self._council.worktree(SHARED).branch
            raise Conflict("branch_gone", f"The council's branch {branch} no longer exists.")
        return commit

    def has(self, commit: str) -> bool:
        return self._descends(self.tip(), commit)

    def is_landed(self) -> bool:
        target = self._git.commit_of(f"refs/heads/{self._council.target}")
        return self._descends(target or "HEAD", self.tip())

    def read(self, commit: str, path: str) -> str:
        """Empty if it has no such file."""
        code, text = self._git.attempt("cat-file", "--filters", f"{commit}:{path}", fine=(0, 128))
        return f"{text}\n" if text and not code else ""

    def reviews(self, commit: str) -> list[str]:
        """Anything else in their folder is work."""
        paths = self._listed(commit, f"{self._council.reviews}/")
        return [path for path in paths if PurePosixPath(path).suffix == ".md"]

    def _listed(self, commit: str, path: str) -> list[str]:
        listing = ("--literal-pathspecs", "ls-tree", "-z", "--name-only", commit, "--")
        return self._git.items(*listing, path)

    def _descends(self, commit: str, ancestor: str) -> bool:
        return self._git.attempt("merge-base", "--is-ancestor", ancestor, commit)[0] == 0

    # Changing

    def merge(self, theirs: str, message: str) -> None:
        """Or else raise what conflicts. The plan never does."""
        ours, plan = self.tip(), self._council.plan
        if self._descends(ours, theirs):
            return
        if self._descends(theirs, ours):
            self._git.run("update-ref", self._ref, theirs, ours)
            return
        tree, conflicts = trial_merge(self._git, ours, theirs)
        if others := [name for name in conflicts if name != plan]:
            words = f"Its work conflicts with the others' in {some_of(others)}, and is not merged."
            raise Conflict("conflict", words)
        if conflicts:
            base = self._git.run("merge-base", ours, theirs)
            text = plans.merged(*(self.read(commit, plan) for commit in (base, ours, theirs)))
            tree = self._edited(tree, {plan: text})
        self._commit(tree, message, ours, theirs)

    def record_rejection(self, feedback: str) -> None:
        council, tip = self._council, self.tip()
        plan, number = self.read(tip, council.plan), council.round.number
        if not plan.startswith(plans.rejected("", feedback, number)):
            tree = self._edited(tip, {council.plan: plans.rejected(plan, feedback, number)})
            self._commit(tree, f"Put the feedback on council {council.id} in its plan", tip)

    def remove_papers(self) -> None:
        """The plan and the reviews, if the council wrote them. Otherwise a path is the owner's."""
        council, tip = self._council, self.tip()
        own = council.accepted_tip  # `tip` may be the owner's, if this is done a second time
        papers = dict.fromkeys([*self._listed(own, council.plan), *self.reviews(own)])
        target = self._git.commit_of(f"refs/heads/{council.target}")
        if target and self._descends(target, tip):  # so that the owner's edits cannot conflict
            self.move_to(tip := target)
        if (tree := self._edited(tip, papers)) != self._git.run("rev-parse", f"{tip}^{{tree}}"):
            self._commit(tree, f"Remove the plan and the reviews of council {council.id}", tip)

    def move_to(self, commit: str) -> None:
        self._git.run("update-ref", self._ref, commit)

    def _edited(self, tree: str, files: Mapping[str, str | None]) -> str:
        """That tree, with these files written, or removed where they are None."""
        with tempfile.TemporaryDirectory() as scratch:
            env = {"GIT_INDEX_FILE": f"{scratch}/index"}
            self._git.run("read-tree", tree, env=env)
            for path, text in files.items():
                change = ["--force-remove", "--", path]
                if text is not None:
                    blob = self._git.run("hash-object", "-w", "--stdin", "--path", path, stdin=text)
                    change = ["--add", "--cacheinfo", f"100644,{blob},{path}"]
                self._git.run("update-index", *change, env=env)
            return self._git.run("write-tree", env=env)

    def _commit(self, tree: str, message: str, *parents: str) -> None:
        signs = self._git.attempt("config", "--type=bool", "commit.gpgSign")[1] == "true"
        flags = [*(word for parent in parents for word in ("-p", parent)), *["-S"] * signs]
        commit = self._git.run("commit-tree", *flags, tree, stdin=readable(message))
        self._git.run("update-ref", self._ref, commit, parents[0])
