"""Takes files in, and hands documents out once their graphs are made."""

import asyncio
from contextlib import suppress
from functools import partial

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import DocumentNotFound, QCueGraphError, StillProcessing, StoreUnavailable, from_code
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.admission import Admission
from qcuegraph.ingest.documents import FAILURE, LINES, ORIGINAL, PAGES, PAGES_DONE, POLLED, Document, Documents
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.schemas import DocumentStatus, Failure
from qcuegraph.store.base import RECORD_ID, Key

WAIT_S = 20.0  # for a graph that a question finds unfinished
WATCH_S = 2.0  # between looks at a file that was accepted, until it is read
MAX_INLINE_HASH_BYTES = 2 << 20  # hashing this much on the event loop takes about as long as a question does


class Ingest:
    """The way in for every file, and the way to its document."""

    def __init__(self, documents: Documents, admission: Admission, jobs: Jobs) -> None:
        self._documents, self._store = documents, documents.store
        self._admission, self._jobs = admission, jobs
        self._watching: InFlight[None] = InFlight()

    async def upload(self, tenant: str, source: Source, *, wait: bool = True) -> DocumentStatus:
        """Stores a file and has it read. The same bytes are never read twice."""
        key = await _key_of(tenant, source)
        if known := await self._documents.find(key, fresh=True):
            return _ready(await self._collected(known))
        record_id, page_count = await self._store_once(key, source)
        self._watching.start(partial(self._watch, key), key)
        await self._jobs.submit(key, record_id, page_count)
        if not wait:
            await self._store.update(key, record_id, {POLLED: b"1"})
            return DocumentStatus(id=key.document, status="processing", pages=page_count, pages_done=0)
        try:
            return _ready(await self._when_built(key, record_id))
        except QCueGraphError:
            await self._drop_failed_file(key)
            raise

    async def status(self, key: Key) -> DocumentStatus:
        if document := await self._documents.find(key):
            return _ready(await self._collected(document))
        _, status = await self._resume(key)
        return status

    async def document(self, key: Key) -> Document:
        """An uploaded document. A graph that is missing, damaged or outdated is rebuilt from the original."""
        if document := await self._documents.find(key):
            return await self._collected(document)
        record_id, _ = await self._resume(key)
        try:
            async with asyncio.timeout(WAIT_S):
                return await self._when_built(key, record_id)
        except TimeoutError:
            raise StillProcessing("This document is still being read. Ask again when it is ready.") from None

    async def close(self) -> None:
        await self._watching.cancel()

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
            await self._documents.release(key)
        elif self._admission.has_room_to_resume:
            await self._jobs.submit(key, record_id, int(pages))
        return record_id, status

    async def _watch(self, key: Key) -> None:
        """Until a file is read, keeps its room reserved and its record in use, and replaces its job if that is lost."""
        while True:
            await asyncio.sleep(WATCH_S)
            with suppress(StoreUnavailable):
                if await self._jobs.is_done(key):
                    return
                await self._store.renew(key)
                await self._resume(key)

    async def _when_built(self, key: Key, record_id: bytes) -> Document:
        while True:
            await self._jobs.wait(key, record_id)
            if document := await self._documents.find(key, fresh=True):
                return await self._collected(document)
            pages, stored_failure = await self._store.read(key, PAGES, FAILURE)
            if stored_failure:
                failure = Failure.model_validate_json(stored_failure)
                raise from_code(failure.code, failure.detail)
            if not pages:
                await self._documents.release(key)
                raise DocumentNotFound("This document was deleted or evicted while it was being read. Upload it again.")
            record_id, _ = await self._resume(key)  # it had failed, and someone has sent it again

    async def _collected(self, document: Document) -> Document:
        """A document's room is reserved until a caller has come for it."""
        if not document.is_collected:
            document.is_collected = True
            await self._documents.release(document.key)
        return document

    async def _drop_failed_file(self, key: Key) -> None:
        """Its sender is being told. The failure itself stays, for others who sent the same file at the same time."""
        record_id, failure, is_polled = await self._store.read(key, RECORD_ID, FAILURE, POLLED)
        if record_id and failure and not is_polled:
            await self._store.update(key, record_id, {ORIGINAL: b"", LINES: b"", PAGES: b""})
            await self._documents.release(key)


async def _key_of(tenant: str, source: Source) -> Key:
    if len(source.data) + len(source.lines) <= MAX_INLINE_HASH_BYTES:
        return Key(tenant, source.document_id())
    return Key(tenant, await asyncio.to_thread(source.document_id))


def _ready(document: Document) -> DocumentStatus:
    pages = len(document.graph)
    return DocumentStatus(id=document.key.document, status="ready", pages=pages, pages_done=pages)
