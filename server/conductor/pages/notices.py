"""The licences of included software, which anyone may read."""

from fastapi import APIRouter
from starlette.responses import PlainTextResponse

from conductor.serving.notices import third_party_notices

router = APIRouter()


@router.get("/third-party-notices.txt")
def notices() -> PlainTextResponse:
    return PlainTextResponse(third_party_notices())
