"""A crew while it is being edited. It may be wrong in any way until it is saved as a plan."""

import secrets
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from itertools import count
from typing import Any

from starlette.datastructures import FormData

from conductor.crews.plan import MAX_MEMBERS, Plan, Role, Spot, circle, flaw
from conductor.crews.shape import Ruled, Shape
from conductor.text import with_line_feeds

AT_LAUNCH, BY_HAND = "immediately", "manual"  # any other start is the key of a row

_YOLO = {"": None, "on": True, "off": False}
_SETTINGS = {
    "name": "the name",
    "goal": "the goal",
    "cwd": "the directory",
    "isolation": "where members work",
    "setup": "the set-up command",
    "yolo": "yolo",
    "open_run": "opening the run page",
    "view_link": "the view link",
}


@dataclass
class Row:
    key: str  # it outlasts renaming. A saved member's is its place in the plan
    name: str = ""
    agent: str = ""
    prompt: str = ""
    args: str = ""
    start: str = AT_LAUNCH

    @classmethod
    def read(cls, form: FormData, key: str) -> "Row":
        return cls(key, *(_text(form, f"{each.name}-{key}") for each in fields(cls)[1:]))

    @property
    def title(self) -> str:
        return self.name.strip() or "(no name)"

    @property
    def leader(self) -> str:
        return "" if self.start in (AT_LAUNCH, BY_HAND) else self.start

    def as_json(self, names: dict[str, str]) -> dict[str, Any]:
        """`names` has each row's, by its key."""
        try:
            args = shlex.split(self.args)
        except ValueError:
            words = '"args" has a quote or a backslash that is not closed.'
            raise flaw(words, self.title, key="args") from None
        after = {"when": "after", "member": names.get(self.leader, "")}
        return {
            "name": self.name.strip(),
            "agentId": self.agent,
            "prompt": self.prompt,
            "args": args,
            "start": after if self.leader else {"when": self.start or AT_LAUNCH},
        }


@dataclass
class Draft:
    name: str = ""
    goal: str = ""
    cwd: str = ""
    isolation: str = "worktree"
    setup: str = ""
    yolo: str = ""
    open_run: str = "true"
    view_link: str = ""
    rows: list[Row] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan) -> "Draft":
        keys = {role.name: str(index) for index, role in enumerate(plan.members)}
        return cls(
            name=plan.name,
            goal=with_line_feeds(plan.goal),
            cwd=plan.cwd,
            isolation=plan.isolation,
            setup=with_line_feeds(plan.setup),
            yolo=next(word for word, value in _YOLO.items() if value is plan.yolo),
            open_run="true" if plan.open_run else "",
            view_link="true" if plan.view_link else "",
            rows=[_row(role, keys) for role in plan.members],
        )

    @classmethod
    def read(cls, form: FormData) -> "Draft":
        keys = [str(key) for key in form.getlist("key")[: MAX_MEMBERS + 1]]
        if len({*keys} - {""}) < len(keys):  # such a row could be its own leader
            raise flaw('Each member needs a "key" of its own. Reload the page.')
        rows = [Row.read(form, key) for key in keys]
        return cls(**{name: _text(form, name) for name in _SETTINGS}, rows=rows)

    def plan(self) -> Plan:
        if not self.name.strip():
            raise flaw("The crew needs a name. Give it one at the top of the page.", key="name")
        names = {row.key: row.name.strip() for row in self.rows}
        return Plan.model_validate(
            {
                "name": self.name,
                "goal": self.goal,
                "cwd": self.cwd.strip(),
                "isolation": self.isolation,
                "setup": self.setup if self.isolation == "worktree" else "",
                "yolo": _YOLO.get(self.yolo),
                "openRun": bool(self.open_run),
                "viewLink": bool(self.view_link),
                "members": [row.as_json(names) for row in self.rows],
            }
        )

    def fields_at(self, spots: list[Spot]) -> Iterator[str]:
        """Their names in the form."""
        for key, member in spots:
            if member is None:
                yield key
            rows = (row for row in self.rows if member in (row.name.strip(), row.title))
            yield from (f"{key.removesuffix('Id')}-{row.key}" for row in rows)

    @property
    def shape(self) -> Shape:
        return Shape([Ruled(r.key, r.title, r.leader, r.start == BY_HAND) for r in self.rows])

    def row(self, key: str) -> Row:
        if found := next((row for row in self.rows if row.key == key), None):
            return found
        raise flaw("That member is no longer in the crew.")

    def may_follow(self, row: Row, leader: Row) -> bool:
        leaders = {each.key: each.leader for each in self.rows}
        return not circle(leaders | {row.key: leader.key}, row.key)

    def changes(self, saved: "Draft") -> Iterator[str]:
        yield from (
            words for name, words in _SETTINGS.items() if vars(self)[name] != vars(saved)[name]
        )
        before, now = ({row.key: row for row in draft.rows} for draft in (saved, self))
        yield from (f"removed {row.title}" for row in saved.rows if row.key not in now)
        for row in self.rows:
            if not (was := before.get(row.key)):
                yield f"added {row.title}"
            elif changed := [name for name, value in vars(row).items() if vars(was)[name] != value]:
                yield f"{row.title}'s {' and '.join(changed)}"
        if [key for key in now if key in before] != [key for key in before if key in now]:
            yield "the members' order"

    # Editing

    def apply(self, edit: str) -> None:
        """`edit` is what a button or a drag asks for, such as "link 0 2"."""
        match edit.split():
            case ["add"]:
                self.add(self.rows[-1].agent if self.rows else "")
            case ["remove", key]:
                self._remove(self.row(key))
            case ["up" | "down" as way, key]:
                index = self.rows.index(self.row(key))
                self.rows.insert(max(index + (1 if way == "down" else -1), 0), self.rows.pop(index))
            case ["link", leader, key]:
                self._link(self.row(leader), self.row(key))
            case ["start", key, start]:
                row = self.row(key)
                row.start = start if start in (AT_LAUNCH, BY_HAND) else self._after(start, row)

    def add(self, agent: str) -> None:
        if len(self.rows) >= MAX_MEMBERS:
            raise flaw(f"A crew has at most {MAX_MEMBERS} members.")
        taken = {row.name for row in self.rows}
        names = (f"member{number}" for number in count(len(self.rows) + 1))
        name = next(name for name in names if name not in taken) if self.rows else "lead"
        self.rows.append(Row(secrets.token_hex(4), name, agent))

    def _remove(self, gone: Row) -> None:
        """Those that waited for it start as it would have."""
        if len(self.rows) == 1:
            raise flaw("A crew needs at least one member.")
        self.rows.remove(gone)
        for row in self.rows:
            row.start = gone.start if row.leader == gone.key else row.start

    def _link(self, leader: Row, row: Row) -> None:
        start = self._after(leader.key, row)
        if row.leader not in ("", start):
            raise flaw(
                f"{row.title} starts after {self.row(row.leader).title} already, and a member "
                "waits for only one. Remove that rule first."
            )
        row.start = start

    def _after(self, key: str, row: Row) -> str:
        if (leader := self.row(key)) is row:
            raise flaw(f"{row.title} cannot wait for itself.")
        if not self.may_follow(row, leader):
            raise flaw(f"That is a cycle: {leader.title} waits for {row.title}, so neither starts.")
        return key


def _row(role: Role, keys: dict[str, str]) -> Row:
    start = keys.get(role.leader, role.start.when)
    prompt, args = with_line_feeds(role.prompt), shlex.join(role.args)
    return Row(keys[role.name], role.name, role.agent_id, prompt, args, start)


def _text(form: FormData, name: str) -> str:
    """A browser sends every line break as CRLF."""
    return with_line_feeds(str(form.get(name, "")))
