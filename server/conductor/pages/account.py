"""The dialogs of the menu behind the owner's initials."""

from fastapi import APIRouter, Request, Response

from conductor.pages.rendering import page
from conductor.serving.parts import owner_only

router = APIRouter(prefix="/account", dependencies=[owner_only])


@router.get("/name")
async def name_dialog(request: Request) -> Response:
    return page(request, "dialogs/name.html")


@router.get("/token")
async def token_dialog(request: Request) -> Response:
    return page(request, "dialogs/token.html")
