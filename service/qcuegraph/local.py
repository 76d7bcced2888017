"""The same work with no server: a file and a question in, an observation and a view out.

with Local() as local:
    print(local.observe("invoice.pdf", "What is the balance due?").box)
"""

import asyncio
from pathlib import Path
from typing import Self, Unpack

from pydantic import ValidationError

from qcuegraph.blocking import Blocking, blocking
from qcuegraph.errors import InvalidRequest
from qcuegraph.extraction.source import Source
from qcuegraph.given_files import DocumentId, bytes_of, resolve
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.outlines import outline_of
from qcuegraph.reader.schema import Schema
from qcuegraph.schemas import (
    Answer,
    DocumentStatus,
    Extraction,
    ExtractOptionValues,
    ExtractQuery,
    File,
    Observation,
    OptionValues,
    Outline,
    Query,
    SchemaLike,
    describe_faults,
    json_schema_of,
)
from qcuegraph.service import Service
from qcuegraph.settings import DEFAULT_TENANT, Settings, load_settings
from qcuegraph.store.base import Key
from qcuegraph.views.overlay import overlay


class AsyncLocal:
    """The service in this process. It starts OCR workers of its own, so keep one open."""

    def __init__(self, settings: Settings | None = None) -> None:
        """By default, settings come from the same variables as the service's."""
        self._service = Service(settings or load_settings())

    async def __aenter__(self) -> Self:
        await self._service.__aenter__()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._service.__aexit__()

    async def upload(self, file: File) -> DocumentStatus:
        """Reads a file. Passing the result in place of the file spares later calls from hashing it."""
        given = await resolve(file)
        if isinstance(given, DocumentId):
            return await self._service.ingest.status(Key(DEFAULT_TENANT, given.id))
        return await self._read(given)

    async def observe(self, file: File, question: str, **options: Unpack[OptionValues]) -> Observation:
        """Where the evidence is, and what showing it would cost."""
        return (await self._look(file, question, options)).as_model()

    async def render(self, file: File, question: str, **options: Unpack[OptionValues]) -> bytes:
        """The view, as PNG or JPEG."""
        return (await self._service.renderer.render(await self._look(file, question, options))).data

    async def overlay(self, file: File, question: str, **options: Unpack[OptionValues]) -> bytes:
        """The page as JPEG, with its scores, regions and box drawn on it."""
        observation = await self._look(file, question, options)
        preview = await self._service.renderer.preview(observation.document, observation.page_number)
        return (await asyncio.to_thread(overlay, preview, observation.selection)).data

    async def answer(self, file: File, question: str, **options: Unpack[OptionValues]) -> Answer:
        """The reader's answer from the view, with the places where it stands."""
        answerer = self._service.answerer  # first, so that no file is read where there is no reader
        document, query = await self._document_and_query(file, question, options)
        return await answerer.answer(document, question, query)

    async def extract(self, file: File, schema: SchemaLike, **options: Unpack[ExtractOptionValues]) -> Extraction:
        """The schema filled in by the reader, with each value checked against the page."""
        try:
            query = ExtractQuery.model_validate({"document": "", "schema": json_schema_of(schema), **options})
        except ValidationError as error:
            raise InvalidRequest(describe_faults(error)) from None
        # A bad schema and a missing reader are both refused before the file is read.
        checked, extractor = Schema(query.json_schema), self._service.extractor
        return await extractor.extract(await self._document(file), checked, query)

    async def outline(self, file: File, max_characters: int | None = None) -> Outline:
        """Each page's headings. `max_characters` caps all of them together."""
        return await outline_of(await self._document(file), max_characters, self._service.late_pages)

    async def _look(self, file: File, question: str, options: OptionValues) -> PlannedObservation:
        document, query = await self._document_and_query(file, question, options)
        return await self._service.observer.look(document, question, query)

    async def _document_and_query(self, file: File, question: str, options: OptionValues) -> tuple[Document, Query]:
        try:
            query = Query(document="", question=question, **options)
        except ValidationError as error:
            raise InvalidRequest(describe_faults(error)) from None
        return await self._document(file), query

    async def _read(self, content: Path | bytes) -> DocumentStatus:
        return await self._service.ingest.upload(DEFAULT_TENANT, Source(await bytes_of(content)))

    async def _document(self, file: File) -> Document:
        given = await resolve(file)
        uploaded = given if isinstance(given, DocumentId) else await self._read(given)
        return await self._service.ingest.document(Key(DEFAULT_TENANT, uploaded.id))


class Local(Blocking[AsyncLocal]):
    """`AsyncLocal`, for code that does not await."""

    def __init__(self, settings: Settings | None = None) -> None:
        super().__init__(AsyncLocal(settings))

    upload = blocking(AsyncLocal.upload)
    observe = blocking(AsyncLocal.observe)
    render = blocking(AsyncLocal.render)
    overlay = blocking(AsyncLocal.overlay)
    answer = blocking(AsyncLocal.answer)
    extract = blocking(AsyncLocal.extract)
    outline = blocking(AsyncLocal.outline)
