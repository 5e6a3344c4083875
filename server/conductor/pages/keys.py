"""Making and revoking API keys, on the Settings page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from conductor.gateway.keys import MAX_KEY_NAME_CHARS, KeyMode
from conductor.pages.rendering import page
from conductor.pages.replies import say
from conductor.serving.parts import Owner, TheAddresses, TheGateway, TheRoots, owner_only

router = APIRouter(prefix="/settings/keys", dependencies=[owner_only])


@router.get("/new")
async def new_key_dialog(request: Request, roots: TheRoots) -> Response:
    shown = {"default_cwd": roots.default, "limit": MAX_KEY_NAME_CHARS}
    return page(request, "dialogs/api-key.html", **shown)


@router.post("")
async def create_key(
    request: Request,
    owner: Owner,
    gateway: TheGateway,
    addresses: TheAddresses,
    name: Annotated[str, Form()] = "",
    cwd: Annotated[str, Form()] = "",
    mode: Annotated[KeyMode, Form()] = "plan",
) -> Response:
    key, secret = await gateway.keys.create(name, cwd.strip(), mode, anywhere=owner.local)
    base = f"{addresses.link_base(request)}/v1"
    return page(request, "dialogs/api-key-made.html", key=key, secret=secret, base=base)


@router.post("/{key_id}/revoke")
async def revoke_key(key_id: str, gateway: TheGateway) -> Response:
    await gateway.revoke(key := gateway.keys.get(key_id))
    return say(f"Revoked {key.name}")
