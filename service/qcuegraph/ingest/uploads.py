"""Takes files in, and hands documents out once their graphs are made."""

import asyncio
from contextlib import suppress
from functools import partial

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import DocumentNotFound, StillProcessing, StoreUnavailable
from qcuegraph.extraction.source import Source
from qcuegraph.ingest.admission import Admission
from qcuegraph.ingest.documents import FAILURE, NEW, PAGES, PAGES_DONE, POLLED, Document, Documents, error_of
from qcuegraph.ingest.jobs import Jobs
from qcuegraph.ingest.late_pages import LatePages
from qcuegraph.schemas import DocumentStatus, Failure
from qcuegraph.store.base import RECORD_ID, Key

WAIT_S = 20.0  # for a graph that a question finds unfinished
WATCH_S = 1.0  # between looks at a file that was accepted
MAX_LOOKS_PER_S = 100  # at all such files together
MAX_INLINE_HASH_BYTES = 2 << 20  # hashing this much on the event loop takes about as long as a question does


class Ingest:
    """The way in for every file, and the way to its document."""

    def __init__(self, documents: Documents, admission: Admission, jobs: Jobs, late_pages: LatePages) -> None:
        self._documents, self._store = documents, documents.store
        self._admission, self._jobs, self._late_pages = admission, jobs, late_pages
        self._watching: InFlight[None] = InFlight()

    async def upload(self, tenant: str, source: Source, *, wait: bool = True) -> DocumentStatus:
        """Stores a file and has it read. The same bytes are never read twice."""
        key = await _key_of(tenant, source)
        if known := await self._documents.find(key, fresh=True):
            if not known.graph.is_whole:  # an upload is a new try, also at the rest of its pages
                await self._store.update(key, known.record_id, {FAILURE: b""})
            return _ready(await self._collected(known))
        record_id, page_count = await self._store_once(key, source)
        await self._jobs.submit(key, record_id, page_count)
        if not wait:
            await self._store.update(key, record_id, {POLLED: b"1"})
            return DocumentStatus(id=key.document, status="processing", pages=page_count, pages_done=0)
        return _ready(await self._when_built(key, record_id))

    async def status(self, key: Key) -> DocumentStatus:
        """A long PDF that is ready has an error too, if one of its later pages could not be read."""
        document = await self._documents.find(key)
        if not document:
            _, status = await self._resume(key)
            return status
        status = _ready(await self._collected(document))
        if not document.graph.is_whole:
            with suppress(StoreUnavailable):
                (failure,) = await self._store.read(key, FAILURE)
                status.error = Failure.model_validate_json(failure) if failure else None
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
        try:
            record_id = await self._admission.admit(key, file)
        except StoreUnavailable:
            # Another sender's copy may have been stored, have failed and been dropped, along with part of this one.
            record_id, pages = await self._store.read(key, RECORD_ID, PAGES)
            if not record_id or not pages:
                raise
        self._watching.start(partial(self._watch, key))
        return record_id, file.page_count

    async def _resume(self, key: Key) -> tuple[bytes, DocumentStatus]:
        """Makes sure that someone is working on a stored file that has no graph. Returns its record's id and status."""
        state = await self._store.read(key, RECORD_ID, PAGES, PAGES_DONE, FAILURE, NEW, POLLED)
        record_id, pages, pages_done, failure, is_new, is_polled = state
        was_refused = failure and is_new and not is_polled  # its senders waited, and were told
        if not record_id or not pages or was_refused:
            raise DocumentNotFound
        status = DocumentStatus(id=key.document, status="processing", pages=int(pages), pages_done=int(pages_done or 0))
        if failure:
            status.status, status.error = "failed", Failure.model_validate_json(failure)
            await self._documents.release(key)
        elif self._admission.has_room_to_resume:
            await self._jobs.submit(key, record_id, int(pages))
        return record_id, status

    async def _watch(self, key: Key) -> None:
        """Keeps a file in use, so that Redis evicts others, until it is collected. A job that is lost is replaced."""
        while True:
            await asyncio.sleep(max(WATCH_S, len(self._watching) / MAX_LOOKS_PER_S))
            with suppress(StoreUnavailable):
                if not await self._jobs.is_settled(key):  # which counts as a use
                    await self._store.renew(key)
                    await self._resume(key)
                elif not await self._store.is_reserved(key):
                    return

    async def _when_built(self, key: Key, record_id: bytes) -> Document:
        while True:
            await self._jobs.wait(key, record_id)
            if document := await self._documents.find(key, fresh=True):
                return await self._collected(document)
            current_id, pages, stored_failure = await self._store.read(key, RECORD_ID, PAGES, FAILURE)
            if stored_failure or not current_id or not pages:
                await self._documents.release(key)
                raise error_of(stored_failure)
            record_id = current_id  # it had failed, and someone has sent it again
            await self._jobs.submit(key, record_id, int(pages))

    async def _collected(self, document: Document) -> Document:
        """A document's room is reserved until a caller has come for it."""
        if not document.is_collected:
            document.is_collected = True
            self._late_pages.read_when_idle(document)
            await self._documents.release(document.key)
        return document


async def _key_of(tenant: str, source: Source) -> Key:
    if len(source.data) + len(source.lines) <= MAX_INLINE_HASH_BYTES:
        return Key(tenant, source.document_id())
    return Key(tenant, await asyncio.to_thread(source.document_id))


def _ready(document: Document) -> DocumentStatus:
    pages = len(document.graph)
    return DocumentStatus(id=document.key.document, status="ready", pages=pages, pages_done=pages)
