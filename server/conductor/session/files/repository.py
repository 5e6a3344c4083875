"""Changes and commits, as a viewer asks for them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from conductor import protocol
from conductor.errors import Forbidden, Unavailable
from conductor.protocol import Message
from conductor.session.files.desk import Desk
from conductor.session.files.reader import Operation, Reader
from conductor.transport.parcels import Parcel
from conductor.workspace.files import contents
from conductor.workspace.files.policy import Policy
from conductor.workspace.repository import history, versions
from conductor.workspace.repository.changes import Change, Listing, listing
from conductor.workspace.repository.history import Commit, Log
from conductor.workspace.repository.running import GitFailed

SHORT_ID_CHARS = 7


async def changes(desk: Desk, policy: Policy, *, fresh: bool) -> Message:
    """The answer to `status`."""
    found = await desk.repository.status(fresh=fresh, guest=policy.view_only)
    return {
        "repository": found.repository,
        "listed": not found.failure,
        "note": _words(found.failure, policy) if found.failure else found.note,
        "branch": found.branch,
        "base": found.base,
        **_files(await desk.repository.listing(found, policy)),
    }


async def _status(reader: Reader, request: Parcel) -> Parcel:
    fresh = request.fields.get("fresh") is True
    return Parcel(await changes(reader.desk, reader.policy, fresh=fresh))


async def _log(reader: Reader, request: Parcel) -> Parcel:
    policy, fresh = reader.policy, request.fields.get("fresh") is True
    try:
        log, note = await reader.desk.repository.log(fresh=fresh, guest=policy.view_only), ""
    except GitFailed as failure:
        log, note = Log(), _words(failure, policy)
    commits = [_heading(commit) for commit in log.commits]
    return Parcel({"commits": commits, "more": log.more, "note": note})


async def _commit(reader: Reader, request: Parcel) -> Parcel:
    policy, commit_id = reader.policy, history.checked_id(protocol.text(request.fields, "id"))

    def read() -> Parcel:
        commit, message, files = history.details(policy.root, commit_id)
        fields = {"message": message, "parent": commit.parent}
        return Parcel(_heading(commit) | fields | _files(listing(files, policy)))

    with _explained(policy):
        await _require_in_reach(reader, lambda log: log.lists(commit_id))
        return await reader.desk.repository.read(read)


async def _show(reader: Reader, request: Parcel) -> Parcel:
    policy, asked = reader.policy, protocol.text(request.fields, "path")
    on_disk = request.fields.get("onDisk") is True
    revision = "" if on_disk else history.checked_id(protocol.text(request.fields, "revision"))

    def read() -> Parcel:
        policy.require_name(path := versions.name_of(policy.root, asked))
        blob = versions.on_disk(policy, path) if on_disk else versions.at(policy, revision, path)
        if not blob:
            return Parcel({"path": path, "kind": "absent"})
        fields, body = contents.describe(path, blob.data, blob.size)
        return Parcel({"path": path, "type": blob.kind, **fields}, body)

    with _explained(policy):
        if revision:
            await _require_in_reach(reader, lambda log: log.reaches(revision))
        return await reader.desk.repository.read(read)


async def _require_in_reach(reader: Reader, reaches: Callable[[Log], bool]) -> None:
    """A guest is shown the session's work: no stash, other branch or earlier history."""
    repository = reader.desk.repository
    if not reader.policy.view_only or reaches(await repository.log()):
        return
    if not reaches(await repository.log(fresh=True, guest=True)):
        raise Forbidden("view_only", "A view link shows only the commits of this session.")


def _heading(commit: Commit) -> Message:
    return {
        "id": commit.id,
        "short": commit.id[:SHORT_ID_CHARS],
        "subject": commit.subject,
        "author": commit.author,
        "at": commit.at,
    }


def _files(shown: Listing) -> Message:
    return shown._asdict() | {"files": [_file(change) for change in shown.files]}


def _file(change: Change) -> Message:
    return {
        "path": change.path,
        "status": change.status,
        "added": change.added,
        "removed": change.removed,
        "from": change.source,
        "type": change.kind,
    }


def _words(failure: GitFailed, policy: Policy) -> str:
    return failure.message if policy.view_only else f"{failure.message} {failure.said}".strip()


@contextmanager
def _explained(policy: Policy) -> Iterator[None]:
    try:
        yield
    except GitFailed as failure:
        raise Unavailable(failure.code, _words(failure, policy)) from None


OPERATIONS: dict[str, Operation] = {
    "status": _status,
    "log": _log,
    "commit": _commit,
    "show": _show,
}
