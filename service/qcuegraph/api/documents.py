"""The routes of documents."""

from typing import Annotated

from fastapi import APIRouter, Header, Path, Query, Request, Response

from qcuegraph.api import spec
from qcuegraph.api.bodies import BodyLimiter, is_multipart, read_form
from qcuegraph.api.hangup import unless_caller_leaves
from qcuegraph.api.page_graph import page_graph_of
from qcuegraph.errors import InvalidRequest
from qcuegraph.extraction.source import Source
from qcuegraph.graph.document import Graph
from qcuegraph.pipeline.outlines import outline_of
from qcuegraph.schemas import Branch, DocumentStatus, Outline, PageGraph
from qcuegraph.service import Service
from qcuegraph.store.base import Key

PageNumber = Annotated[int, Path(description="From 1.")]
MaxCharacters = Annotated[
    int | None, Query(ge=0, description="Of all the headings together. The least prominent are left out.")
]


def key_of(request: Request, document: str) -> Key:
    """The key of a document of the request's tenant."""
    return Key(request.scope["tenant"], document.lower())


def document_routes(service: Service, bodies: BodyLimiter) -> APIRouter:
    router = APIRouter(tags=["documents"], responses=spec.problems(401, 403, 404, 422, 429, 503))

    @router.post(
        "/documents",
        openapi_extra=spec.UPLOAD,
        responses={202: {"model": DocumentStatus}} | spec.problems(413, 415, 424),
    )
    async def upload(
        request: Request,
        response: Response,
        branch: Branch = "auto",
        prefer: Annotated[str, Header(description="`respond-async` returns 202 before the file is read.")] = "",
    ) -> DocumentStatus:
        """Reads a file into a graph. The same bytes are never read twice."""
        async with bodies.read(request) as body:
            source, others = await read_form(request, body) if is_multipart(request) else (Source(body), {})
            if others:
                raise InvalidRequest("An upload's form has `file`, and may have `lines`. It has no other field.")
            uploading = service.upload(
                request.scope["tenant"], source, branch, wait="respond-async" not in prefer.lower()
            )
            status = await unless_caller_leaves(request, uploading)  # a file that was stored is still read
        response.headers["Location"] = f"/documents/{status.id}"
        if status.status == "processing":
            response.status_code, response.headers["Preference-Applied"] = 202, "respond-async"
        return status

    @router.get("/documents/{id}")
    async def status(request: Request, id: str) -> DocumentStatus:
        """Whether a document is ready, and how far reading it has got."""
        return await service.ingest.status(key_of(request, id))

    @router.delete("/documents/{id}", status_code=204)
    async def delete(request: Request, id: str) -> None:
        """Removes the original and all that was made from it. Deleting what is not there is no error."""
        await service.documents.delete(key_of(request, id))

    @router.get("/documents/{id}/outline")
    async def outline(request: Request, id: str, max_characters: MaxCharacters = None) -> Outline:
        """Each page's headings, captions and tables' titles, without the running heads."""
        document = await service.ingest.document(key_of(request, id))
        return await outline_of(document, max_characters, service.late_pages)

    @router.get("/documents/{id}/pages/{n}", response_model=PageGraph)
    async def page_graph(request: Request, id: str, n: PageNumber) -> Response:
        """A page's nodes and edges, with its blocks and tables."""
        document = await service.ingest.document(key_of(request, id))
        return Response(await service.observer.ask_graph(document, page_graph_of, n), media_type="application/json")

    @router.get("/documents/{id}/pages/{n}/image", response_class=Response, responses=spec.IMAGE)
    async def page_image(request: Request, id: str, n: PageNumber) -> Response:
        """A page as a viewer shows it, at most 2,400 pixels a side, to draw boxes on."""
        document = await service.ingest.document(key_of(request, id))
        await service.observer.ask_graph(document, Graph.page, n)  # which has its size
        view = await service.renderer.preview(document, n)
        return Response(view.data, media_type=view.media_type, headers={"Cache-Control": "no-store"})

    return router
