"""A switchyard's pages. It has no workbench."""

from fastapi import APIRouter, Request, Response

from conductor import __version__
from conductor.pages import joining, notices
from conductor.pages.rendering import page
from conductor.serving.parts import TheAddresses, TheExchange

router = APIRouter(include_in_schema=False)
router.include_router(joining.for_guests)
router.include_router(notices.router)


@router.get("/")
async def landing(request: Request, exchange: TheExchange, addresses: TheAddresses) -> Response:
    base = addresses.link_base(request)
    return page(
        request,
        "switchyard.html",
        exchange=exchange,
        base=base,
        supply=addresses.edge.supply,
        version=__version__,
    )


@router.get("/{first}")
@router.get("/sessions/{first}")
@router.get("/crews/{first}")
@router.get("/runs/{first}")
async def no_workbench(request: Request) -> Response:
    return page(request, "no-workbench.html", 404)
