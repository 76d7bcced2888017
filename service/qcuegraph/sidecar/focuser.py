"""Reads a lookup's page and draws its focused view, if there is a worker to spare and the gate agrees."""

import asyncio
import logging
import time
from functools import partial

from qcuegraph.concurrency import InFlight, Limiter
from qcuegraph.errors import ExtractionFailed, QCueGraphError
from qcuegraph.extraction.pages import read_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.ingest.documents import Document
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.schemas import Options
from qcuegraph.sidecar import policy
from qcuegraph.sidecar.compactor import decoded
from qcuegraph.sidecar.files import PageView, is_large_image
from qcuegraph.sidecar.policy import Lookup
from qcuegraph.sidecar.recent import Recent
from qcuegraph.store.base import Key

DEADLINE_S = 3.0  # for reading a page and drawing its view. Longer focuses more dense scans, and delays their answers
MAX_LOOKUPS_IN_HAND = 16  # being read or drawn. Further ones get the compact page, so that they form no queue
_NO_GRAPH = b""  # in place of that of a page that was not read

log = logging.getLogger(__name__)


class Focuser:
    """Graphs stay in this process and apart from the store, so no other route can reach a page that passed here.

    They are kept encoded. An open one counts some thirty times the memory, and saves a lookup only milliseconds.
    """

    def __init__(
        self,
        ocr_pool: WorkerPool,
        extraction: ExtractionSettings,
        observer: Observer,
        renderer: Renderer,
        cache_bytes: int,
        metrics: Metrics,
    ) -> None:
        self._pool, self._extraction = ocr_pool, extraction
        self._observer, self._renderer, self._metrics = observer, renderer, metrics
        self._kept: Recent[Key, bytes] = Recent(cache_bytes)
        self._reading: InFlight[bytes] = InFlight()
        self._limiter = Limiter(MAX_LOOKUPS_IN_HAND, 0, "Too many lookups are being focused.")

    async def focus(self, tenant: str, lookup: Lookup, *, waits_for_ocr: bool) -> PageView | None:
        """The focused view, or None where the compact page is to be sent. It never raises.

        Unless it `waits_for_ocr`, it gives up where no worker is idle, and at the deadline.
        """
        try:
            if waits_for_ocr:
                return await self._focus(tenant, lookup, waits_for_ocr)
            async with self._limiter, asyncio.timeout(DEADLINE_S):
                return await self._focus(tenant, lookup, waits_for_ocr)
        except (QCueGraphError, TimeoutError):
            return None
        except Exception:
            log.exception("A lookup could not be focused")
            return None

    def remember(self, tenant: str, document_id: str, graph: Graph) -> None:
        """Takes the graph of an image that was read elsewhere."""
        self._keep(_key_of(tenant, document_id), [encode_page(graph.page(1))])

    def sweep(self) -> None:
        self._kept.sweep()

    async def close(self) -> None:
        await self._reading.cancel()

    async def _focus(self, tenant: str, lookup: Lookup, waits_for_ocr: bool) -> PageView | None:
        source = await asyncio.to_thread(decoded, lookup.base64)
        if source.is_pdf:  # whatever its part calls it
            return None
        if await asyncio.to_thread(is_large_image, source, self._extraction):
            return None  # OCR would miss the deadline, and hold a second copy of the page meanwhile
        key = _key_of(tenant, await asyncio.to_thread(source.document_id))
        graph = await self._graph_of(key, source, waits_for_ocr)
        if graph is None or graph.page(1).content == "photo":  # for which the observer would start the detector
            return None

        document = Document(key, record_id=b"", graph=graph, source=source)
        options = Options(max_image_tokens=lookup.budget)
        observation = await self._observer.look(document, lookup.question, options, lookup.profile)
        if not policy.sends_focused_view(observation.selection, lookup.budget):
            return None
        plan = observation.plan
        return PageView(await self._renderer.render(observation), max(plan.size), plan.tokens, plan.legible)

    async def _graph_of(self, key: Key, source: Source, waits_for_ocr: bool) -> Graph | None:
        """Reading goes on past the deadline, so that a graph that was late is there for the next question."""
        encoded = self._kept.get(key)
        if encoded is None:
            encoded = await self._reading.run(partial(self._read, key, source, waits_for_ocr), key)
        return None if encoded == _NO_GRAPH else await asyncio.to_thread(Graph, key.document, encoded)

    async def _read(self, key: Key, source: Source, waits_for_ocr: bool) -> bytes:
        # Nothing is awaited between this check and the call, so the idle worker cannot go to another page.
        if not self._pool.has_idle_worker and not waits_for_ocr:
            return _NO_GRAPH
        threads = self._extraction.threads if self._pool.is_idle else 1
        start = time.monotonic()
        try:
            pages = await self._pool.run(read_pages, source, self._extraction, [1], threads)
        except (ExtractionFailed, OSError):
            self._kept.put_failure(key, _NO_GRAPH, took_s=time.monotonic() - start)
            return _NO_GRAPH
        except QCueGraphError:  # remembered, so that the page does not cost a worker again
            self._kept.put(key, _NO_GRAPH, 0)
            return _NO_GRAPH
        self._metrics.pages.inc()
        return self._keep(key, pages)

    def _keep(self, key: Key, encoded_pages: list[bytes]) -> bytes:
        encoded = encode_graph(key.document, encoded_pages, is_vector_pdf=False)
        self._kept.put(key, encoded, len(encoded))
        return encoded


def _key_of(tenant: str, document_id: str) -> Key:
    """Never an uploaded document's key, so the renderer's copy of the pixels goes at the next sweep."""
    return Key(tenant, f"sidecar:{document_id}")
