"""A service to measure, with its OCR and its reader's replies cached in a folder."""

import asyncio
import hashlib
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

import orjson
from rich.console import Console
from rich.progress import track

from qcuegraph.errors import InvalidRequest, QCueGraphError
from qcuegraph.evaluation.dataset import Example, load_examples
from qcuegraph.extraction.source import Source
from qcuegraph.graph.codec import CorruptGraph
from qcuegraph.graph.document import Graph
from qcuegraph.pipeline.documents import Document
from qcuegraph.pipeline.look import Look
from qcuegraph.pipeline.service import Service
from qcuegraph.pipeline.tasks import all_or_none
from qcuegraph.reader.upstream import Reply
from qcuegraph.schemas import Options
from qcuegraph.selection.evidence import Evidence
from qcuegraph.settings import DEFAULT_TENANT, load_settings
from qcuegraph.store.base import Key
from qcuegraph.views.draw import View
from qcuegraph.views.plan import ViewKind, plan_view

Item = TypeVar("Item")


@dataclass(frozen=True)
class Case:
    example: Example
    document: Document


def progress(items: Iterable[Item], doing: str, total: int | None = None) -> Iterator[Item]:
    yield from track(items, doing, total, console=Console(stderr=True))


def showing(look: Look, evidence: Evidence, kind: ViewKind, budget: int | None) -> Look:
    """The same page with other evidence."""
    kind = "full" if evidence.is_full else kind
    plan = plan_view(look.page, evidence, kind, look.profile, budget, look.document.graph.vectors)
    return replace(look, evidence=evidence, plan=plan)


class Bench:
    def __init__(self, service: Service, cache: Path) -> None:
        self.service, self._cache = service, cache
        self.has_reader = bool(service.settings.reader_url)
        cache.mkdir(parents=True, exist_ok=True)

    async def cases(self, folder: Path) -> list[Case]:
        """A question set with its documents read, a document's questions together."""
        examples = sorted(load_examples(folder), key=lambda example: example.file)
        names = list(dict.fromkeys(example.file for example in examples))
        documents: dict[str, Document] = {}
        pending = progress(names, "Reading files")

        async def read() -> None:
            for name in pending:
                try:
                    documents[name] = await self._document(Source((folder / "files" / name).read_bytes()))
                except QCueGraphError as error:
                    raise InvalidRequest(f"{folder / 'files' / name}: {error}") from None

        await all_or_none(read() for _ in range(self.service.pool.size))
        return [Case(example, documents[example.file]) for example in examples]

    async def look(self, case: Case, question: str | None = None, /, **options: object) -> Look:
        return await self.service.observer.look(
            case.document, question or case.example.question, Options.model_validate(options)
        )

    async def ask(self, views: Sequence[View], question: str) -> Reply:
        settings = self.service.settings
        asked = [
            settings.reader_model or settings.reader_url,
            settings.reader_instruction,
            settings.reader_options,
            question,
        ]
        path = (
            self._cache
            / f"{hashlib.sha256(orjson.dumps(asked) + b''.join(view.data for view in views)).hexdigest()}.json"
        )
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            return Reply(**orjson.loads(path.read_bytes()))
        reply = await self.service.reader.ask(views, question)
        path.write_bytes(orjson.dumps(asdict(reply)))
        return reply

    async def read(self, look: Look, question: str) -> str:
        return (await self.ask([await self.service.renderer.render(look)], question)).text

    async def _document(self, source: Source) -> Document:
        key = Key(DEFAULT_TENANT, source.identify())
        path = self._cache / f"{key.document}-{self.service.extractor.fingerprint}.graph"
        try:
            graph = Graph(key.document, await asyncio.to_thread(path.read_bytes))
        except (FileNotFoundError, CorruptGraph):
            data = await self.service.builder.extract(
                key.document, source, await self.service.ingest.count_pages(source)
            )
            await asyncio.to_thread(path.write_bytes, data)
            graph = Graph(key.document, data)
        return Document(key, await self.service.documents.store.create(key, {}), graph, uploaded=True, source=source)


@asynccontextmanager
async def open_bench(out: Path, **changes: object) -> AsyncIterator[Bench]:
    """With the service's settings, but never its Redis."""
    async with Service(load_settings().model_copy(update={"redis_url": None, "queue_url": None, **changes})) as service:
        yield Bench(service, out / "cache")
