"""Files held by Neovim, as a viewer asks for them."""

import asyncio
import os
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path

from conductor import protocol
from conductor.agents.identity import without_identity
from conductor.background import Tasks
from conductor.errors import ConductorError, Conflict, Forbidden, Invalid, Limited, TooLarge
from conductor.session.files.holds import Hold
from conductor.session.files.reader import Operation, Reader
from conductor.session.files.touched import NEOVIM
from conductor.transport.parcels import Parcel
from conductor.workspace.files.contents import MAX_TEXT_BYTES
from conductor.workspace.files.policy import Policy
from conductor.workspace.neovim.steps import parse_step

MAX_WAITING_STEPS = 1000
MAX_ID_CHARS = 64

_noting = Tasks()


async def availability(reader: Reader, _request: Parcel) -> Parcel:
    try:
        await _program(reader)
    except ConductorError as refusal:
        return Parcel({"unavailable": refusal.message})
    return Parcel({"unavailable": ""})


async def open_file(reader: Reader, request: Parcel) -> Parcel:
    name, holds = protocol.text(request.fields, "id"), reader.desk.neovims
    if not 0 < len(name) <= MAX_ID_CHARS:
        raise Invalid("bad_frame", f'"id" must have 1 to {MAX_ID_CHARS} characters.')
    _require_own_window(reader)
    hold = holds.add(reader.viewer.id, name, partial(_on_written, reader))
    _attach(reader, hold)
    try:
        program = await _program(reader)
        asked = protocol.text(request.fields, "path")
        path = await asyncio.to_thread(_editable, reader.policy, asked)
        await holds.vacate(path)
        await hold.start(program, path, reader.desk.root, _environment())
    except BaseException:
        hold.forget()
        raise
    return Parcel({})


async def take_steps(reader: Reader, request: Parcel) -> Parcel:
    """Steps are numbered, so those that are sent again after a drop are taken once."""
    editor = _hold(reader, request).editor
    after, given = protocol.whole_number(request.fields, "after"), request.fields.get("steps")
    if not isinstance(given, list):
        raise Invalid("bad_frame", '"steps" must be a list.')
    if after > editor.taken:
        raise Conflict("steps_missing", f"The steps after number {editor.taken} have not arrived.")
    steps = [parse_step(step) for step in given[editor.taken - after :]]
    if editor.backlog + len(steps) > MAX_WAITING_STEPS:
        raise Limited("neovim_busy", f"{MAX_WAITING_STEPS} steps may wait for a busy Neovim.")
    for step in steps:
        editor.take(step)
    return Parcel({"taken": editor.taken})


async def resume(reader: Reader, request: Parcel) -> Parcel:
    hold = _hold(reader, request)
    view = hold.editor.whole_view()
    _attach(reader, hold)
    hold.on_view(view)  # as news, to keep its place among the changes
    return Parcel({"taken": hold.editor.taken})


async def save(reader: Reader, request: Parcel) -> Parcel:
    await _hold(reader, request).editor.save()
    return Parcel({})


async def close(reader: Reader, request: Parcel) -> Parcel:
    await _hold(reader, request).editor.discard()
    return Parcel({})


def _hold(reader: Reader, request: Parcel) -> Hold:
    return reader.desk.neovims.find(reader.viewer.id, protocol.text(request.fields, "id"))


def _attach(reader: Reader, hold: Hold) -> None:
    tell = reader.tell
    hold.attach(tell)
    reader.on_leaving.callback(hold.detach, tell)


def _require_own_window(reader: Reader) -> None:
    rules, grant = reader.desk.rules, reader.viewer.grant
    rules.policy(reader.desk.root, grant)
    if not rules.is_own_window(grant):
        hint = " Its host was started without --server-is-mine." if grant.owner else ""
        raise Forbidden("own_window", f"Neovim is kept for the session's own window.{hint}")
    rules.require_editing(grant)


async def _program(reader: Reader) -> str:
    _require_own_window(reader)
    # A relative entry would let the repository supply the program.
    places = os.pathsep.join(place for place in os.get_exec_path() if place.startswith("/"))
    if not (program := await asyncio.to_thread(shutil.which, "nvim", path=places)):
        raise Invalid("no_neovim", "nvim is not on the PATH of the machine that runs this session.")
    return program


def _environment() -> dict[str, str]:
    """Ours, without Conductor's variables, or those of a Neovim in whose terminal we run."""
    return {
        name: value
        for name, value in without_identity(os.environ).items()
        if not name.startswith("CONDUCTOR_") and name not in ("NVIM", "NVIM_LISTEN_ADDRESS")
    }


def _editable(policy: Policy, path: str) -> Path:
    with policy.open(policy.resolve(path, writing=True)) as opened:
        if opened.stat.st_size > MAX_TEXT_BYTES:
            words = f"Neovim is given files of up to {MAX_TEXT_BYTES // 1024} KiB."
            raise TooLarge("file_too_large", words)
        return policy.root.resolve() / opened.path


def _on_written(reader: Reader, path: str) -> None:
    async def note() -> None:
        with suppress(ConductorError):  # it was not one of the session's files
            known = await asyncio.to_thread(reader.policy.resolve, path)
            reader.desk.touched.add(known, "write", tool=NEOVIM, by=reader.viewer.name)

    _noting.start(note())


OPERATIONS: dict[str, Operation] = {
    "neovim": availability,
    "neovim.open": open_file,
    "neovim.steps": take_steps,
    "neovim.resume": resume,
    "neovim.save": save,
    "neovim.close": close,
}
