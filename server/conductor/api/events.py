"""The event stream, and the integrations that feed it and are fed by it."""

import json
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Header
from starlette.responses import StreamingResponse

from conductor.agents.installing import Status
from conductor.api.bodies import Answer
from conductor.background import set_within
from conductor.hub.events import Events
from conductor.serving.parts import Owner, TheEvents, TheIntegrations, TheWebhooks, owner_only
from conductor.session.grant import Grant

KEEP_ALIVE = ": still here\n\n"
KEEP_ALIVE_S = 15

router = APIRouter(tags=["events"], dependencies=[owner_only])


class Snippet(Answer):
    instruction: str
    snippet: str


class IntegrationAnswer(Answer):
    id: str
    name: str
    reports: str
    wired_at_launch: bool
    tested: bool
    status: Status
    paths: list[str]
    snippets: list[Snippet]


class WebhookAnswer(Answer):
    url: str
    events: list[str]
    signed: bool
    allow_private: bool


class IntegrationList(Answer):
    integrations: list[IntegrationAnswer]
    webhooks: list[WebhookAnswer]


class Installed(Answer):
    written: list[str]
    left: list[Snippet]


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    """The header keeps nginx from holding them back."""
    return StreamingResponse(
        events, media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


async def _stream(events: Events, grant: Grant, last: int) -> AsyncIterator[str]:
    """It reads from the database, so a slow client costs no memory and misses nothing."""
    with events.news.watch() as news, grant.held(lambda _: news.set()):
        yield "retry: 1000\n\n"
        while not (events.closed or grant.withdrawn):
            news.clear()
            if batch := await events.after(last):
                last = batch[-1].id
                yield "".join(f"id: {e.id}\ndata: {json.dumps(e.as_json())}\n\n" for e in batch)
            elif not await set_within(news, KEEP_ALIVE_S):
                yield KEEP_ALIVE


@router.get(
    "/events",
    response_class=StreamingResponse,
    responses={200: {"content": {"text/event-stream": {}}}},
)
async def follow_events(
    events: TheEvents, owner: Owner, last_event_id: Annotated[int | None, Header(ge=0)] = None
) -> StreamingResponse:
    """Every session's activity as server-sent events: from now, or after `Last-Event-ID`."""
    last = events.newest if last_event_id is None else min(last_event_id, events.newest)
    return event_stream(_stream(events, owner.grant, last))


@router.get("/integrations")
def list_integrations(integrations: TheIntegrations, webhooks: TheWebhooks) -> IntegrationList:
    """The adapters with the state of their hooks, and the webhooks without their secrets."""
    return IntegrationList(
        integrations=[
            IntegrationAnswer(
                id=adapter.name,
                name=adapter.title,
                reports=adapter.reports,
                wired_at_launch=adapter.wired_at_launch,
                tested=adapter.tested,
                status=status,
                paths=paths,
                snippets=[Snippet(instruction=words, snippet=text) for words, text in snippets],
            )
            for adapter, status, paths, snippets in integrations.all()
        ],
        webhooks=[
            WebhookAnswer(
                url=webhook.bare_url,
                events=list(webhook.events),
                signed=bool(webhook.secret),
                allow_private=webhook.allow_private,
            )
            for webhook in webhooks.configured
        ],
    )


@router.post("/integrations/{adapter}/install")
def install_integration(adapter: str, integrations: TheIntegrations) -> Installed:
    """Add an adapter's hooks and the skill to the server user's own configuration."""
    result = integrations.install(adapter)
    left = [Snippet(instruction=words, snippet=snippet) for words, snippet in result.left]
    return Installed(written=[str(path) for path in result.changed], left=left)
