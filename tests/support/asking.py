"""/answer and /extract in this process, on drawn pages whose lines are given, with a reader that follows a script."""

import asyncio
import io
import json
from dataclasses import dataclass, field, replace
from functools import cache

from PIL import Image

from qcuegraph.extraction.source import Source
from qcuegraph.pipeline.answerer import Answerer
from qcuegraph.pipeline.extractor import Extractor
from qcuegraph.reader.replies import Reply
from qcuegraph.reader.schema import Schema
from qcuegraph.schemas import ExtractOptions, Options
from qcuegraph.service import Service
from qcuegraph.settings import Settings
from qcuegraph.views.rough_layout import rough_layout
from tests.support.observing import document_of
from tests.support.pages import draw, graph_of, saved


def drawn_document(*pages):
    """Each page is a list of (text, x, y) lines."""
    return _drawn_document(tuple(map(tuple, pages)))


@cache
def _drawn_document(pages):
    graphs = [graph_of(list(lines)) for lines in pages]
    first, *rest = [draw(lines, graphs[0].frame.box[2:], mode="1", paper=1) for lines in pages]
    source = Source(saved(first, "TIFF", save_all=True, append_images=rest, compression="group4"))
    return replace(document_of(*(replace(page, layout=rough_layout(page)) for page in graphs)), source=source)


def chapters(count, **others):
    """Pages that each have a heading and a sentence. `page_7=NOTE` puts other lines on the seventh."""
    topics = "Fleet Harbours Crews Weather Routes Cargo Insurance Repairs Fuel Customs Training Safety".split()
    pages = [
        [(f"{topics[place % len(topics)]} Review {place + 1}", 100, 200), ("Nothing changed this year.", 100, 300)]
        for place in range(count)
    ]
    return [others.get(f"page_{number}", page) for number, page in enumerate(pages, 1)]


@dataclass
class Script:
    """Replies in order: a text, data to send as JSON, a Reply, or an error to raise. The last one is repeated."""

    replies: list
    prompts: list = field(default_factory=list)

    async def ask(self, prompt):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        if isinstance(reply, Exception):
            raise reply
        return (
            reply if isinstance(reply, Reply) else Reply(reply if isinstance(reply, str) else json.dumps(reply), 70, 5)
        )

    def images(self, call):
        return [Image.open(io.BytesIO(view.data)) for view in self.prompts[call].views]


def _run(work, settings):
    async def in_service():
        async with Service(Settings(**settings or {})) as service:
            return await work(service)

    return asyncio.run(in_service())


def answer(document, question, *replies, settings=None, **options):
    """The answer, and the script with the prompts that it got."""
    script = Script(list(replies))

    def work(service):
        answerer = Answerer(service.observer, service.renderer, script.ask, service.metrics, service.configured_profile)
        return answerer.answer(document, question, Options(**options))

    return _run(work, settings), script


def extract(document, schema, *replies, settings=None, **options):
    """The extraction, and the script with the prompts that it got."""
    script = Script(list(replies))

    def work(service):
        extractor = Extractor(
            service.observer, service.renderer, script.ask, service.metrics, service.configured_profile
        )
        return extractor.extract(document, Schema(schema), ExtractOptions(**options))

    return _run(work, settings), script


def profile_with(folder, fields):
    """Settings under which the default profile has these fields, as TOML."""
    (path := folder / "own.toml").write_text(f'["qwen2.5-vl"]\n{fields}')
    return {"reader_profiles_path": path}


def object_of(**properties):
    """A schema in which every property is required. A text stands for a type's name."""
    schemas = {name: {"type": each} if isinstance(each, str) else each for name, each in properties.items()}
    return {"type": "object", "properties": schemas, "required": list(schemas)}


def list_of(**properties):
    return {"type": "array", "items": object_of(**properties)}
