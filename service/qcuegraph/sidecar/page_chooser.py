"""Reads a lookup's PDF, and finds the pages that surely hold its evidence, so that the others need not be sent."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial

from qcuegraph.concurrency import InFlight
from qcuegraph.errors import QCueGraphError
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.document import Graph
from qcuegraph.ingest.graph_maker import CountedFile
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.retrieval.pages import rank_pages
from qcuegraph.retrieval.related import related_pages
from qcuegraph.retrieval.scores import pages_with_rare_wording
from qcuegraph.selection import gate
from qcuegraph.sidecar import files
from qcuegraph.sidecar.compactor import decoded
from qcuegraph.sidecar.policy import Lookup
from qcuegraph.sidecar.recent import Recent
from qcuegraph.store.base import Key

MIN_PAGES, MAX_PAGES = 5, 600
DEADLINE_S, DEADLINE_PER_PAGE_S = 2.0, 0.04  # about as long as compacting all of its pages would take

ReadGraph = Callable[[str, CountedFile], Awaitable[bytes]]  # takes the document's id

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Reading:
    graph: bytes = b""  # as it is stored. Empty for a PDF whose pages are all to be sent
    unsearchable_pages: frozenset[int] = frozenset()


class PageChooser:
    """Graphs stay in this process and apart from the store, so no other route can reach a PDF that passed here."""

    def __init__(
        self, pool: WorkerPool, ocr_pool: WorkerPool, read: ReadGraph, extraction: ExtractionSettings, cache_bytes: int
    ) -> None:
        self._pool, self._ocr_pool, self._read_graph, self._extraction = pool, ocr_pool, read, extraction
        self._kept: Recent[Key, _Reading] = Recent(cache_bytes)
        self._reading: InFlight[_Reading] = InFlight()

    async def pages_for(self, tenant: str, lookup: Lookup) -> list[int] | None:
        """None where every page is to be sent, as it is while the workers are busy. It never raises."""
        try:
            source = await asyncio.to_thread(decoded, lookup.base64)
            key = Key(tenant, await asyncio.to_thread(source.document_id))
            reading = self._kept.get(key) or await self._read_in_time(key, source)
            return await asyncio.to_thread(_choose, key, reading, lookup) if reading.graph else None
        except (QCueGraphError, TimeoutError):
            return None
        except Exception:
            log.exception("A lookup's pages could not be chosen")
            return None

    def sweep(self) -> None:
        self._kept.sweep()

    async def close(self) -> None:
        await self._reading.cancel()

    async def _read_in_time(self, key: Key, source: Source) -> _Reading:
        """One PDF is read at a time. Reading goes on past the deadline, so that it is there for the next question."""
        if not source.is_pdf or not self._can_read(key):
            return _Reading()
        page_count = await self._pool.run(files.count_pages_if_born_digital, source, self._extraction)
        if not MIN_PAGES <= page_count <= MAX_PAGES:
            self._kept.put(key, _Reading(), 0)
            return _Reading()
        if not self._can_read(key):
            return _Reading()
        async with asyncio.timeout(DEADLINE_S + DEADLINE_PER_PAGE_S * page_count):
            return await self._reading.run(partial(self._read, key, CountedFile(source, page_count)), key)

    def _can_read(self, key: Key) -> bool:
        return key in self._reading or (not len(self._reading) and self._ocr_pool.has_idle_worker)

    async def _read(self, key: Key, file: CountedFile) -> _Reading:
        try:
            graph = await self._read_graph(key.document, file)
            reading = _Reading(graph, await asyncio.to_thread(_unsearchable_pages, key, graph))
        except QCueGraphError:  # remembered, so that the file does not cost the workers again
            reading = _Reading()
        self._kept.put(key, reading, len(reading.graph))
        return reading


def _unsearchable_pages(key: Key, data: bytes) -> frozenset[int]:
    graph = Graph(key.document, data)
    return frozenset(number for number in range(1, len(graph) + 1) if gate.may_hide_evidence(graph.page(number)))


def _choose(key: Key, reading: _Reading, lookup: Lookup) -> list[int] | None:
    graph = Graph(key.document, reading.graph)
    ranked = rank_pages(graph, lookup.request, len(graph))
    also = reading.unsearchable_pages | pages_with_rare_wording(graph.index, lookup.request)
    return gate.pages_to_keep(ranked, also | related_pages(graph, ranked[0].number))
