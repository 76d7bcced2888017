"""A service to measure, with its OCR and its reader's replies cached in a folder."""

import asyncio
import hashlib
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass
from itertools import groupby
from pathlib import Path
from typing import TypeVar

import orjson
from PIL import Image
from rich.console import Console
from rich.progress import track

from qcuegraph.concurrency import all_or_none
from qcuegraph.errors import InvalidRequest, QCueGraphError
from qcuegraph.evaluation.answer_places import AnswerPlaces, places_of_answers
from qcuegraph.evaluation.batch import Batch
from qcuegraph.evaluation.dataset import Example
from qcuegraph.extraction.source import Source
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.document import Graph
from qcuegraph.graph.page import Page
from qcuegraph.ingest.documents import Document
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.planner import Planner
from qcuegraph.reader.prompt import Prompt
from qcuegraph.reader.replies import Reply
from qcuegraph.schemas import Options, ViewChoice
from qcuegraph.selection.evidence import Selection
from qcuegraph.service import Service
from qcuegraph.settings import DEFAULT_TENANT, load_settings
from qcuegraph.store.base import Key
from qcuegraph.views.draw import View, as_png

Item = TypeVar("Item")


@dataclass(frozen=True)
class Case:
    """A question of the set, with its document read."""

    example: Example
    document: Document
    places: AnswerPlaces | None  # None where it is not known where the answer stands


def announce_calls(count: int, what: str) -> None:
    """Before any is made, since they may be paid for."""
    print(f"This makes at most {count:,} calls to the reader, for {what}. Cached replies are reused.", file=sys.stderr)


def with_progress(items: Iterable[Item], title: str) -> Iterator[Item]:
    """The items, while a bar on standard error shows how many have been taken."""
    yield from track(items, title, console=Console(stderr=True))


def with_selection(
    observation: PlannedObservation, selection: Selection, view: ViewChoice, budget: int | None
) -> PlannedObservation:
    """The same request, with the view of another selection."""
    planner = Planner(observation.document, observation.profile, Options(view=view, max_image_tokens=budget))
    return planner.plan_as_it_is(observation.request, selection)


class Harness:
    """Asks a service about a question set, doing nothing dear twice."""

    def __init__(self, service: Service, cache: Path) -> None:
        self.service, self._cache = service, cache
        self.has_reader = bool(service.settings.reader_url)
        self.batch: Batch | None = None  # stands in for the reader where it is set
        cache.mkdir(parents=True, exist_ok=True)

    async def cases(self, folder: Path, examples: Sequence[Example]) -> list[Case]:
        """A set's questions in the same order, with their documents read. They come from `load_by_document`."""
        documents = await self.documents(folder, [example.file for example in examples])
        cases: list[Case] = []
        for file, group in groupby(examples, key=lambda example: example.file):
            of_file, document = list(group), documents[file]
            places = places_of_answers(of_file, document.graph)
            cases += [Case(example, document, each) for example, each in zip(of_file, places, strict=True)]
        return cases

    async def documents(self, folder: Path, names: Sequence[str]) -> dict[str, Document]:
        """A set's files, by name."""
        unread = with_progress(list(dict.fromkeys(names)), "Reading files")
        documents: dict[str, Document] = {}

        async def keep_one_worker_busy() -> None:
            for name in unread:
                path = folder / "files" / name
                try:
                    documents[name] = await self._document(Source(path.read_bytes()))
                except QCueGraphError as error:
                    raise InvalidRequest(f"{path}: {error}") from None

        await all_or_none(keep_one_worker_busy() for _ in range(self.service.ocr_pool.size))
        return documents

    async def look(self, case: Case, question: str | None = None, /, **options: object) -> PlannedObservation:
        """The observation for a case's question, or for another question about its document."""
        question = question or case.example.question
        return await self.service.observer.look(case.document, question, Options.model_validate(options))

    async def ask(self, prompt: Prompt) -> Reply:
        """The reader's reply, from the cache where the very same call was made before."""
        if self.batch:
            return self.batch.ask(prompt)
        settings = self.service.settings
        model = settings.reader_model or settings.reader_url
        instruction = prompt.instruction_or(settings.reader_instruction)
        call = orjson.dumps([model, instruction, settings.reader_options, prompt.text])
        digest = hashlib.sha256(call + b"".join(view.data for view in prompt.views)).hexdigest()
        path = self._cache / f"{digest}.json"
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            return Reply(**orjson.loads(path.read_bytes()))
        reply = await self.service.reader.ask(prompt)
        path.write_bytes(orjson.dumps(asdict(reply)))
        return reply

    async def ask_and_keep(self, prompts: list[Prompt], prompt: Prompt) -> Reply:
        """The same, and the prompt is added to `prompts`, so that a row can count what its calls cost."""
        prompts.append(prompt)
        return await self.ask(prompt)

    async def answer_from(self, observation: PlannedObservation, question: str) -> str:
        """What the reader answers when it is shown this observation's view."""
        view = await self.service.renderer.render(observation)
        return (await self.ask(Prompt([view], question))).text

    def baseline_size(self, page: Page, long_px: int) -> tuple[int, int]:
        """Of a page that is only shrunk to a fixed size, with nothing of the product's choosing."""
        scale = min(1, long_px / max(page.frame.width, page.frame.height))
        return max(1, round(page.frame.width * scale)), max(1, round(page.frame.height * scale))

    async def baseline_page(self, document: Document, number: int, long_px: int) -> View:
        """The page at that size."""
        size = self.baseline_size(document.graph.page(number), long_px)
        pixels = await self.service.renderer.pixels(document, number)
        return as_png(pixels.resize(size, Image.Resampling.LANCZOS))

    async def _document(self, source: Source) -> Document:
        service, key = self.service, Key(DEFAULT_TENANT, source.document_id())
        path = self._cache / f"{key.document}-{service.extraction.fingerprint}.graph"
        try:
            graph = Graph(key.document, await asyncio.to_thread(path.read_bytes))
        except (FileNotFoundError, CorruptGraph):
            data = await service.graph_maker.whole_graph(key.document, await service.admission.check(source))
            await asyncio.to_thread(path.write_bytes, data)
            graph = Graph(key.document, data)
        return Document(key, await service.documents.store.create(key, {}), graph, source=source)


@asynccontextmanager
async def open_harness(out: Path, **changed_settings: object) -> AsyncIterator[Harness]:
    """With the service's settings, but never its Redis."""
    always = {"redis_url": None, "queue_url": None, "sidecar_mode": "rewrite", "sidecar_trial_dir": None}
    settings = load_settings().model_copy(update=always | changed_settings)
    async with Service(settings) as service:
        yield Harness(service, out / "cache")
