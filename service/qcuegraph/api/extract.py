"""The route that fills a schema in."""

import asyncio
from codecs import BOM_UTF8

import pydantic_core
from fastapi import APIRouter, Request, Response
from pydantic import ValidationError

from qcuegraph.api import spec
from qcuegraph.api.bodies import MAX_QUERY_BYTES, BodyLimiter, as_text, is_multipart, read_form, read_query
from qcuegraph.api.documents import key_of
from qcuegraph.api.hangup import unless_caller_leaves
from qcuegraph.errors import InvalidRequest
from qcuegraph.json_size import has_more_values
from qcuegraph.reader.schema import TOO_LARGE, Schema
from qcuegraph.schemas import Extraction, ExtractQuery, describe_faults
from qcuegraph.service import Service

MAX_SCHEMA_VALUES = 30_000  # more than a schema of the largest size can hold


def extract_routes(service: Service, bodies: BodyLimiter) -> APIRouter:
    router = APIRouter(
        tags=["questions"], responses=spec.problems(401, 403, 404, 413, 415, 422, 424, 429, 502, 503, 504)
    )

    async def schema_of(query: ExtractQuery) -> Schema:
        """A bad schema or option is refused before any work."""
        service.profiles.named(query.reader_profile)
        return await asyncio.to_thread(Schema, query.json_schema)

    async def read_json(request: Request) -> tuple[ExtractQuery, Schema]:
        body = await read_query(request, MAX_SCHEMA_VALUES, if_too_large=InvalidRequest(TOO_LARGE))
        query = ExtractQuery.model_validate_json(body)
        return query, await schema_of(query)

    async def read_with_file(request: Request) -> tuple[ExtractQuery, Schema]:
        async with bodies.read(request) as body:
            source, fields = await read_form(request, body)
            given_schema = {"schema": _parsed(fields.pop("schema")[-1])} if "schema" in fields else {}
            query = ExtractQuery.model_validate(as_text(fields, lists="pages") | given_schema | {"document": ""})
            schema = await schema_of(query)
            service.reader.require_url()  # before the file is read for nothing
            query.document = (await service.ingest.upload(request.scope["tenant"], source)).id
        return query, schema

    @router.post("/extract", openapi_extra=spec.EXTRACT, response_model=Extraction)
    async def extract(request: Request) -> Response:
        """A JSON Schema filled in by the reader, with each value checked against the page."""
        try:
            query, schema = await (read_with_file(request) if is_multipart(request) else read_json(request))
        except ValidationError as error:
            raise InvalidRequest(describe_faults(error)) from None
        extractor, document = service.extractor, await service.ingest.document(key_of(request, query.document))
        extraction = await unless_caller_leaves(request, extractor.extract(document, schema, query))
        return Response(extraction.model_dump_json(), media_type="application/json")

    return router


def _parsed(field: bytes) -> object:
    if len(field) > MAX_QUERY_BYTES or has_more_values(field, MAX_SCHEMA_VALUES):
        raise InvalidRequest(TOO_LARGE)
    try:
        return pydantic_core.from_json(field.removeprefix(BOM_UTF8))
    except ValueError as error:
        raise InvalidRequest(f"schema: it is not JSON: {error}.") from None
