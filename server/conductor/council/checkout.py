"""A councillor's worktree, before and after its turn. These calls block.

Conductor commits and merges for a councillor, since one in a sandbox cannot write to git.
"""

import re
from contextlib import suppress

from conductor.errors import Conflict
from conductor.text import readable
from conductor.wording import some_of
from conductor.workspace import worktrees
from conductor.workspace.git import Git, OwnersGit
from conductor.workspace.landing import Landing
from conductor.workspace.worktrees import Worktree

_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


class Checkout:
    def __init__(self, worktree: Worktree) -> None:
        if not (worktree.path / ".git").exists():  # git would find the owner's checkout above it
            raise Conflict("worktree_gone", f"Its worktree {worktree.path} no longer exists.")
        self._worktree = worktree
        self._git = OwnersGit(worktree.path)

    def catch_up(self, shared_branch: str) -> str:
        """Merge the shared branch into it. Returns what its councillor must be told, if any."""
        failure = ""
        if not self._merging():
            try:
                self._git.run("merge", "-q", "--ff", "--no-edit", "--no-autostash", shared_branch)
            except Conflict as error:
                failure = readable(error.message)
        if conflicts := self._conflicts():
            return (
                f"Your work conflicts with the others' in: {readable(', '.join(conflicts))}. Those "
                "files now have conflict markers. Resolve them first, keeping both sides' intent."
            )
        return failure and (
            f"The others' work could not be merged into your worktree ({failure}). "
            f"Merge {shared_branch} yourself if you can. Otherwise it comes in the next round."
        )

    def commit(self, message: str) -> str:
        """Whatever its councillor left uncommitted. Returns the commit that it is then at."""
        if conflicts := self._conflicts():
            if marked := [name for name in conflicts if self._has_markers(name)]:
                raise Conflict("conflict", f"It left conflicts unresolved in {some_of(marked)}.")
            self._git.run("update-index", "--add", "--remove", "--", *conflicts)
        if self.uncommitted():
            Landing(self._worktree, []).commit(message)
        elif self._merging():  # resolved by keeping its own side
            self._git.run("commit", "-q", "--no-edit")
        return self._git.run("rev-parse", "HEAD")

    def uncommitted(self) -> list[str]:
        """Both gits must agree, since only some files were checked out through their filters."""
        return sorted(self._changed(self._git) & self._changed(Git(self._worktree.path)))

    def unfilter(self) -> None:
        """Tidying runs no filter, so it would take a filtered file for an edited one."""
        plain = Git(self._worktree.path)
        if alike := self._changed(plain) - self._changed(self._git):
            plain.run("--literal-pathspecs", "checkout", "--", *alike)

    def _changed(self, git: OwnersGit) -> set[str]:
        return set(worktrees.changed_files(git, untracked=True))

    def _merging(self) -> bool:
        return self._git.own_file("MERGE_HEAD").exists()

    def _conflicts(self) -> list[str]:
        entries = self._git.items("ls-files", "-z", "--unmerged")
        return sorted({entry.partition("\t")[2] for entry in entries})

    def _has_markers(self, name: str) -> bool:
        with suppress(OSError):
            path = self._worktree.path / name
            return path.is_file() and bool(_MARKER.search(path.read_bytes()))
        return False
