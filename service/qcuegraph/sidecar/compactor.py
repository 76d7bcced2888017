"""Has files compacted by worker processes, and remembers the results, since a conversation sends each again."""

import asyncio
import hashlib
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pybase64

from qcuegraph.concurrency import InFlight, Limiter, all_or_none
from qcuegraph.errors import Busy, DamagedFile, ExtractionFailed, QCueGraphError
from qcuegraph.extraction.pages import count_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.sidecar import files
from qcuegraph.sidecar.conversation import Attachment
from qcuegraph.sidecar.files import Compaction
from qcuegraph.sidecar.recent import Recent
from qcuegraph.views.profiles import Profile

PAGES_PER_CALL = 3  # of a PDF. Other requests' files get their turn between calls
MAX_FILES_IN_HAND = 64  # decoded, and with the workers or waiting for them
MAX_WAITING_FILES = 1024
PRICING_THREADS = 2


class _Key(NamedTuple):
    tenant: str
    digest: bytes
    is_pdf: bool
    profile: Profile
    budget: int | None
    wants_pages: bool
    only_pages: tuple[int, ...]


class Compactor:
    """The cache only saves time. A file gives the same pages without it."""

    def __init__(
        self, pool: WorkerPool, large_page_pool: WorkerPool, extraction: ExtractionSettings, cache_bytes: int
    ) -> None:
        self._pool, self._large_page_pool, self._extraction = pool, large_page_pool, extraction
        self._kept: Recent[_Key, Compaction] = Recent(cache_bytes)
        self._running: InFlight[Compaction] = InFlight()
        self._pricing = asyncio.Semaphore(PRICING_THREADS)
        self._limiter = Limiter(
            MAX_FILES_IN_HAND, MAX_WAITING_FILES, "Too many images are waiting. Try again shortly, or add replicas."
        )

    async def look_at(
        self,
        tenant: str,
        attachment: Attachment,
        profile: Profile,
        budget: int | None,
        *,
        wants_pages: bool,
        only_pages: Sequence[int] = (),
    ) -> Compaction:
        """What a file costs and, if wanted, its compact pages. A PDF of more pages than the reader takes gets none.

        `only_pages` are those of a PDF that are wanted, if not all. Raises only Busy.
        A file that cannot be read gives a result with an error's code.
        """
        base64 = attachment.base64 or b""
        digest = await asyncio.to_thread(lambda: hashlib.sha256(base64).digest())
        key = _Key(tenant, digest, attachment.kind == "pdf", profile, budget, wants_pages, tuple(only_pages))
        if compaction := self._kept.get(key):
            return compaction
        return await self._running.run(partial(self._make, key, base64), key)

    def sweep(self) -> None:
        self._kept.sweep()

    async def close(self) -> None:
        await self._running.cancel()

    async def _make(self, key: _Key, base64: bytes) -> Compaction:
        start = time.monotonic()
        try:
            compaction = await self._look_at_file(key, base64)
        except Busy:
            raise
        except (ExtractionFailed, OSError):  # a worker died, ran out of time or could not start
            # That may pass, and an earlier turn may have had this file's pages. So the caller is asked to try again,
            # and only after a second failure does the file go out as it is, for a while.
            compaction, is_first_failure = Compaction(error_code=ExtractionFailed.code), not self._kept.has_failed(key)
            self._kept.put_failure(key, compaction, took_s=time.monotonic() - start)
            if is_first_failure:
                raise Busy("A worker failed on an image or a PDF. Try again.") from None
            return compaction
        except QCueGraphError as error:
            compaction = Compaction(error_code=error.code)
        self._kept.put(key, compaction, compaction.memory_bytes)
        return compaction

    async def _look_at_file(self, key: _Key, base64: bytes) -> Compaction:
        if not key.is_pdf and not key.wants_pages:  # an image that is only counted never waits for a worker
            async with self._pricing:
                return await asyncio.to_thread(
                    lambda: files.price_image(decoded(base64), self._extraction, key.profile)
                )
        if not key.wants_pages and key.profile.pdf_parts != "text_and_picture":  # nor does a PDF of unknown cost
            return Compaction()
        async with self._limiter:
            source = await asyncio.to_thread(decoded, base64)
            if key.is_pdf:
                return await self._look_at_pdf(source, key)
            is_large = await asyncio.to_thread(files.is_large_image, source, self._extraction)
            pool = self._large_page_pool if is_large else self._pool  # which has one worker, and so bounds memory
            return await pool.run(files.compact_image, source, self._extraction, key.profile, key.budget)

    async def _look_at_pdf(self, source: Source, key: _Key) -> Compaction:
        page_count = await self._pool.run(count_pages, source, self._extraction)
        numbers = key.only_pages or range(1, page_count + 1)
        slots = asyncio.Semaphore(self._pool.size)

        async def price() -> Compaction:
            if key.profile.pdf_parts != "text_and_picture":
                return Compaction()
            async with slots:
                return await self._pool.run(files.price_pdf, source, self._extraction, key.profile)

        if not key.wants_pages or len(numbers) > key.profile.max_images:
            return await price()

        budget = max(1, key.budget // len(numbers)) if key.budget else None
        batch_size = min(PAGES_PER_CALL, max(1, len(numbers) // self._pool.size))

        async def compact_from(start: int) -> Compaction:
            batch = numbers[start : start + batch_size]
            async with slots:
                pages = await self._pool.run(
                    files.compact_pdf_pages, source, self._extraction, key.profile, budget, batch
                )
            return Compaction(pages=pages)

        priced, *batches = await all_or_none([price(), *map(compact_from, range(0, len(numbers), batch_size))])
        pages = [page for batch in batches for page in batch.pages]
        return replace(priced, pages=pages, page_count=page_count, page_numbers=numbers)


def decoded(base64: bytes) -> Source:
    """Line breaks, which some encoders put in, are skipped."""
    try:
        return Source(pybase64.b64decode(base64))
    except ValueError:
        raise DamagedFile("A part's data is not base64.") from None
