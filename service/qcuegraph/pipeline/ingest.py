"""Takes files in, and hands documents out once their graphs are made."""

import asyncio
import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from pydantic import ValidationError

from qcuegraph.errors import (
    Busy,
    DocumentNotFound,
    ExtractionFailed,
    InvalidRequest,
    QCueGraphError,
    StillProcessing,
    from_code,
)
from qcuegraph.extraction import jobs
from qcuegraph.extraction.pool import WorkerPool
from qcuegraph.extraction.source import Extractor, Source
from qcuegraph.pipeline.builder import POLL_S, Builder
from qcuegraph.pipeline.documents import DONE, FAILURE, LINES, ORIGINAL, PAGES, Document, Documents
from qcuegraph.schemas import DocumentStatus, Failure, SuppliedLines, describe_faults
from qcuegraph.store.base import TOKEN, Key

if TYPE_CHECKING:
    from qcuegraph.store.queue import Queue

WAIT_S = 20.0  # for a graph that a question finds unfinished
INLINE_HASH_BYTES = 2 << 20  # hashing this much takes about as long as a question does

log = logging.getLogger(__name__)


async def identify(tenant: str, source: Source) -> Key:
    small = len(source.data) <= INLINE_HASH_BYTES
    return Key(tenant, source.identify() if small else await asyncio.to_thread(source.identify))


class Ingest:
    def __init__(
        self,
        documents: Documents,
        builder: Builder,
        aside: WorkerPool,
        extractor: Extractor,
        queue: "Queue | None",
        max_backlog: int,
    ) -> None:
        self._documents, self._store, self._builder = documents, documents.store, builder
        self._aside, self._extractor, self._queue, self._max_backlog = aside, extractor, queue, max_backlog
        self._building: dict[tuple[Key, bytes], asyncio.Task[None]] = {}
        self._admitting: set[Key] = set()

    async def upload(self, tenant: str, source: Source, *, wait: bool = True) -> DocumentStatus:
        key = await identify(tenant, source)
        document = await self._documents.find(key, fresh=True)
        if document and document.uploaded:
            return _ready(document)
        token, stored_pages, failure = await self._store.read(key, TOKEN, PAGES, FAILURE)
        if token and stored_pages and not failure:
            pages = int(stored_pages)
        else:
            pages = await self.count_pages(source)
            token = await self._admit(key, source, pages, again=bool(failure))
        if document and (document := await self._documents.find(key, fresh=True)):  # the sidecar had read it
            return _ready(document)
        await self._submit(key, token, pages, source)
        if not wait:
            return DocumentStatus(id=key.document, status="processing", pages=pages, pages_done=0)
        try:
            return _ready(await self._finished(key, token))
        except QCueGraphError as error:
            if not isinstance(error, ExtractionFailed) and (await self._store.read(key, FAILURE))[0]:
                await self._documents.delete(key)  # the file is at fault, and its sender is being told
            raise

    async def status(self, key: Key) -> DocumentStatus:
        document = await self._documents.find(key)
        return _ready(document) if document and document.uploaded else (await self._resume(key))[1]

    async def document(self, key: Key) -> Document:
        """An uploaded document. A graph that is missing, damaged or outdated is rebuilt from the original."""
        document = await self._documents.find(key)
        if document and document.uploaded:
            return document
        token, _ = await self._resume(key)
        try:
            async with asyncio.timeout(WAIT_S):
                return await self._finished(key, token)
        except TimeoutError:
            raise StillProcessing("This document is still being read. Ask again when it is ready.") from None

    async def glance(self, tenant: str, source: Source) -> Document:
        """For the sidecar: stores the graph alone. If the caller stops waiting, the work goes on."""
        key = await identify(tenant, source)
        document = await self._documents.find(key)
        if document is None:
            if source.is_pdf or await self.count_pages(source) > 1:
                raise InvalidRequest("The sidecar takes single images only.")
            if len(self._building) >= self._max_backlog:
                raise _backlog_full()
            token = await self._store.create(key, {})
            self._start(key, token, (source, 1))
            document = await self._finished(key, token)
        return Document(key, document.token, document.graph, document.uploaded, source)

    async def count_pages(self, source: Source) -> int:
        """Refuses whatever can be told to be wrong without decoding it."""
        if source.is_pdf:
            pages = await self._aside.run(jobs.count_pages, source, self._extractor)
        else:
            pages = await asyncio.to_thread(jobs.count_pages, source, self._extractor)
        if source.lines:
            await asyncio.to_thread(_check_lines, source.lines, pages)
        return pages

    async def backlog(self) -> int:
        return len(self._building) + (await self._queue.backlog() if self._queue else 0)

    async def finish(self) -> None:
        """Waits for the documents that this process has accepted."""
        await asyncio.gather(*self._building.values(), return_exceptions=True)

    def abandon(self) -> None:
        for task in self._building.values():
            task.cancel()

    async def _admit(self, key: Key, source: Source, pages: int, again: bool) -> bytes:
        """Stores a file, if there is room to read it. Those being stored count, so a burst cannot overshoot."""
        ahead = len(self._admitting - {key})
        self._admitting.add(key)
        try:
            if ahead + await self.backlog() >= self._max_backlog:
                raise _backlog_full()
            if again:  # a new upload of a failed file is a new try
                await self._documents.delete(key)
            return await self._store.create(key, {ORIGINAL: source.data, LINES: source.lines, PAGES: b"%d" % pages})
        finally:
            self._admitting.discard(key)

    async def _resume(self, key: Key) -> tuple[bytes, DocumentStatus]:
        """Makes sure that someone is working on a stored file that has no graph."""
        token, pages, done, failure = await self._store.read(key, TOKEN, PAGES, DONE, FAILURE)
        if not token or not pages:
            raise DocumentNotFound
        status = DocumentStatus(id=key.document, status="processing", pages=int(pages), pages_done=int(done or 0))
        if failure:
            status.status, status.error = "failed", Failure.model_validate_json(failure)
        elif len(self._building) < 2 * self._max_backlog:
            await self._submit(key, token, int(pages))
        return token, status

    async def _submit(self, key: Key, token: bytes, pages: int, source: Source | None = None) -> None:
        if self._queue:
            await self._queue.submit(key, token, pages)
        else:
            self._start(key, token, (source, pages) if source else None)

    def _start(self, key: Key, token: bytes, given: tuple[Source, int] | None) -> None:
        def ended(task: asyncio.Task[None]) -> None:
            del self._building[key, token]
            if not task.cancelled() and (error := task.exception()):
                log.warning("A graph was not stored", extra={"fields": {"cause": type(error).__name__}})

        if (key, token) not in self._building:
            self._building[key, token] = asyncio.create_task(self._builder.build(key, given))
            self._building[key, token].add_done_callback(ended)

    async def _finished(self, key: Key, token: bytes) -> Document:
        if task := self._building.get((key, token)):
            await asyncio.shield(task)
        else:
            while not await self._builder.is_settled(key):
                await asyncio.sleep(POLL_S)
        if document := await self._documents.find(key, fresh=True):
            return document
        with suppress(ValidationError):
            failure = Failure.model_validate_json((await self._store.read(key, FAILURE))[0] or b"")
            raise from_code(failure.code, failure.detail)
        raise DocumentNotFound("This document was deleted or evicted while it was being read. Upload it again.")


def _ready(document: Document) -> DocumentStatus:
    pages = len(document.graph)
    return DocumentStatus(id=document.key.document, status="ready", pages=pages, pages_done=pages)


def _backlog_full() -> Busy:
    return Busy("Too many documents are waiting to be read. Try again shortly, or add workers.")


def _check_lines(lines: bytes, pages: int) -> None:
    try:
        last = max((line.page for line in SuppliedLines.validate_json(lines)), default=1)
    except ValidationError as error:
        raise InvalidRequest(
            f"lines: {describe_faults(error)}. Send a JSON list of `text`, `box` and `page`."
        ) from None
    if last > pages:
        raise InvalidRequest(f"lines: a line is on page {last}, but the file has {pages}.")
