"""The route that Prometheus reads, on a workbench and a switchyard alike."""

from typing import Annotated

from fastapi import APIRouter, Response

from conductor.serving.metrics import CONTENT_TYPE, Metrics
from conductor.serving.parts import Presented, TheGate, TheSettings, part

router = APIRouter(include_in_schema=False)


@router.get("/metrics")
async def scrape(
    presented: Presented,
    gate: TheGate,
    settings: TheSettings,
    metrics: Annotated[Metrics, part(Metrics)],
) -> Response:
    gate.require_monitor(presented, settings.metrics_token)
    return Response(metrics.text(), media_type=CONTENT_TYPE)
