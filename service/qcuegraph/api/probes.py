"""Liveness, readiness and metrics."""

from collections.abc import Callable

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from qcuegraph.api import spec
from qcuegraph.api.problems import problem
from qcuegraph.service import Service


def probe_routes(service: Service, is_ready: Callable[[], bool]) -> APIRouter:
    router = APIRouter(tags=["operations"])

    @router.get("/healthz", openapi_extra=spec.NO_KEY)
    async def healthz() -> dict[str, str]:
        """The process is alive."""
        return {"status": "ok"}

    @router.get("/readyz", openapi_extra=spec.NO_KEY, response_model=dict[str, str], responses=spec.problems(503))
    async def readyz(request: Request) -> Response:
        """The models are warm. A store that is away does not fail this: the sidecar and warm documents still work."""
        if not is_ready():
            return problem(request.scope, 503, "starting", "The OCR models are loading.")
        return JSONResponse({"status": "ready"})

    @router.get("/metrics", openapi_extra=spec.NO_KEY, response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus text."""
        await service.update_gauges()
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
