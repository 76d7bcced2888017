"""Puts the routes together."""

from collections.abc import Callable
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.routing import APIRoute
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from qcuegraph.api import spec
from qcuegraph.api.bodies import BodyLimiter
from qcuegraph.api.browsers import AllowedHosts
from qcuegraph.api.documents import document_routes
from qcuegraph.api.extract import extract_routes
from qcuegraph.api.middleware import RequestMiddleware
from qcuegraph.api.probes import probe_routes
from qcuegraph.api.problems import problem
from qcuegraph.api.questions import question_routes
from qcuegraph.api.reader_facts import reader_routes
from qcuegraph.api.relayed_paths import PREFIXES
from qcuegraph.api.sidecar import Sidecar
from qcuegraph.errors import InvalidRequest
from qcuegraph.service import Service

INSPECTOR = Path(__file__).with_name("inspector")
_CONTENT_SECURITY_POLICY = "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'"
_DESCRIPTION = (
    "Decides what a vision-language model should look at. "
    "Besides these routes, `/v1/*` is the reader's own API, relayed with compact pages in place of images and PDFs."
)


class App(FastAPI):
    """FastAPI, with the parts of the OpenAPI file that it cannot work out."""

    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        spec.complete(schema)
        return schema


def create_app(
    service: Service, is_ready: Callable[[], bool], *, hosts: AllowedHosts | None = None, probes_only: bool = False
) -> FastAPI:
    """Without `hosts`, any name will do. `probes_only` is for a queue worker: it serves only health and metrics."""
    app = App(
        title="Q-CueGraph",
        version=version("qcuegraph"),
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's pages load their scripts from outside
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _no_such_route, RequestValidationError: _bad_parameter},
    )
    direct: list[APIRoute] = []
    if not probes_only:
        bodies = BodyLimiter(service.settings.max_upload_mb)
        questions = question_routes(service, bodies)
        app.include_router(questions)
        direct = [route for route in questions.routes if isinstance(route, APIRoute)]
        for prefix in PREFIXES:
            app.router.add_route(prefix + "{path:path}", Sidecar(service, bodies), include_in_schema=False)  # type: ignore[arg-type]
        app.include_router(extract_routes(service, bodies))
        app.include_router(document_routes(service, bodies))
        app.include_router(reader_routes(service))
        app.router.add_route("/", _inspector, include_in_schema=False)
        app.mount("/inspector", StaticFiles(directory=INSPECTOR))
    app.include_router(probe_routes(service, is_ready))
    app.add_middleware(
        RequestMiddleware, direct=direct, keys=service.settings.api_keys, hosts=hosts, metrics=service.metrics
    )
    return app


async def _inspector(_: Request) -> Response:
    return FileResponse(INSPECTOR / "index.html", headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY})


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    code = HTTPStatus(error.status_code).name.lower()
    response = problem(
        request.scope, error.status_code, code, "No route takes this method and path. See /openapi.json."
    )
    response.headers.update(error.headers or {})
    return response


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    raise InvalidRequest("; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors()))
