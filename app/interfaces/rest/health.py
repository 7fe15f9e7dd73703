"""The routes for load balancers and Prometheus. They need no key."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.interfaces.errors import Problem
from app.interfaces.rest.routing import gateway_of, problems
from app.interfaces.rest.scrape import scrape
from app.views.shapes import Shape

router = APIRouter(tags=["operations"])


class Health(Shape):
    status: Literal["ok"]


@router.get("/healthz")
async def get_health() -> Health:
    """The process is alive."""
    return Health(status="ok")


@router.get("/readyz", responses=problems(503))
async def get_readiness(request: Request) -> Health:
    """The database takes writes, and the process is not stopping."""
    gateway = gateway_of(request)
    if gateway.stopping:
        raise Problem(503, "stopping", "The gateway is stopping.")
    await gateway.store.db.ping()
    return Health(status="ok")


@router.get("/metrics", response_class=PlainTextResponse)
async def get_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    return Response(await scrape(gateway_of(request)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
