"""/answer: shows the reader a view, checks its answer against the page, and asks again with more where it must."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence

import numpy as np

from qcuegraph.concurrency import all_or_none
from qcuegraph.ingest.documents import Document
from qcuegraph.metrics import Metrics
from qcuegraph.pipeline.observation import PlannedObservation
from qcuegraph.pipeline.observer import Observer
from qcuegraph.pipeline.oversized import work_on
from qcuegraph.pipeline.planner import whole_page_view
from qcuegraph.pipeline.renderer import Renderer
from qcuegraph.question.request import Request
from qcuegraph.reader.citations import ShownLines, check, cite
from qcuegraph.reader.replies import NOTES, Reply
from qcuegraph.schemas import Answer, Citation, Options, Usage
from qcuegraph.selection import gate
from qcuegraph.selection.cuttings import pieces_of
from qcuegraph.selection.evidence import TextEvidence
from qcuegraph.views.draw import View

QUESTIONS_AT_ONCE = 4

AskReader = Callable[[Sequence[View], str], Awaitable[Reply]]
Shown = list[PlannedObservation]  # the pages of one call to the reader


class Answerer:
    """Answers questions through the reader, with citations."""

    def __init__(self, observer: Observer, renderer: Renderer, ask: AskReader, metrics: Metrics) -> None:
        self._observer, self._renderer, self._ask, self._metrics = observer, renderer, ask, metrics

    async def answer_all(self, document: Document, questions: Sequence[str], options: Options) -> list[Answer]:
        """A few at a time. The first failure stops the rest."""
        slots = asyncio.Semaphore(QUESTIONS_AT_ONCE)

        async def answer_when_free(question: str) -> Answer:
            async with slots:
                return await self.answer(document, question, options)

        return await all_or_none(map(answer_when_free, questions))

    async def answer(self, document: Document, question: str, options: Options) -> Answer:
        """Observes, asks the reader, asks once more with whole pages if the answer is doubted, and cites it."""
        first = await self._observer.look(document, question, options)
        shown = await self._pages_to_show(first, question, options)
        note = _note_on_pages_left_out(first, shown)
        if not shown:
            return Answer(answer=None, note=note, observation=first.as_model())

        usage = Usage()
        reply = await self._ask_reader(shown, question, usage)
        whole_pages = await self._pages_for_second_call(reply, shown, question, options)
        if whole_pages:
            shown = whole_pages
            reply = await self._ask_reader(shown, question, usage)

        self._metrics.answers.labels("true" if whole_pages else "false").inc()
        self._metrics.count_tokens("answer", sum(page.page_tokens for page in shown), usage.image_tokens)
        return Answer(
            answer=None if reply.fault else reply.text,
            note=NOTES[reply.fault] if reply.fault else note,
            citations=[] if reply.fault else await work_on(document.graph, _citations, reply.text, shown),
            observation=first.as_model(),
            pages_shown=[page.page_number for page in shown],
            escalated=bool(whole_pages),
            usage=usage,
        )

    async def _pages_to_show(self, first: PlannedObservation, question: str, options: Options) -> Shown:
        """Empty where the question needs more pages than one call can show."""
        document, selection = first.document, first.selection
        if gate.shows_every_page(first.request, selection):
            numbers = range(1, selection.pages.page_count + 1)
            every_page = await self._look_at_each(document, numbers, question, _whole_pages(first.request, options))
            if len(_within_budget(every_page, options)) == len(every_page):
                return every_page
        if gate.needs_every_page_or_none(selection):
            return []
        rivals = await self._look_at_each(document, gate.rival_pages(selection), question, options)
        return _within_budget([first, *rivals], options)

    async def _pages_for_second_call(self, reply: Reply, shown: Shown, question: str, options: Options) -> Shown:
        """The same pages whole. Empty where the answer is accepted, or a budget would make them too small to read."""
        if not options.escalate or not gate.could_show_more([page.selection for page in shown]):
            return []
        if reply.fault in ("cut_off", "refused"):  # which more of the page would not mend
            return []
        first = shown[0]
        if not await work_on(first.document.graph, _is_doubted, reply.text, shown):
            return []
        numbers = [page.page_number for page in shown]
        whole = await self._look_at_each(first.document, numbers, question, _whole_pages(first.request, options))
        whole = _within_budget(whole, options)
        are_legible = all(page.plan.legible for page in whole)
        return whole if gate.is_second_call_useful(bool(options.max_image_tokens), are_legible) else []

    async def _look_at_each(self, document: Document, numbers: Iterable[int], question: str, options: Options) -> Shown:
        shown = []
        for number in numbers:
            shown.append(await self._observer.look(document, question, options.model_copy(update={"page": number})))
            await asyncio.sleep(0)  # so that other callers are served meanwhile
        return shown

    async def _ask_reader(self, shown: Shown, question: str, usage: Usage) -> Reply:
        """Adds the call's cost to `usage`."""
        views = [await self._renderer.render(page) for page in shown]
        with self._metrics.timing("reader"):
            reply = await self._ask(views, question)
        usage.calls += 1
        usage.prompt_tokens += reply.prompt_tokens
        usage.completion_tokens += reply.completion_tokens
        usage.total_tokens += reply.prompt_tokens + reply.completion_tokens
        usage.image_tokens += _image_tokens(shown)
        return reply


def _whole_pages(request: Request, options: Options) -> Options:
    return options.model_copy(update={"view": whole_page_view(request, options)})


def _image_tokens(shown: Shown) -> int:
    return sum(page.plan.tokens for page in shown)


def _within_budget(shown: Shown, options: Options) -> Shown:
    """The cap is on a call, so pages are dropped from the end until the rest fit."""
    while options.max_image_tokens and _image_tokens(shown) > options.max_image_tokens:
        shown = shown[:-1]
    return shown


def _note_on_pages_left_out(first: PlannedObservation, shown: Shown) -> str | None:
    page_count = first.selection.pages.page_count
    if not shown:
        return f"This question needs all {page_count} pages, more than one call can show. Ask a `page` at a time."
    if len(shown) < page_count and gate.needs_other_pages(first.request, first.selection):
        return f"This answer is from `pages_shown` alone, not from all {page_count} pages."
    return None


def _lines_in_view(observation: PlannedObservation) -> ShownLines:
    page, evidence = observation.page, observation.selection.evidence
    if isinstance(evidence, TextEvidence) and observation.plan.kind == "packed":
        nodes = {piece for piece in pieces_of(evidence.cuttings) if piece < len(page)}
    else:
        line_boxes = page.boxes[: len(page)]
        middles = (line_boxes[:, :2] + line_boxes[:, 2:]) / 2
        shown = observation.selection.regions if observation.plan.kind == "packed" else [evidence.box]
        is_inside = np.any([((middles >= box[:2]) & (middles <= box[2:])).all(axis=1) for box in shown], axis=0)
        nodes = set(np.flatnonzero(is_inside).tolist())
    scores = evidence.scores.tolist() if isinstance(evidence, TextEvidence) else [0.0] * len(page)
    return ShownLines(observation.page_number, page, nodes, scores)


def _is_doubted(answer: str, shown: Shown) -> bool:
    first = shown[0]
    return gate.doubts_answer(first.selection, check(answer, first.request, list(map(_lines_in_view, shown))))


def _citations(answer: str, shown: Shown) -> list[Citation]:
    first = shown[0]
    # A count or a sum is worked out, so a line that prints the same digits is not its source.
    if first.selection.is_for_global_question and not any(map(str.isalpha, answer)):
        return []
    place = cite(answer, first.request, list(map(_lines_in_view, shown)))
    if place is None:
        return []
    page, number = place.lines.page, place.lines.page_number
    return [Citation(page=number, box=page.box_of[node], text=page.texts[node]) for node in place.nodes]
