"""Listing, finding, reading and saving files, as a viewer asks for them."""

import time

from conductor import protocol
from conductor.errors import Invalid
from conductor.paths import abbreviate
from conductor.session.files.reader import Operation, Reader
from conductor.session.files.threads import for_files, for_searches
from conductor.session.files.touched import EDITOR
from conductor.transport.parcels import Parcel
from conductor.workspace.files import listing, reading, saving

FIND_S = 2
MAX_QUERY_CHARS = 256
MAX_LOCATED = 200


async def about(reader: Reader, _: Parcel) -> Parcel:
    root, grant = reader.policy.root, reader.viewer.grant
    shown = abbreviate(root) if grant.owner else root.name or "/"
    return Parcel({"root": shown, "readOnly": reader.desk.rules.why_read_only(grant)})


async def list_folder(reader: Reader, request: Parcel) -> Parcel:
    return Parcel(await for_files.run(listing.entries, reader.policy, _path(request)))


async def find(reader: Reader, request: Parcel) -> Parcel:
    if len(query := protocol.text(request.fields, "query")) > MAX_QUERY_CHARS:
        raise Invalid("bad_frame", f'"query" may have {MAX_QUERY_CHARS} characters.')
    deadline = time.monotonic() + FIND_S  # the wait for a thread counts
    return Parcel(await for_searches.run(listing.find, reader.policy, query, deadline))


async def locate(reader: Reader, request: Parcel) -> Parcel:
    paths = request.fields.get("paths")
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise Invalid("bad_frame", '"paths" must be a list of strings.')
    if len(paths) > MAX_LOCATED:
        raise Invalid("bad_frame", f'"paths" may have {MAX_LOCATED} entries.')
    return Parcel({"found": await for_files.run(listing.locate, reader.policy, paths)})


async def read(reader: Reader, request: Parcel) -> Parcel:
    unless = protocol.text(request.fields, "unless")
    fields, body = await for_files.run(reading.read, reader.policy, _path(request), unless)
    if "readOnly" in fields and (words := reader.desk.rules.why_read_only(reader.viewer.grant)):
        fields["readOnly"] = words
    return Parcel(fields, body)


async def raw(reader: Reader, request: Parcel) -> Parcel:
    offset = protocol.whole_number(request.fields, "offset")
    return Parcel(*await for_files.run(reading.raw, reader.policy, _path(request), offset))


async def save(reader: Reader, request: Parcel) -> Parcel:
    policy, touched = reader.policy, reader.desk.touched
    reader.desk.rules.require_editing(reader.viewer.grant)
    try:
        text = request.body.decode()
    except UnicodeDecodeError:
        raise Invalid("bad_frame", "The text to save must be UTF-8.") from None
    version, force = protocol.text(request.fields, "version"), request.fields.get("force") is True
    outcome = await for_files.run(saving.save, policy, _path(request), text, version, force=force)
    if isinstance(outcome, saving.Saved):
        touched.add(outcome.path, "write", tool=EDITOR, by=reader.viewer.name)
        return Parcel({"saved": True, "version": outcome.version, "size": outcome.size})
    change = touched.last_change(outcome.path)
    by = change.by if change and change.at >= outcome.at else ""  # one told earlier is another
    return Parcel({"saved": False, "by": by, "at": outcome.at, "gone": outcome.gone})


def _path(request: Parcel) -> str:
    return protocol.text(request.fields, "path")


OPERATIONS: dict[str, Operation] = {
    "about": about,
    "list": list_folder,
    "find": find,
    "locate": locate,
    "read": read,
    "raw": raw,
    "save": save,
}
