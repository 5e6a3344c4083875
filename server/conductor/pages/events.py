"""The Events page: its feed, its routing and the integrations."""

import asyncio

from fastapi import APIRouter, Request, Response

from conductor.pages import kinds
from conductor.pages.regions import TheRegions
from conductor.pages.rendering import page
from conductor.pages.replies import show_page
from conductor.pages.sign_in import signed_in
from conductor.pages.view import EventsTab, View
from conductor.serving.parts import TheIntegrations, TheWebhooks, owner_only

router = APIRouter(prefix="/events")


@router.get("", dependencies=[signed_in])
async def events_page(
    request: Request,
    regions: TheRegions,
    integrations: TheIntegrations,
    webhooks: TheWebhooks,
    tab: EventsTab = "feed",
) -> Response:
    entry_types = {"needs_input": "attention", "done": "attention", "working": "attention"}
    entry_types["exit_nonzero"] = "status"
    hosts = {
        name: [w.host for w in webhooks.configured if {name, entry_types.get(name)} & {*w.events}]
        for name in kinds.KINDS
    }
    return await show_page(
        request,
        regions,
        View(page="events", tab=tab),
        groups=kinds.GROUPS,
        destinations=kinds.DESTINATIONS,
        webhook_hosts=hosts,
        integrations=await asyncio.to_thread(integrations.all),
    )


@router.post("/integrations/{adapter}/install", dependencies=[owner_only])
def install(request: Request, adapter: str, integrations: TheIntegrations) -> Response:
    result = integrations.install(adapter)
    integration = next(each for each in integrations.all() if each.adapter.name == adapter)
    return page(request, "events/integration.html", integration=integration, result=result)
