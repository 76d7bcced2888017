"""The sidecar without HTTP, a reader or worker processes."""

import asyncio
import json
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from PIL import ImageFont

from qcuegraph.extraction.pages import open_pdf
from qcuegraph.extraction.pdf.letters import read_letters
from qcuegraph.extraction.pdf.lines import join_into_lines
from qcuegraph.extraction.pdf.text_layer import sort_letters
from qcuegraph.extraction.source import ExtractionSettings
from qcuegraph.graph.codec import encode_page
from qcuegraph.graph.document_codec import encode_graph
from qcuegraph.graph.page import build_page
from qcuegraph.metrics import Metrics
from qcuegraph.service import Service
from qcuegraph.settings import MB, Settings
from qcuegraph.sidecar.compactor import Compactor
from qcuegraph.sidecar.dialects import DIALECTS
from qcuegraph.sidecar.focuser import Focuser
from qcuegraph.sidecar.page_chooser import PageChooser
from qcuegraph.sidecar.rewriter import Incoming, Outcome, Rewriter
from qcuegraph.views.profiles import Profiles
from tests.sidecar.bodies import STATEMENT, STATEMENT_LINES
from tests.support.reader import files_in

SHIPPED_PROFILES = Profiles()


class InlinePool:
    """Does a worker's job at once. It first raises each error in `failures`, and waits while `gate` is closed."""

    def __init__(self, size):
        self.size, self.calls, self.failures, self.gate = size, 0, [], None

    async def run(self, function, *arguments):
        self.calls += 1
        if self.gate:
            await self.gate.wait()
        if self.failures:
            raise self.failures.pop()
        return function(*arguments)


class InlineOcrPool(InlinePool):
    """Is given the statement's lines in place of reading them, and finds none on any other image."""

    is_idle = has_idle_worker = True

    async def run(self, read_pages, source, extraction, numbers, threads):
        return await super().run(_read_once, read_pages, source, extraction, *numbers)


@cache
def _read_once(read_pages, source, extraction, number):
    font, lines = ImageFont.load_default(32), STATEMENT_LINES if source.data == STATEMENT else []
    supplied = [{"text": text, "box": [x, y, x + font.getlength(text), y + 38]} for text, x, y in lines]
    return read_pages(replace(source, lines=json.dumps(supplied).encode()), extraction, [number], 1)


@cache
def shared_service():
    return Service(Settings())


@dataclass
class Sent:
    """What the reader would be sent."""

    outcome: Outcome
    is_untouched: bool

    @property
    def reason(self):
        return self.outcome.reason

    @property
    def json(self):
        return json.loads(self.outcome.body)

    @property
    def turns(self):
        return self.json.get("messages") or self.json["input"]

    @property
    def files(self):
        return files_in(self.outcome.body)

    def continues(self, earlier):
        """Whether it begins with exactly the turns of an earlier request."""
        return json.dumps(self.turns[: len(earlier.turns)]) == json.dumps(earlier.turns)


class Sidecar:
    def __init__(self, cache_bytes=64 * MB, workers=1, **settings):
        settings = Settings(**settings)
        own_profiles = settings.reader_profiles_path
        self.pool, self.metrics = InlinePool(workers), Metrics()
        self.ocr_pool, extraction = InlineOcrPool(workers), ExtractionSettings.from_settings(settings)
        self.compactor = Compactor(self.pool, self.pool, extraction, cache_bytes)
        observer, renderer = shared_service().observer, shared_service().renderer
        self.focuser = Focuser(self.ocr_pool, extraction, observer, renderer, cache_bytes, self.metrics)
        self.page_chooser = PageChooser(self.pool, self.ocr_pool, self._read_pdf, extraction, cache_bytes)
        self.extraction, self.pdfs_read = extraction, 0
        profiles = Profiles(own_profiles) if own_profiles else SHIPPED_PROFILES
        self.rewriter = Rewriter(self.compactor, self.focuser, self.page_chooser, profiles, settings, self.metrics)

    async def _read_pdf(self, document_id, file):
        """From its text layer alone, which needs no OCR."""
        self.pdfs_read += 1
        pages = []
        with open_pdf(file.source, self.extraction) as pdf:
            for number in range(1, file.page_count + 1):
                with pdf.page(number) as page:
                    lines = join_into_lines(page.frame, sort_letters(page, read_letters(page)).seen)
                pages.append(encode_page(build_page(lines if lines.texts else replace(lines, content="photo"))))
        return encode_graph(document_id, pages, is_vector_pdf=True)

    async def rewrite(self, dialect, request, mode="rewrite", budget=None, tenant="default", **more):
        body = json.dumps(request, indent=3).encode()  # as no rewritten body is laid out
        outcome = await self.rewriter.rewrite(Incoming(tenant, DIALECTS[dialect.name], body, mode, budget, **more))
        return Sent(outcome, outcome.body == body)

    def send(self, *arguments, **options):
        """Returns once the counting beside the call is done too."""

        async def rewrite_and_wait():
            sent = await self.rewrite(*arguments, **options)
            await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()}, return_exceptions=True)
            return sent

        return asyncio.run(rewrite_and_wait())

    def counts(self, counter):
        """By the values of its labels."""
        samples = [sample for family in self.metrics.registry.collect() for sample in family.samples]
        name = f"qcuegraph_{counter}_total"
        return {
            tuple(value for label, value in sample.labels.items() if label != "started"): sample.value
            for sample in samples
            if sample.name == name
        }


def converse(sidecar, dialect, *user_turns, fields=None, **options):
    """What is sent after each of the user's turns. Fails if a request changes an earlier turn."""
    history, sent = [], []
    for turn in user_turns:
        sent.append(sidecar.send(dialect, dialect.request(*history, turn, **fields or {}), **options))
        history += [turn, dialect.assistant()]
    assert all(later.continues(earlier) for earlier, later in pairwise(sent))
    return sent
