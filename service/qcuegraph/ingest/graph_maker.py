"""Makes a file's graph on the worker pool, in its stored form. It knows nothing of the store."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple, TypeVar

from qcuegraph.concurrency import all_or_none
from qcuegraph.extraction.pages import TIME_SLICE_S, read_pages, skim_pages
from qcuegraph.extraction.source import ExtractionSettings, Source
from qcuegraph.extraction.supplied_lines import join_pages, split_by_page
from qcuegraph.graph.document import Graph
from qcuegraph.graph.document_codec import encode_finished_graph, encode_graph, encode_skimmed_graph
from qcuegraph.graph.index import IndexedPage
from qcuegraph.ingest.pool import WorkerPool
from qcuegraph.metrics import Metrics

MIN_SKIMMED_PAGES = 40  # a shorter PDF is read whole, which takes about a second
MIN_SKIMMED_SHARE = 0.5  # of its pages. Where fewer can be skimmed, it is read whole too
MAX_BATCH_PAGES = 256  # offered to a worker at once
# While a document that is ready has the rest of its pages read, a question may want a worker. Shorter makes it wait
# less, and has the file opened more often.
FINISHING_SLICE_S = 0.25

ReportProgress = Callable[[int], Awaitable[None]]  # takes the number of pages done
Result = TypeVar("Result")


class CountedFile(NamedTuple):
    """A file that has passed admission's checks."""

    source: Source
    page_count: int

    @property
    def page_numbers(self) -> range:
        return range(1, self.page_count + 1)


class FirstGraph(NamedTuple):
    """A stored graph that is ready for questions. Unless it is whole, it is skimmed, and `finish` completes it."""

    data: bytes
    is_whole: bool


async def _no_report(pages_done: int) -> None:
    pass


class GraphMaker:
    """Shares a file's pages out among the workers, a batch at a time."""

    def __init__(self, pool: WorkerPool, extraction: ExtractionSettings, metrics: Metrics) -> None:
        self._pool, self._extraction, self._metrics = pool, extraction, metrics

    async def first_graph(self, document_id: str, file: CountedFile, report: ReportProgress = _no_report) -> FirstGraph:
        """The least that is ready for questions. For a long PDF with text of its own, that is a skimmed graph."""
        skims = await self._skims(file)
        if len(skims) < MIN_SKIMMED_SHARE * file.page_count:
            return FirstGraph(await self.without_skim(document_id, file, report), is_whole=True)
        read = await self._read_for_job(file.source, [n for n in file.page_numbers if n not in skims], report)
        pages = [skims.get(number) or read[number] for number in file.page_numbers]
        return FirstGraph(await self._pool.run(encode_skimmed_graph, document_id, pages), is_whole=False)

    async def finish(
        self, document_id: str, file: CountedFile, skimmed: bytes, report: ReportProgress = _no_report
    ) -> bytes:
        """The whole graph, from a skimmed one. Raises CorruptGraph if that is damaged."""
        graph = await asyncio.to_thread(Graph, document_id, skimmed)
        rest = await self._read_for_job(file.source, graph.unread(file.page_numbers), report, FINISHING_SLICE_S)
        return await self._pool.run(encode_finished_graph, document_id, skimmed, rest)

    async def whole_graph(self, document_id: str, file: CountedFile) -> bytes:
        """The graph that an upload of the file has once all its pages are read, with its skim if it gets one."""
        graph, is_whole = await self.first_graph(document_id, file)
        return graph if is_whole else await self.finish(document_id, file, graph)

    async def without_skim(self, document_id: str, file: CountedFile, report: ReportProgress = _no_report) -> bytes:
        """A whole graph whose pages are ranked by what they show, however many they are."""
        read = await self._read_for_job(file.source, file.page_numbers, report)
        pages = [read[number] for number in file.page_numbers]
        if file.page_count == 1:  # it gets no index, so this is quick
            return encode_graph(document_id, pages, file.source.is_pdf)
        return await self._pool.run(encode_graph, document_id, pages, file.source.is_pdf)

    async def read(self, source: Source, numbers: Sequence[int]) -> dict[int, bytes]:
        """The encoded graphs of a few of a PDF's pages that a question is waiting for. They go ahead of other files."""
        threads = self._spare_threads
        return await self._share_out(
            numbers, lambda batch: self._pool.run_next(read_pages, source, self._extraction, batch, threads)
        )

    @property
    def _spare_threads(self) -> int:
        """For each worker's OCR, on an idle machine. Whichever has the most to read then draws on the others' cores."""
        return self._extraction.threads if self._pool.is_idle else 1

    async def _skims(self, file: CountedFile) -> dict[int, IndexedPage]:
        """By number, for the pages that can wait to be read."""
        source = file.source
        if not source.is_pdf or source.lines or file.page_count < MIN_SKIMMED_PAGES:
            return {}
        # The workers take every other page, since the slow ones, which have pictures, often stand together.
        dealt = sorted(file.page_numbers, key=lambda number: number % self._pool.size)
        threads = self._spare_threads
        skims = await self._share_out(
            dealt, lambda batch: self._pool.run(skim_pages, source, self._extraction, batch, threads)
        )
        return {number: skim for number, skim in skims.items() if skim}

    async def _read_for_job(
        self, source: Source, numbers: Sequence[int], report: ReportProgress, time_slice_s: float = TIME_SLICE_S
    ) -> dict[int, bytes]:
        """The encoded graphs of these pages. Unlike `read`, it waits in line, reports progress and counts pages."""
        threads = self._spare_threads if len(numbers) == 1 else 1  # many pages even out by themselves
        lines_of = await self._pool.run(split_by_page, source.lines) if source.lines else None
        pages_done = 0

        async def read_batch(batch: list[int]) -> list[bytes]:
            nonlocal pages_done
            lines = b"" if lines_of is None else join_pages(lines_of[page] for page in batch if page in lines_of)
            part = Source(source.data, lines)
            read = await self._pool.run(read_pages, part, self._extraction, batch, threads, time_slice_s)
            self._metrics.pages.inc(len(read))
            pages_done += len(read)
            if pages_done < len(numbers):
                await report(pages_done)
            return read

        return await self._share_out(numbers, read_batch)

    async def _share_out(
        self, numbers: Sequence[int], work: Callable[[list[int]], Awaitable[list[Result]]]
    ) -> dict[int, Result]:
        """Each page's result. `work` gives those of a batch's first pages, as many as it had time for."""
        left, results = list(numbers), dict[int, Result]()
        workers = min(self._pool.size, len(left))
        batch_pages = min(MAX_BATCH_PAGES, math.ceil(len(left) / max(workers, 1)))

        async def keep_one_worker_busy() -> None:
            while left:
                batch = left[:batch_pages]
                del left[:batch_pages]
                done = await work(batch)
                results.update(zip(batch, done, strict=False))
                left[:0] = batch[len(done) :]

        await all_or_none(keep_one_worker_busy() for _ in range(workers))
        return results
