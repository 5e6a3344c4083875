"""The limits on the commons, its scratchpads and its radar."""

import re
from datetime import timedelta
from unittest.mock import Mock

import pytest

from conductor.commons import activity
from conductor.commons.pads.sections import sections_of
from conductor.commons.radar import herald
from conductor.commons.repositories import Repositories, Repository
from conductor.pages.commons.markdown import rendered
from conductor.pages.commons.patches import patch
from conductor.session.state import now
from conductor.store.database import Database
from conductor.workspace.repository.checkout import Checkout
from conductor.workspace.trials.followed import Followed
from conductor.workspace.trials.store import Store
from tests.commons.test_board import at, attend, claim, new_board
from tests.support.limits import (
    Trials,
    capped,
    complaint,
    counted,
    newest,
    raised,
    refused,
    text_of,
    within,
)
from tests.support.pads import Member
from tests.support.waiting import finished

trial = Trials()


def post(member, route, **body):
    return complaint(member.request("POST", route, body))


def get(member, route, **query):
    return complaint(member.request("GET", route, **query))


trial(
    capped,
    "A task, a reason, a fact or a summary",
    "commons.commons.MAX_TEXT_CHARS",
    lambda member, n: len(member.post("facts", text="é" * n)["fact"]["text"]),
)
trial(
    refused,
    "A path or glob",
    "commons.areas.MAX_AREA_CHARS",
    lambda server, member, n: post(
        member, "claim", glob=("é" * 99 + "/") * 10 + "*" + "x" * (n - 1001)
    ),
)
trial(
    counted,
    "Claims of one participant",
    "commons.board.MAX_CLAIMS",
    lambda server, member, n: post(member, "claim", glob=str(n)),
    full=True,
)
trial(
    refused,
    "Tags of a fact",
    "commons.knowledge.MAX_TAGS",
    lambda server, member, n: post(member, "facts", text="t", tags=[*map(str, range(n))]),
)
trial(
    refused,
    "Paths in one check",
    "api.commons.claims.MAX_PATHS",
    lambda server, member, n: post(member, "check", paths=["a"] * n, fromGit=True),
    full=True,
)


@pytest.fixture
def board():
    return new_board()


trial(
    counted,
    "Participants in a day",
    "commons.board.MAX_PARTICIPANTS",
    lambda board, n: raised(attend, board, str(n), 0),
)


@trial(within, "Expired claims and participants are kept for", "commons.board.STALE_KEPT")
def stale(n):
    claim(board := new_board(), "a", 0, ttl=1)
    board.prune(at(1) + timedelta(seconds=n - 0.5))
    return bool(board.participants["a"].claims)


def logged(folder, ages):
    """Which of the entries of these ages are there once the last has been added."""

    async def log():
        await (database := Database(folder / f"{len(ages)}-{ages[0]}.db")).open()
        await Repositories(database).put(Repository("r", "r", "/r"))
        entries, began = activity.ActivityLog(database), now()
        for number, age in enumerate(ages):
            who = dict.fromkeys(("repo", "key", "name", "checkout"), "r")
            at = began - timedelta(seconds=age)
            await entries.add([activity.Entry(**who, at=at, kind="note", summary=str(number))])
        found = await entries.find("r", len(ages))
        await database.close()
        return [int(entry.summary) for entry in reversed(found)]

    return finished(log())


@pytest.fixture
def pruning(monkeypatch):
    monkeypatch.setattr(activity, "PRUNE_EVERY", 1)


trial(
    newest,
    "Activity of one repository",
    "commons.activity.MAX_ENTRIES",
    lambda tmp_path, pruning, n: logged(tmp_path, [0] * n),
    at=3,
    full=True,
)
trial(
    within,
    "That activity is kept for",
    "commons.activity.KEPT",
    lambda tmp_path, pruning, n: 0 in logged(tmp_path, [n, 0]),
    full=True,
)


def claimed_by_another(server, project, names):
    for name in names:
        Member(server, project.path, "other").claim(name)
    return names


@trial(capped, "Overlaps in one answer", "api.commons.answers.MAX_OVERLAPS")
def overlaps(server, project, member, n):
    claimed_by_another(server, project, ["**"])
    answer = member.post("check", paths=[*map(str, range(n))], fromGit=True)
    assert len(answer["overlaps"]) + answer["omitted"] == n
    return len(answer["overlaps"])


@trial(capped, "Warnings at one edit", "commons.edits.MAX_WARNINGS")
def warnings(server, project, member, n):
    files = [
        {"path": name}
        for name in claimed_by_another(server, project, [f"{n}-{i}" for i in range(n)])
    ]
    first, second = (member.post("pre-edit", files=files)["notices"] for _ in range(2))
    assert len(first) + len(second) == n
    return len(first)


def pad(member, text):
    return f"pads/{member.post('pads', title='t', text=text)['pad']['id']}"


trial(
    refused,
    "A pad's title",
    "commons.pads.text.MAX_TITLE_CHARS",
    lambda server, member, n: post(member, "pads", title="é" * n),
)


@trial(refused, "A pad's text", "commons.pads.text.MAX_BODY_BYTES")
def pads_text(server, member, n):
    route = pad(member, "old\n")
    words = post(member, f"{route}/append", text=text_of(n - 4), revision=1)
    assert member.get(route)["pad"]["size"] == (4 if words else n)
    return words


trial(
    capped,
    "A heading",
    "commons.pads.sections.MAX_HEADING_CHARS",
    lambda n: len(sections_of(f"# {'é' * n}")[0].heading),
)
trial(
    refused,
    "Pads that `list` or `find` is asked for",
    "api.commons.pads.MAX_LISTED",
    lambda server, member, n: get(member, "pads", limit=n),
)
trial(
    within,
    "A pad that `read` gives whole",
    "commons.pads.reading.MAX_WHOLE_BYTES",
    lambda member, n: member.get(pad(member, text_of(n)))["form"] == "whole",
)
trial(
    within,
    "The lines of such a pad",
    "commons.pads.reading.MAX_WHOLE_LINES",
    lambda member, n: member.get(pad(member, "a\n" * n))["form"] == "whole",
)
trial(
    capped,
    "Lines of a section that is read",
    "commons.pads.reading.MAX_SECTION_LINES",
    lambda member, n: member.get(pad(member, "# A" + "\n" * n), section="A")["text"].count("\n"),
)
trial(
    capped,
    "Headings in an outline",
    "commons.pads.reading.MAX_OUTLINE_HEADINGS",
    lambda member, n: len(member.get(pad(member, "# A\n" * n), headings=True)["headings"]),
)
trial(
    refused,
    "Lines of `--tail`",
    "commons.pads.reading.MAX_TAIL_LINES",
    lambda server, member, n: get(member, pad(member, "a"), tail=n),
)
trial(
    refused,
    "Revisions that `history` is asked for",
    "api.commons.pads.MAX_REVISIONS",
    lambda server, member, n: get(member, f"{pad(member, 'a')}/history", limit=n),
)


@trial(within, "Their texts, with `--full`", "commons.pads.shelf.MAX_HISTORY_BYTES", full=True)
def history(member, n):
    route = pad(member, "x" * (1 + n % 10**6))
    sizes = [10**6] * (n // 10**6 - 1) + [10**6 - 1]
    for number, size in enumerate(sizes, 1):
        member.post(f"{route}/replace", text=str(number).ljust(size), revision=number)
    return member.get(f"{route}/history", full=True)["revisions"][-1]["number"] == 1


trial(
    within,
    "Text that is rendered",
    "pages.commons.markdown.MAX_RENDERED_CHARS",
    lambda n: "<h1>" in rendered("x" * (n - 4) + "\n# A"),
)


@trial(within, "The addresses of its links", "pages.commons.markdown.MAX_ADDRESS_CHARS")
def addresses(n):
    long, last = ("https://a.test/".ljust(size, "a") for size in (1000, 1000 + n % 1000))
    links = n // 1000
    return rendered(f"{'[a] ' * (links - 1)}[b]\n\n[a]: {long}\n[b]: {last}").count("href") == links


@trial(capped, "Lines of a revision's changes on the page", "workspace.diffs.MAX_LINES")
def patch_lines(n):
    """The hunk's heading is one."""
    shown = patch("", "a\n" * (n - 1))
    assert len(shown.lines) + shown.left_out == n
    return len(shown.lines)


@trial(within, "A changed stretch that is compared", "pages.commons.patches.MAX_COMPARED_LINES")
def stretch(n):
    middle = "".join(f"{number}\n" for number in range(n - 2))
    return patch(f"a\n{middle}a\n", f"b\n{middle}b\n").added == 2


def conflicting(lookout, trees, files):
    """`files` gives each side's from a letter of its own."""
    for tree, letter in ((trees.a, "a"), (trees.b, "b")):
        tree.write(files(letter))
    lookout.survey.close()
    lookout.survey = type(lookout.survey)(lookout.store, lookout.stirred.set)
    lookout.sweep()
    [found] = lookout.found.conflicts.values()
    return found


@trial(
    capped,
    "Files of a conflict that have hunks",
    "workspace.trials.merges.MAX_FILES_WITH_HUNKS",
    full=True,
)
def with_hunks(lookout, trees, n):
    found = conflicting(lookout, trees, lambda letter: dict.fromkeys(map(str, range(n)), letter))
    assert len(found) == n
    return sum(bool(file.hunks) for file in found)


@trial(capped, "Hunks of a file", "workspace.trials.merges.MAX_HUNKS", full=True)
def hunks(lookout, trees, n):
    def text(letter):
        return "".join(f"{letter}\n" + f"the same {i}\n" * 10 for i in range(n))

    [file] = conflicting(lookout, trees, lambda letter: {"f": text(letter)})
    assert len(file.hunks) + file.more_hunks == n
    return len(file.hunks)


def our_side(lookout, trees, text):
    [file] = conflicting(lookout, trees, lambda letter: {"f": text(letter)})
    return file.hunks[0].ours


trial(
    capped,
    "Lines of a hunk's side",
    "workspace.trials.merges.MAX_HUNK_LINES",
    lambda lookout, trees, n: len(our_side(lookout, trees, lambda letter: f"{letter}\n" * n)),
    full=True,
)
trial(
    capped,
    "A line of a hunk",
    "workspace.diffs.MAX_LINE_CHARS",
    lambda lookout, trees, n: len(our_side(lookout, trees, lambda letter: letter * n)[0]),
    full=True,
)


@trial(capped, "Files named in an event", "commons.radar.herald.MAX_FILES")
def event(n):
    return len(herald._entry(Mock(paths=["a"] * n), "").details["files"])


@pytest.fixture
def store(repository, tmp_path):
    return Store(tmp_path / "data/objects", tmp_path / "data")


def snapshot(repository, store, files):
    repository.write(files)
    return store.snapshot(Checkout.around(repository.path))


trial(
    within,
    "A file that counts before it is staged",
    "workspace.trials.snapshots.MAX_FILE_BYTES",
    lambda repository, store, n: snapshot(repository, store, {"a": "x" * n}).size == n,
    at=10,
)
trial(
    within,
    "Untracked files of a checkout",
    "workspace.trials.snapshots.MAX_UNTRACKED_FILES",
    lambda repository, store, n: (
        not snapshot(repository, store, dict.fromkeys(map(str, range(n)), "")).crowded
    ),
    at=3,
)
trial(
    within,
    "Those untracked files together",
    "workspace.trials.snapshots.MAX_UNTRACKED_BYTES",
    lambda repository, store, n: (
        not snapshot(repository, store, {"a": "x", "b": "x" * (n - 1)}).crowded
    ),
    at=10,
)


@trial(
    within,
    "Watched folders of a checkout, without the ignored ones",
    "workspace.trials.followed.MAX_FOLDERS",
    at=4,
    full=True,
)
def folders(repository, store, n):
    """Its top is one."""
    repository.write({f"{number}/a": "" for number in range(n - 1)})
    (followed := Followed(repository.path, Mock())).refresh(store)
    followed.watch.close()
    return not re.match("Only .* of its folders are watched", followed.note)


def has_room(repository, store, sizes):
    store.empty()
    for size in sizes:
        snapshot(repository, store, {"a": "x" * size})
    return not store.full


trial(
    within,
    "Snapshots in `trials/` of the data directory",
    "workspace.trials.store.MAX_SNAPSHOTS",
    lambda repository, store, n: has_room(repository, store, [1] * n),
    at=2,
    full=True,
)
trial(
    within,
    "Those snapshots together",
    "workspace.trials.store.MAX_BYTES",
    lambda repository, store, n: has_room(repository, store, [1, n - 1]),
    at=10,
    full=True,
)


@trial(capped, "A claim's lifetime", "commons.verbs.MAX_TTL")
def lifetime(member, n):
    return member.post("claim", glob=str(n), ttlSeconds=n)["claim"]["ttlSeconds"]


test_at_the_limit_and_one_over = trial.as_test()
