"""A run and its members as the pages tell them."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from conductor.agents.agent import Agent
from conductor.crews.run import Member, Run
from conductor.crews.shape import Shape
from conductor.session.session import Session
from conductor.wording import counted
from conductor.workspace.worktrees import Worktree


@dataclass(frozen=True)
class Standing:
    run: Run
    member: Member
    agent: Agent | None
    session: Session | None
    worktree: Worktree | None

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def state(self) -> str:
        """Its session's attention while it runs. Else pending, starting, ended or failed."""
        if self.member.status == "running" and self.session:
            return self.session.state.attention.state
        return "failed" if self.member.ending == "failed" else self.member.status

    @property
    def words(self) -> str:
        member = self.member
        if member.ending:
            return member.error or member.ending.replace("_", " ")
        if member.status == "pending":
            if not self.run.live:
                return "not started"
            leader = member.role.leader
            return f"starts after {leader} is done" if leader else "waits for Start now"
        if self.session and self.session.state.knowledge.progress.setting_up:
            return "setting up"
        return self.state.replace("_", " ")

    @property
    def question(self) -> str:
        if self.session and self.state == "needs_input":
            return self.session.state.attention.message or "Needs input"
        return ""

    @property
    def action(self) -> str:
        """What its button does: "start", "resume" or nothing."""
        if self.member.live or self.run.stopping or self.run.resumed_as:
            return ""
        return "resume" if self.member.session_id or self.member.resumes else "start"


@dataclass(frozen=True)
class Overview:
    run: Run
    members: dict[str, Standing]

    @cached_property
    def shape(self) -> Shape:
        return Shape.of([member.role for member in self.run.members])

    @property
    def asking(self) -> list[Standing]:
        return [standing for standing in self.members.values() if standing.question]

    @property
    def state(self) -> str:
        return "needs_input" if self.asking else self.run.status

    @property
    def worktrees(self) -> list[Worktree]:
        return [standing.worktree for standing in self.members.values() if standing.worktree]

    @property
    def progress(self) -> list[str]:
        """Such as "3 running", "review needs you", "docs waits for Start now"."""
        members = self.members.values()
        running = sum(each.member.live and not each.question for each in members)
        pending = [each for each in members if each.state == "pending"]
        later = sum(bool(each.member.role.leader) for each in pending)
        return [
            *([f"{running} running"] if running else []),
            *(f"{each.name} needs you" for each in self.asking),
            *(f"{each.name} {each.words}" for each in pending if not each.member.role.leader),
            *([f"{later} to start later"] if later else []),
        ]

    @property
    def remarks(self) -> list[str]:
        """Who asks, what failed, how many were cut off, and what changed."""
        members = self.run.members
        remarks = [f"{each.name} asks: {each.question}" for each in self.asking]
        remarks += [f"{member.name}: {member.error}" for member in members if member.error]
        unfinished = (member.ending for member in members if not member.done_at)
        if cut_off := sum(ending in ("stopped", "not_started") for ending in unfinished):
            remarks.append(f"{cut_off} cut off")
        if changed := [each for each in self.worktrees if each.added or each.removed]:
            added, removed = sum(w.added for w in changed), sum(w.removed for w in changed)
            branches = counted(len(changed), "branch", "branches")
            remarks.append(f"+{added} \N{MINUS SIGN}{removed} on {branches}")
        return remarks

    @property
    def handed(self) -> list[tuple[str, str, int, str]]:
        """For each two members: from, to, how many were delivered, and the last message."""
        delivered = [each for each in self.run.handoffs if each.delivered_at]
        counts = Counter((each.sender, each.to) for each in delivered)
        last = {(each.sender, each.to): each.message for each in delivered}
        return [(*pair, count, last[pair]) for pair, count in counts.items()]
