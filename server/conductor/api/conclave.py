"""What the `conclave` command asks. Each route answers with the fields of the line it prints."""

import asyncio
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import Field

from conductor.agents.engines.options import changed
from conductor.api.bodies import Answer, CallersEnvironment, Key, Request, Text, Umask
from conductor.api.headless import directory
from conductor.auth.gate import Caller
from conductor.conclave.children import Call, Children
from conductor.conclave.parents import identify
from conductor.serving.lines import Lines
from conductor.serving.parts import Director, TheRoots, part
from conductor.turns.headless import Commission
from conductor.turns.rows import Setup

router = APIRouter(prefix="/conclave", tags=["conclave"])

TheChildren = Annotated[Children, part(Children)]


class Command(Request):
    address: str = Field("", description="That of the agent in whose shell the command runs.")
    child: str = Field("", description="The caller's own id, if it is a child.")
    env: CallersEnvironment = None
    key: Key


class Spawn(Command):
    harness: Literal["claude", "codex", "opencode"]
    message: str
    name: str | None = None
    cwd: Text = ""
    model: str | None = None
    effort: str | None = None
    flags: list[Text] = Field([], max_length=256)
    umask: Umask = None


class Send(Command):
    to: str = Field(description="A child's id, or an address.")
    message: str


class Listing(Command):
    all: bool = False


class Named(Request):
    id: str


class Wait(Named):
    timeout: float | None = Field(None, allow_inf_nan=False, description="In seconds.")


class Acknowledgement(Named):
    turn: int = Field(ge=1, lt=2**31)


class Result(Answer):
    status: Literal["done", "failed", "cancelled"]
    id: str
    turn: int
    text: str


class Spawned(Answer):
    status: Literal["spawned"]
    id: str
    harness: str
    session: str | None
    session_id: str


class Sent(Answer):
    status: Literal["sent"]
    id: str
    turn: int | None


class Cancelled(Answer):
    status: Literal["cancelled"]
    id: str
    turns: int


class Probed(Answer):
    status: Literal["probed", "child"]
    address: str | None = None
    id: str | None = None


class Child(Answer):
    id: str
    harness: str
    status: Literal["busy", "idle", "stopped"]
    turn: int
    unread: int
    session: str | None
    cwd: str
    parent: str | None
    session_id: str


class ChildList(Answer):
    children: list[Child]


def _call(body: Command, caller: Caller, children: Children) -> Call:
    me = children.headless.named(body.child)
    parent = identify(children.sessions, caller.session_id or (me.id if me else None), body.address)
    return Call(caller, parent, body.key, body.env or {})


@router.post("/spawn", status_code=201, response_model=Spawned | Result)
async def spawn(body: Spawn, caller: Director, children: TheChildren, roots: TheRoots) -> object:
    """Start a child. If its turn ends before it has named a session, the answer is the result."""
    knobs = {"model": body.model, "effort": body.effort}
    options = changed({"permissionMode": "bypassPermissions"}, knobs)
    if body.effort:
        options["effort"] = body.effort  # even "auto" is the harness's to judge
    call = _call(body, caller, children)
    commission = Commission(
        engine=body.harness,
        name=body.name or body.harness,
        cwd=await asyncio.to_thread(directory, body.cwd, caller, call.parent.session, roots),
        setup=Setup(origin="conclave", key=body.key, options=options, given_cwd=body.cwd),
        args=body.flags,
        env=body.env,
        umask=body.umask,
    )
    return await children.spawn(call, commission, body.message)


@router.post("/send", response_model=Sent)
async def send(body: Send, caller: Director, children: TheChildren) -> object:
    """Queue a child's next turn, or put a message in a live session's inbox."""
    return await children.send(_call(body, caller, children), body.to, body.message)


@router.post("/wait", response_class=Lines)
async def wait(body: Wait, caller: Director, children: TheChildren) -> Lines:
    """One line: the oldest unread result, or a timeout. Acknowledge a result, then hang up.

    Nobody else gets that result while the connection is open.
    """
    return Lines(children.wait(children.get(caller, body.id), body.timeout))


@router.post("/acknowledge", status_code=204)
async def acknowledge(body: Acknowledgement, caller: Director, children: TheChildren) -> None:
    """Count a result as delivered."""
    await children.results.acknowledge(children.get(caller, body.id), body.turn)


@router.post("/cancel", response_model=Cancelled)
async def cancel(body: Named, caller: Director, children: TheChildren) -> object:
    """Stop a child's running and queued turns. This answer is their result."""
    return await children.cancel(children.get(caller, body.id))


@router.post("/list", response_model=ChildList)
async def list_children(body: Listing, caller: Director, children: TheChildren) -> object:
    """The caller's children, oldest first; with `all`, every child that its token covers."""
    return {"children": await children.listed(_call(body, caller, children), everyones=body.all)}


@router.post("/doctor", response_model=Probed, response_model_exclude_none=True)
async def doctor(body: Command, caller: Director, children: TheChildren) -> object:
    """Push a probe to the caller's own session."""
    return await children.probe(_call(body, caller, children))
