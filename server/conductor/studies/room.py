"""Giving a study its copy of the project and its sessions, and taking those away again."""

import asyncio
import shutil
from dataclasses import dataclass
from pathlib import Path

from conductor.errors import Conflict
from conductor.paths import abbreviate
from conductor.studies.prompts import CHANGES_FILE
from conductor.studies.study import Study
from conductor.studies.terms import ReviewTerms
from conductor.turns.asking import Asking
from conductor.turns.headless import Commission
from conductor.turns.rows import Setup
from conductor.turns.session import HeadlessSession
from conductor.workspace import copies
from conductor.workspace.repository.checkout import Checkout, NoRepository


@dataclass
class Room:
    asking: Asking
    folder: Path  # of the copies

    def session(self, study: Study, seat: str) -> HeadlessSession | None:
        return self.asking.find(study.session_key(seat))

    async def open(self, study: Study, env: dict[str, str] | None) -> None:
        """None of them can write, so they share one copy."""
        cwd = await asyncio.to_thread(self._furnish, study)
        asker = self.asking.sessions.find(study.asker_id or "")
        for seat in study.terms.seats:
            name = f"review-{seat}" if study.kind == "review" else seat
            setup = Setup(origin="study", key=study.session_key(seat), options=study.terms.options)
            await self.asking.engage(
                Commission(study.terms.engine, name, cwd, setup, asker, numbered=True, env=env)
            )

    async def dismiss(self, study: Study) -> None:
        await asyncio.gather(*map(self.asking.dismiss, map(study.session_key, study.terms.seats)))

    async def clear(self, study: Study) -> None:
        await self.dismiss(study)
        await asyncio.to_thread(shutil.rmtree, self.folder / study.id, ignore_errors=True)

    def _furnish(self, study: Study) -> Path:
        """Returns where its agents work. Outside git nothing says what to copy. Blocks."""
        terms = study.terms
        try:
            original = Checkout.around(study.project)
        except NoRepository:
            if isinstance(terms, ReviewTerms) and terms.base:
                words = (
                    f"{abbreviate(study.project)} is not in a git repository, so it has no base."
                )
                raise Conflict("not_a_repo", words) from None
            return study.project
        copy = self.folder / study.id / (original.top.name or "project")
        if original.directory != original.top:
            study.below = str(original.directory.relative_to(original.top))
            study.project = original.top
        if not isinstance(terms, ReviewTerms) or terms.all:
            copies.make(original, copy)
            return copy
        base = copies.base_of(original, terms.base)
        copies.make(original, copy)
        if copies.write_changes(original, copy, base, CHANGES_FILE):
            since = f"the changes since {base.name} ({base.commit[:8]}), committed or not"
            study.changes = since if base.name else "the uncommitted changes"
        elif terms.base:
            raise Conflict("no_changes", f"Nothing has changed since {terms.base}.")
        return copy
