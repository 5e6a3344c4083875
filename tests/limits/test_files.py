"""The limits on a session's files, its changes and its commits."""

import os
from unittest.mock import Mock

from conductor.session.files import browsing
from conductor.session.files.holds import Hold
from conductor.session.files.reader import Reader
from conductor.session.quotes import Quote
from conductor.transport.parcels import Parcel
from conductor.workspace.files import listing
from conductor.workspace.files.fence import Fence
from conductor.workspace.files.policy import Policy
from conductor.workspace.repository import changes, history, moves, status
from conductor.workspace.repository.running import Command
from tests.limits.test_terminals import PNG
from tests.support.frames import closing_words
from tests.support.limits import (
    Trials,
    capped,
    newest,
    raised,
    refused,
    text_of,
    waited,
    within,
)
from tests.support.neovim import Neovim
from tests.support.waiting import eventually, finished

trial = Trials()


def ask(files, op, body=b"", **fields):
    return files.answer(files.send(op, body, **fields)).get("error", {}).get("message", "")


@trial(within, "Text that is shown", "workspace.files.contents.MAX_TEXT_BYTES")
def shown(files, folder, n):
    (folder / "a").write_text("x" * n)
    answer = files.ask("read", path="a")
    assert answer["truncated"] == bool(answer["readOnly"]) == (len(answer["body"]) < n)
    return not answer["truncated"]


@trial(refused, "Text that is saved", "workspace.files.contents.MAX_TEXT_BYTES")
def saved(server, files, folder, n):
    (folder / "a").write_text("old")
    version = files.ask("read", path="a")["version"]
    words = ask(files, "save", text_of(n).encode(), path="a", version=version)
    assert (folder / "a").read_text() == ("old" if words else text_of(n))
    return words


@trial(within, "An image that is shown", "workspace.files.contents.MAX_IMAGE_BYTES", full=True)
def image(files, folder, n):
    (folder / "a.png").write_bytes(PNG.ljust(n, b"\0"))
    return files.ask("read", path="a.png")["kind"] == "image"


def about_its_length(files, path):
    """No such file is there, which is no complaint."""
    error = files.refusal("read", path=path)
    return "" if error["code"] == "file_not_found" else error["message"]


trial(
    refused,
    "A path",
    "workspace.files.policy.MAX_PATH_BYTES",
    lambda server, files, n: about_its_length(files, (("x" * 99 + "/") * 50)[:n]),
)
trial(
    refused,
    "Folders in a path",
    "workspace.files.policy.MAX_DEPTH",
    lambda server, files, n: about_its_length(files, "a/" * n + "a"),
)
trial(
    refused,
    "Paths located at once",
    "session.files.browsing.MAX_LOCATED",
    lambda server, files, n: ask(files, "locate", paths=["a"] * n),
)
trial(
    refused,
    "A search's words",
    "session.files.browsing.MAX_QUERY_CHARS",
    lambda server, files, n: ask(files, "find", query="é" * n),
)


def filled(folder, n):
    """The policy of a folder with so many files."""
    for number in range(n):
        (folder / f"{number:06}").touch()
    return Policy(folder, Fence([]), view_only=False)


def listed(tmp_path, n):
    answer = listing.entries(filled(tmp_path, n), "")
    assert answer["more"] == (len(answer["entries"]) < n)
    return len(answer["entries"])


def found(tmp_path, n):
    answer = listing.find(filled(tmp_path, n), "0", float("inf"))
    assert answer["more"] == (len(answer["paths"]) < n)
    return len(answer["paths"])


trial(capped, "A folder's list", "workspace.files.listing.MAX_ENTRIES", listed, full=True)
trial(
    capped,
    "Entries that are sorted for it",
    "workspace.files.listing.MAX_SORTED_ENTRIES",
    listed,
    at=5,
)
trial(capped, "Results of a search", "workspace.files.listing.MAX_FOUND", found)
trial(capped, "Matches that a search ranks", "workspace.files.listing.MAX_MATCHES", found, at=5)


@trial(within, "A search's time", "session.files.browsing.FIND_S")
def search(tmp_path, monkeypatch, n):
    monkeypatch.setattr(browsing, "time", Mock(monotonic=lambda: 0))
    monkeypatch.setattr(listing, "time", Mock(monotonic=lambda: n))
    answer = finished(browsing.find(Mock(policy=filled(tmp_path, 1)), Parcel({"query": "0"})))
    return not answer.fields["more"]


def after_pieces(server, session, *sizes):
    """Each is of a parcel of its own, or with a number, of that one."""
    viewer = server.view(session)
    for number, size in sizes:
        viewer.socket.send(b"\x06" + number.to_bytes(4) + bytes(1 + size))
    viewer.control("ping")
    return closing_words(viewer, "pong")


trial(
    refused,
    "A piece of a [parcel](file-protocol.md#parcels)",
    "protocol.MAX_INPUT_BYTES",
    lambda server, session, n: after_pieces(server, session, (1, n - 5)),
)
trial(
    refused,
    "Parcels on their way from one viewer",
    "transport.parcels.MAX_ARRIVING_PARCELS",
    lambda server, session, n: after_pieces(server, session, *((i, 1) for i in range(n))),
)
trial(
    refused,
    "Those parcels together",
    "transport.parcels.MAX_ARRIVING_BYTES",
    lambda server, session, n: after_pieces(
        server, session, *[(1, 16384)] * (n // 16384), (2, n % 16384)
    ),
)


@trial(
    refused, "Open file requests of one viewer", "session.files.clerk.MAX_OPEN_REQUESTS", full=True
)
def open_requests(server, files, folder, n):
    """No answer can leave whole, since none is acknowledged until all have been asked for."""
    (folder / "a").write_text("x" * 200_000)
    numbers = [files.send("read", path="a") for _ in range(n)]
    return "".join(files.answer(each).get("error", {}).get("message", "") for each in numbers)


COMMENT = {"path": "a", "start": 1, "end": 1, "lines": ["a"], "text": "t"}

trial(
    refused,
    "Comments in a review",
    "session.files.comments.MAX_REVIEW_COMMENTS",
    lambda server, files, n: ask(files, "review", comments=[COMMENT] * n),
    full=True,
)


@trial(capped, "Lines that a comment quotes", "session.quotes.MAX_LINES")
def quoted(files, n):
    line = files.ask("comment", **COMMENT | {"end": n, "lines": ["a"] * n})["line"]
    files.viewer.sync()
    [card] = [each for each in files.viewer.all("chat") if each["id"] == line]
    return len(card["quote"]["lines"])


@trial(
    within,
    "Conductor's own files that are searched for a hard link",
    "workspace.files.survey.MAX_SEARCHED_FOR_LINKS",
    at=5,
)
def hard_links(tmp_path, n):
    """Their folder is one of them."""
    (root := tmp_path / str(n)).mkdir()
    (root / "data").mkdir()
    filled(root / "data", n - 1)
    (root / "a").touch()
    os.link(root / "a", root / "twin")
    return not raised(Policy(root, Fence([root / "data"]), view_only=False).resolve, "twin")


@trial(
    refused,
    "Steps that wait for a busy Neovim",
    "session.files.neovim.MAX_WAITING_STEPS",
    full=True,
)
def steps(server, files, folder, n):
    (folder / str(n)).touch()
    neovim = Neovim(files, str(n)).ready()
    return ask(files, "neovim.steps", id=neovim.id, after=0, steps=[["go", [1, 1]]] * n)


def is_left_running(monkeypatch, seconds, *, unsaved):
    """By a loop that runs each timer at once, unless it would be due only after these seconds."""
    timers, editor, passed = [], Mock(unsaved=unsaved), 0
    loop = Mock(call_later=lambda *timer: timers.append(timer))
    monkeypatch.setattr(
        "conductor.session.files.holds.asyncio", Mock(get_running_loop=lambda: loop)
    )
    hold = Hold("n", Mock(), Mock())
    hold._editor = editor
    hold.attach(print)
    hold.detach(print)
    for delay, action in timers:
        if (passed := passed + delay) < seconds:
            action()
    return not editor.abandon.called


trial(
    within,
    "A Neovim whose viewer has gone",
    "session.files.holds.KEEP_SAVED_S",
    lambda monkeypatch, n: is_left_running(monkeypatch, n, unsaved=False),
)
trial(
    within,
    "One with unsaved text",
    "session.files.holds.KEEP_UNSAVED_S",
    lambda monkeypatch, n: is_left_running(monkeypatch, n, unsaved=True),
)


def changed(repository):
    found = status.read(Policy(repository.path, Fence([]), view_only=False))
    assert not found.failure
    return found


def in_a_list(tmp_path, names):
    shown = changes.listing([changes.Change(name, "A") for name in names], filled(tmp_path, 0))
    assert shown.total == len(names)
    return len(shown.files)


trial(
    capped,
    "A list of changed files",
    "workspace.repository.changes.MAX_LISTED",
    lambda tmp_path, n: in_a_list(tmp_path, [*map(str, range(n))]),
)


@trial(within, "The paths in that list", "workspace.repository.changes.MAX_LISTED_CHARS")
def paths(tmp_path, n):
    names = [f"{number:0200}" for number in range(n // 200 - 1)] + ["x" * (200 + n % 200)]
    return in_a_list(tmp_path, names) == len(names)


@trial(
    within,
    "A file whose lines are counted",
    "workspace.repository.checkout.MAX_COUNTED_BYTES",
    full=True,
)
def counted_file(repository, n):
    repository.commit({"tracked": str(n)})
    repository.write(dict.fromkeys(("tracked", "untracked"), "x" * n))
    [added] = {change.added for change in changed(repository).files}
    return added == 1


@trial(
    within,
    "Untracked files whose lines are counted, together",
    "workspace.repository.status.MAX_UNTRACKED_BYTES",
    at=10,
)
def counted_files(repository, n):
    repository.write({"a": "x" * 5, "b": "x" * (n - 5)})
    return changed(repository).files[-1].added == 1


@trial(
    within,
    "A file that is compared with HEAD",
    "workspace.repository.status.MAX_COMPARED_BYTES",
    at=10,
)
def compared(repository, n):
    repository.commit({"a": "x" * n})
    os.utime(repository.path / "a", (1, 1))
    return not changed(repository).files


@trial(newest, "A session's commits", "workspace.repository.history.MAX_COMMITS", at=2, full=True)
def commits(repository, n):
    start = history.Start.now(repository.path)
    for number in range(n):
        repository.commit({"a": f"{n} {number}"}, str(number))
    log = history.log(repository.path, start, history.Log())
    assert log.more == (len(log.commits) < n)
    return (int(commit.subject) for commit in reversed(log.commits))


@trial(capped, "A commit's message", "workspace.repository.history.MAX_MESSAGE_BYTES")
def message(repository, n):
    repository.commit({"a": str(n)}, "x" * n)
    return len(history.details(repository.path, repository.git("rev-parse", "HEAD")).message)


def in_place_of_git(folder, script):
    return raised(Command(folder, {"PATH": os.defpath}, program=("sh", "-c", script)).run, "log")


@trial(waited, "One run of git for a viewer", "workspace.repository.running.TIMEOUT_S", full=True)
def slow_git(tmp_path, n):
    assert f"more than {n} s" in in_place_of_git(tmp_path, "exec sleep 600")


trial(
    refused,
    "The output of that run",
    "workspace.repository.running.MAX_OUTPUT_BYTES",
    lambda tmp_path, n: in_place_of_git(tmp_path, f"exec head -c {n} /dev/zero"),
    full=True,
)


@trial(newest, "Touched files", "session.touches.MAX_TOUCHED", full=True)
def touched(server, session, files, n):
    token = server.variables(session)["CONDUCTOR_NOTIFY_TOKEN"]
    for start in range(0, n, 100):
        uses = [{"op": "write", "path": f"{n}-{i}"} for i in range(start, min(start + 100, n))]
        report = {"event": "file", "files": uses}
        eventually(
            lambda r=report: (
                server.request(token, "POST", f"/api/sessions/{session}/events", json=r).is_success
            )
        )

    def rows():
        return [row["path"] for row in files.ask("touched", unless="none")["files"]]

    eventually(lambda: rows()[:1] == [f"{n}-{n - 1}"])
    return (int(path.partition("-")[2]) for path in reversed(rows()))


@trial(
    capped,
    'Changed files that are watched for "seen by git"',
    "workspace.repository.moves.MAX_WATCHED",
    at=5,
)
def watched(repository, n):
    filled(repository.path, n)
    return len(
        moves.compare(repository.path, moves.first_look(repository.path), changed(repository))[1]
    )


@trial(capped, "Each of those lines", "session.quotes.MAX_LINE_CHARS")
def quoted_line(n):
    return len(Quote.read(COMMENT | {"lines": ["é" * n]}).lines[0])


@trial(within, "Answers that it has not taken", "session.files.reader.MAX_UNSENT_BYTES", at=10)
def untaken(n):
    reader = Reader(desk=Mock(), viewer=Mock(), chatter=Mock())
    reader.send(1, bytes(n))
    reader.send(2, b"next")
    return not reader.viewer.evict.called


test_at_the_limit_and_one_over = trial.as_test()
