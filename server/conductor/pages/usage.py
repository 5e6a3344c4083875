"""The Usage page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from conductor.ledger.statement import DEFAULT_DAYS
from conductor.pages.regions import TheRegions
from conductor.pages.replies import show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import MAX_USAGE_DAYS, View

router = APIRouter(dependencies=[signed_in])


@router.get("/usage")
async def usage_page(
    request: Request,
    regions: TheRegions,
    days: Annotated[int, Query(ge=1, le=MAX_USAGE_DAYS)] = DEFAULT_DAYS,
) -> Response:
    return await show_page(request, regions, View(page="usage", days=days))
