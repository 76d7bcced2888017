"""Takes files in, and hands documents out once their graphs are made."""

import asyncio

from qcuegraph.errors import (
    DocumentNotFound,
    ExtractionFailed,
    QCueGraphError,
    StillProcessing,
    from_code,
)
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.admission import Admission
from qcuegraph.ingest.documents import FAILURE, PAGES, PAGES_DONE, Document, Documents
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.schemas import DocumentStatus, Failure
from qcuegraph.store.base import RECORD_ID, Key

WAIT_S = 20.0  # for a graph that a question finds unfinished
MAX_INLINE_HASH_BYTES = 2 << 20  # hashing this much on the event loop takes about as long as a question does


class Ingest:
    """The way in for every file, and the way to its document."""

    def __init__(self, documents: Documents, admission: Admission, jobs: Jobs) -> None:
        self._documents, self._store = documents, documents.store
        self._admission, self._jobs = admission, jobs

    async def upload(self, tenant: str, source: Source, *, wait: bool = True) -> DocumentStatus:
        """Stores a file and has it read. The same bytes are never read twice."""
        key = await _key_of(tenant, source)
        if known := await self._documents.find(key, fresh=True):
            return _ready(known)
        record_id, page_count = await self._store_once(key, source)
        await self._jobs.submit(key, record_id, page_count, source)
        if not wait:
            return DocumentStatus(id=key.document, status="processing", pages=page_count, pages_done=0)
        try:
            return _ready(await self._when_built(key, record_id))
        except QCueGraphError as error:
            if not isinstance(error, ExtractionFailed) and await self._failure(key):
                await self._documents.delete(key)  # the file is at fault, and its sender is being told
            raise

    async def status(self, key: Key) -> DocumentStatus:
        if document := await self._documents.find(key):
            return _ready(document)
        _, status = await self._resume(key)
        return status

    async def document(self, key: Key) -> Document:
        """An uploaded document. A graph that is missing, damaged or outdated is rebuilt from the original."""
        if document := await self._documents.find(key):
            return document
        record_id, _ = await self._resume(key)
        try:
            async with asyncio.timeout(WAIT_S):
                return await self._when_built(key, record_id)
        except TimeoutError:
            raise StillProcessing("This document is still being read. Ask again when it is ready.") from None

    async def _store_once(self, key: Key, source: Source) -> tuple[bytes, int]:
        """The id of the file's record, and its number of pages."""
        record_id, pages, failure = await self._store.read(key, RECORD_ID, PAGES, FAILURE)
        if record_id and pages and not failure:
            return record_id, int(pages)
        file = await self._admission.check(source)
        return await self._admission.admit(key, file, has_failed_before=bool(failure)), file.page_count

    async def _resume(self, key: Key) -> tuple[bytes, DocumentStatus]:
        """Makes sure that someone is working on a stored file that has no graph. Returns its record's id and status."""
        record_id, pages, pages_done, failure = await self._store.read(key, RECORD_ID, PAGES, PAGES_DONE, FAILURE)
        if not record_id or not pages:
            raise DocumentNotFound
        status = DocumentStatus(id=key.document, status="processing", pages=int(pages), pages_done=int(pages_done or 0))
        if failure:
            status.status, status.error = "failed", Failure.model_validate_json(failure)
        elif self._admission.has_room_to_resume:
            await self._jobs.submit(key, record_id, int(pages))
        return record_id, status

    async def _when_built(self, key: Key, record_id: bytes) -> Document:
        await self._jobs.wait(key, record_id)
        if document := await self._documents.find(key, fresh=True):
            return document
        if failure := await self._failure(key):
            raise from_code(failure.code, failure.detail)
        raise DocumentNotFound("This document was deleted or evicted while it was being read. Upload it again.")

    async def _failure(self, key: Key) -> Failure | None:
        (stored,) = await self._store.read(key, FAILURE)
        return Failure.model_validate_json(stored) if stored else None


async def _key_of(tenant: str, source: Source) -> Key:
    if len(source.data) <= MAX_INLINE_HASH_BYTES:
        return Key(tenant, source.document_id())
    return Key(tenant, await asyncio.to_thread(source.document_id))


def _ready(document: Document) -> DocumentStatus:
    pages = len(document.graph)
    return DocumentStatus(id=document.key.document, status="ready", pages=pages, pages_done=pages)
